//! Internal to Riposte: choosing who answers each request. No stability promise.
//!
//! `choose` picks a skill, a tool, the documents or a language model, `draft` makes that reply a
//! step at a time, and `router` keeps both apart from anything lasting until the turn is final.
//! `talk` holds what lasts, with a client's terms and the `history` that it keeps.

mod choose;
mod draft;
mod history;
mod pair;
mod router;
mod setup;
mod talk;

pub use pair::Pair;
pub use router::Router;
pub use setup::{Documents, Offer, Setup, Tools, Wording};
