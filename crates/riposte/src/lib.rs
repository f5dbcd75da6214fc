//! A real-time voice assistant that runs wholly on the device.
//!
//! ```no_run
//! use riposte::{Assistant, Cancel, Config, Event};
//!
//! let mut config = Config::load(None)?;
//! config.set("turn.pace", "patient")?;
//! Assistant::load(&config)?.listen(&Cancel::new(), |event| {
//!     if let Event::Transcript { text, .. } = event {
//!         println!("heard: {text}");
//!     }
//! })?;
//! # Ok::<(), riposte::Error>(())
//! ```

mod answering;
mod assistant;
/// The `riposte` command. Not part of the library's interface.
#[doc(hidden)]
pub mod cli;
mod config;
mod ducking;
pub mod engine;
mod error;
mod expecting;
mod home;
mod knowledge;
mod latency_log;
mod loading;
mod reload;
mod ringer;
mod select;
mod settings;
mod speech;
mod stages;
mod wyoming;

pub use assistant::Assistant;
pub use config::Config;
pub use error::Error;
pub use riposte_core::{Cancel, Event, Lane, Latency, TurnId};
pub use riposte_documents::isolate_pdf_parser;
use riposte_os::paths;
pub use riposte_pipeline::Controls;
