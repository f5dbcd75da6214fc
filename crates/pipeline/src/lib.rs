//! Internal to Riposte: the threads of a conversation, and the queues between them. No stability
//! promise.

mod announcements;
mod answer;
mod attempt;
mod compute;
mod conductor;
mod controls;
mod conversation;
mod cue;
mod dictation;
mod job;
mod listen;
mod notice;
mod reply;
mod scribe;
mod speak;
mod tape;
mod track;

pub use announcements::{Announcement, Announcements};
pub use compute::Engines;
pub use controls::Controls;
pub use conversation::{Conversation, PipelineError, Settings};
pub use notice::{Notice, Pause};
pub use scribe::Scribe;
