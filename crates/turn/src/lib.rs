//! Internal to Riposte: who has the floor. No stability promise.
//!
//! Nothing here reads a clock or owns a thread. Time is an argument, so races are tested in
//! virtual time.

mod attention;
mod echo;
mod foreground;
mod machine;
mod patience;
mod protocol;
mod segmenter;

pub use echo::{Echo, EchoGuard};
pub use foreground::{Foreground, Loudness};
pub use machine::Machine;
pub use protocol::{Action, Input, Mode, Outcome, Settings};
pub use segmenter::{Edge, Reading, Segmenter};
