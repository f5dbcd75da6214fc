//! Internal to Riposte: the threads of a conversation, and the queues between them. No stability
//! promise.

mod announcements;
mod answer;
mod attempt;
mod client;
mod compute;
mod conductor;
mod controls;
mod conversation;
mod cue;
mod detector;
mod dictation;
mod faults;
mod intercom;
mod job;
mod listen;
mod load;
mod notice;
mod reply;
mod scribe;
mod speak;
mod tape;
mod track;

pub use announcements::{Announcement, Announcements};
pub use client::{
    Detectors, Ears, Line, Listening, Noticed, Output, Service, Stream, Switchboard, Voice, Words,
};
pub use compute::{Compute, Engines, Stages};
pub use controls::Controls;
pub use conversation::{Conversation, PipelineError, Settings};
pub use faults::Faults;
pub use intercom::{Activity, Declined, Intercom, Receipt, Status};
pub use load::{Limits, Load, Refusal};
pub use notice::{Notice, Pause};
pub use scribe::Scribe;
pub use track::Track;
