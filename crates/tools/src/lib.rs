//! Internal to Riposte: commands and MCP servers that a request can call. No stability promise.
//!
//! Finding and checking a call have no effect, so they may be done before a turn is final. Only
//! [`Toolbox::start`] acts, and it uses up the [`Checked`] call, which cannot be copied.
//!
//! ```
//! use riposte_skills::Languages;
//! use riposte_tools::{Outcome, Setup, Toolbox};
//!
//! let command = toml::from_str(r#"
//!     name = "greet"
//!     description = "Greet a visitor"
//!     run = ["echo", "Welcome, {who}."]
//!     parameters.who = { type = "text" }
//!     phrases = ["greet {who}"]
//! "#)?;
//! let toolbox = Toolbox::open(Setup {
//!     commands: &[command],
//!     servers: &[],
//!     languages: &Languages::load(None)?,
//!     embedder: None,
//! })?;
//!
//! let call = toolbox.by_phrase("Please greet Ada.", "en").unwrap();
//! let mut running = toolbox.start(toolbox.check(call)?);
//! let outcome = loop {
//!     match running.poll() {
//!         Some(outcome) => break outcome,
//!         None => std::thread::sleep(std::time::Duration::from_millis(5)),
//!     }
//! };
//! assert_eq!(outcome, Outcome::Say("Welcome, Ada.".into()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod account;
mod call;
mod catalogue;
mod command;
mod config;
mod describe;
mod keywords;
mod log;
mod mcp;
mod outcome;
mod pattern;
mod phrases;
mod process;
mod reading;
mod schema;
mod shortlist;
mod system;
mod toolbox;
mod worker;

pub use call::{Checked, Refusal};
pub use catalogue::purpose;
pub use config::{CommandConfig, ConfigError, McpConfig};
pub use keywords::keywords;
pub use outcome::{Failure, Outcome, Running};
pub use reading::{Audit, Lack, Reading};
pub use toolbox::{OpenError, Setup, Toolbox};
