//! Internal to Riposte: finding answers in a folder of documents. No stability promise.
//!
//! [`Library::find`] gives a [`Finding`], whose answer is spoken in the documents' own words. What is
//! declined can be kept in [`Unanswered`].

mod ages;
mod cache;
mod conditions;
mod corpus;
mod error;
mod finding;
mod folder;
mod follow_up;
mod heads;
mod hours;
mod index;
mod indexer;
mod inventory;
mod library;
mod limits;
mod mismatch;
mod passage;
mod place;
mod question;
mod read;
mod readers;
mod rows;
mod scale;
mod search;
mod shortlist;
mod signs;
mod texts;
mod topics;
mod unanswered;
mod weekdays;
mod words;

pub use error::{DocumentsError, Problem};
pub use finding::{Answer, Finding};
pub use follow_up::Earlier;
pub use index::Status;
pub use inventory::{FileReport, Inventory};
pub use library::{Library, Options};
pub use read::isolate_pdf_parser;
pub use readers::Readers;
pub use signs::Candidate;
pub use texts::DocumentTexts;
pub use unanswered::{Asked, Unanswered};
