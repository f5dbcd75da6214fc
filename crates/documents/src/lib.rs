//! Internal to Riposte: finding answers in a folder of documents. No stability promise.
//!
//! [`Library::find`] gives a [`Finding`]. An FAQ answer is spoken as it is. [`Evidence`] goes to a
//! language model, whose text passes a [`Guard`]. What strict mode declines can be
//! kept in [`Unanswered`].

mod cache;
mod corpus;
mod error;
mod evidence;
mod folder;
mod guard;
mod hours;
mod indexer;
mod library;
mod opposites;
mod question;
mod read;
mod scale;
mod search;
mod signs;
mod support;
mod unanswered;
mod wanted;
mod words;

pub use error::{DocumentsError, Problem};
pub use evidence::{Evidence, Finding};
pub use guard::{Checked, Guard};
pub use library::{Library, Options, Status};
pub use unanswered::{Asked, Unanswered};
