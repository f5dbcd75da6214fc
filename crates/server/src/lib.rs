//! Internal to Riposte: the control socket, HTTP, monitoring and the web page. No stability promise.

mod command;
mod control;
mod desk;
mod feed;
mod http;
mod metrics;
mod page;
mod status;
#[cfg(test)]
mod tests;
mod tokens;
mod worker;

pub use command::{Command, Reason, Refused};
pub use control::{Claim, ClaimError, Client, ClientError, Control};
pub use desk::{Daemon, Desk, Manner, Parts, Timer};
pub use http::{Access, Host, Http, Look, Origin};
pub use tokens::Role;
