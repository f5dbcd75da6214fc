//! The running assistant, as the control socket and the page work it.

use std::sync::Arc;
use std::time::Instant;

use riposte_audio::Health;
use riposte_core::Event;
use riposte_pipeline::{Controls, Declined, Intercom, Receipt, Switchboard};
use serde::Serialize;

use crate::feed::Feed;
use crate::metrics::{Metrics, Source};
use crate::{Command, Reason, Refused, Role};

/// What only the program around the servers knows or can do.
pub trait Daemon: Send + Sync {
    /// Must not wait for a reload.
    fn manner(&self) -> Manner;

    fn timers(&self) -> Vec<Timer>;

    /// May take seconds. Gives the changed keys that need a restart.
    fn reload(&self) -> Result<Vec<String>, String>;
}

/// The settings that a reload can change.
#[derive(Clone, Debug, Default)]
pub struct Manner {
    /// A code, or `auto`.
    pub language: String,
    pub wake_phrases: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Timer {
    pub name: Option<String>,
    pub is_alarm: bool,
    pub left_ms: u64,
    pub paused: bool,
    pub ringing: bool,
}

pub struct Parts {
    pub intercom: Intercom,
    pub controls: Controls,
    pub board: Switchboard,
    /// A file stands in for a device that has none.
    pub microphone: Option<Health>,
    pub speaker: Option<Health>,
    pub daemon: Box<dyn Daemon>,
}

pub struct Desk {
    pub(crate) parts: Parts,
    pub(crate) feed: Feed,
    pub(crate) metrics: Metrics,
    pub(crate) opened: Instant,
}

impl Desk {
    pub fn new(parts: Parts) -> Arc<Self> {
        let metrics = Metrics::default();
        let of_clients = metrics.clone();
        parts.board.on_gap(move |lane, latency| of_clients.gap(Source::Client, lane, latency));
        Arc::new(Self { parts, feed: Feed::default(), metrics, opened: Instant::now() })
    }

    /// Takes each event of the device's own conversation. It waits for no subscriber.
    pub fn observe(&self, time_ms: u64, event: &Event) {
        match event {
            Event::ReplyStarted { turn, .. } if self.feed.was_typed(*turn) => {}
            _ => self.metrics.observe(event),
        }
        self.feed.publish(time_ms, event);
    }

    /// Carries out a command that is for the conversation. A text waits for its turn.
    pub(crate) fn obey(&self, command: &Command, role: Role) -> Result<Option<Receipt>, Refused> {
        let Parts { intercom, controls, .. } = &self.parts;
        match command {
            Command::Press | Command::Listen if controls.is_muted() => {
                return Err(Reason::Failed.because("the microphone is muted: unmute it first"));
            }
            Command::Press => controls.press(),
            Command::Release => controls.release(),
            Command::Listen => {
                controls.press();
                controls.release();
            }
            Command::Ask { text } => {
                return Ok(Some(intercom.ask_as(text.trim(), role != Role::Owner)));
            }
            Command::Say { text } => return Ok(Some(intercom.say(text.trim()))),
            Command::Stop => intercom.stop(),
            Command::Reset => intercom.reset(),
            Command::Language { code } => self.choose_language(code)?,
            Command::Mute => controls.set_muted(true),
            Command::Unmute => controls.set_muted(false),
            Command::Status
            | Command::Events
            | Command::Reload
            | Command::Tokens
            | Command::Renew { .. } => {
                return Err(Reason::Forbidden.because("only `riposte ctl` can do that"));
            }
        }
        Ok(None)
    }

    pub(crate) fn reload(&self) -> Result<Vec<String>, Refused> {
        let Parts { intercom, board, daemon, .. } = &self.parts;
        let left = daemon.reload().map_err(|problem| Reason::Failed.because(problem))?;
        if intercom.language().is_some_and(|chosen| !board.languages().contains(&chosen)) {
            intercom.set_language(None);
        }
        Ok(left)
    }

    pub(crate) fn language(&self) -> String {
        self.parts.intercom.language().unwrap_or_else(|| self.parts.daemon.manner().language)
    }

    fn choose_language(&self, code: &str) -> Result<(), Refused> {
        let (chosen, offered) = ((code != "auto").then_some(code), self.parts.board.languages());
        if chosen.is_some_and(|code| !offered.iter().any(|offer| offer == code)) {
            let offered = offered.join(", ");
            return Err(Reason::Invalid
                .because(format!("there is no voice for that language: use auto, {offered}")));
        }
        self.parts.intercom.set_language(chosen);
        Ok(())
    }
}

impl From<Declined> for Refused {
    fn from(declined: Declined) -> Self {
        match declined {
            Declined::Full | Declined::Stale => Reason::Busy.because(declined),
            Declined::Stopped => Reason::Stopped.because(declined),
        }
    }
}
