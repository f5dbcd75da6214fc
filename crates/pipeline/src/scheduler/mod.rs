//! The compute thread. Two engines running at once on a few cores slow each other by more than
//! taking turns does, so one thread runs them all, a short step at a time, most urgent first.

mod levels;
mod load;
mod order;
mod queue;
mod reply;
mod responders;
mod supervisor;
mod task;
mod worker;

pub use levels::VoiceLevels;
pub(crate) use load::Reservation;
pub use load::{CallerPool, Limits, Load};
pub use queue::{Engines, Scheduler};
pub(crate) use reply::{Destination, ReplyContext, ReplyControl, ReplyTask, TextSource};
pub use supervisor::Supervisor;
pub(crate) use task::{ClientWait, SharedStream, Task, Work, engines_stopped};
pub use worker::SchedulerThread;
