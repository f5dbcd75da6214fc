//! Internal to Riposte: who has the floor. No stability promise.
//!
//! Nothing here reads a clock or owns a thread. Time is an argument, so races are tested in
//! virtual time.

mod echo;
mod machine;
mod patience;
mod protocol;
mod segmenter;

pub use echo::{EchoGuard, repeats};
pub use machine::Machine;
pub use protocol::{Action, Input, Outcome, Settings};
pub use segmenter::{Edge, Reading, Segmenter};
