//! Internal to Riposte: the control socket, HTTP, monitoring and the web page. No stability promise.

mod command;
mod control;
mod feed;
mod http;
mod metrics;
mod mute;
mod page;
mod runtime;
mod state;
mod status;
#[cfg(test)]
mod tests;
mod tokens;

pub use command::{Command, CommandError, ErrorCode};
pub use control::{BindError, ClientError, ControlClient, ControlServer, ControlSocket};
pub use http::{Access, Branding, Host, HttpServer, Origin};
pub use mute::{MuteError, MuteFile, MuteSwitch};
pub use state::{Daemon, Handles, LiveSettings, ServerState, Timer};
pub use tokens::Role;
