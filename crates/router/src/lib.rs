//! Internal to Riposte: choosing who answers each request. No stability promise.
//!
//! Each of the `handlers` may take a request, given the `dialogue` so far, and `sentence` first
//! resolves a self-correction or two requests in one. `draft` makes the reply a step at a time,
//! with a model's words passing the `screen`. `router` keeps all of that apart from anything lasting
//! until the turn is final, and `talk` holds what lasts, with a client's terms and its `history`.

mod choice;
mod dialogue;
mod draft;
mod handlers;
mod history;
mod meaning;
mod pair;
mod router;
mod screen;
mod sentence;
mod setup;
mod talk;
mod turn;

pub use meaning::Triage;
pub use pair::Pair;
pub use router::Router;
pub use setup::{Documents, Offer, Setup, Tools, Wording};
