//! Internal to Riposte: choosing who answers each request. No stability promise.
//!
//! `choose` picks a skill, a tool, the documents or a language model, `draft` makes that reply a
//! step at a time, and `router` keeps both apart from anything lasting until the turn is final.

mod choose;
mod draft;
mod pair;
mod router;
mod setup;

pub use pair::Pair;
pub use router::Router;
pub use setup::{Documents, Offer, Setup, Tools, Wording};
