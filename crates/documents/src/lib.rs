//! Internal to Riposte: finding answers in a folder of documents. No stability promise.
//!
//! [`Library::find`] gives a [`Finding`], whose answer is spoken in the documents' own words. What is
//! declined can be kept in [`Unanswered`].

mod ages;
mod cache;
mod candidate;
mod codes;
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
mod passage;
mod place;
mod question;
mod read;
mod reader;
mod scale;
mod search;
mod shortlist;
mod signs;
mod texts;
mod topics;
mod unanswered;
mod weekdays;
mod words;

pub use candidate::Candidate;
pub use error::{DocumentsError, Problem};
pub use finding::{Answer, Finding};
pub use follow_up::Earlier;
pub use index::Status;
pub use inventory::{FileReport, Inventory};
pub use library::{Library, Options};
pub use read::isolate_pdf_parser;
pub use reader::READER_ID;
pub use texts::DocumentTexts;
pub use unanswered::{Asked, Unanswered};
