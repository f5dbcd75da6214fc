//! Works the device's own conversation from another thread, and shows how it stands.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender, bounded};
use riposte_core::TurnId;
use riposte_text::{Gist, gist};

use crate::Settings;

/// Texts that wait for the floor. When it is full, more are refused.
const TEXT_QUEUE: usize = 16;
/// Commands, which are taken at once. When it is full, more are refused.
const COMMAND_QUEUE: usize = 64;
/// A typed request that has waited this long for the floor is refused.
const STALE: Duration = Duration::from_secs(30);

/// Why a text was not taken up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Declined {
    #[error("too much is already waiting to be said: try again shortly")]
    Full,
    #[error("the assistant was busy for {} s: ask again", STALE.as_secs())]
    Stale,
    #[error("it was stopped before its turn came")]
    Stopped,
}

/// Gives the turn that a text became, before any event of that turn, or why it did not.
pub type Receipt = Receiver<Result<TurnId, Declined>>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Activity {
    /// It awaits the wake phrase or the button.
    #[default]
    Asleep,
    Listening,
    /// Somebody is speaking to it.
    Hearing,
    Thinking,
    Speaking,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    pub activity: Activity,
    /// Of the microphone's latest frame, in dBFS.
    pub level: Option<f32>,
    /// When the conversation last took a step, which it does at least ten times a second.
    pub alive: Option<Instant>,
}

pub(crate) enum Command {
    Stop,
    Reset,
    Retune(Box<Settings>),
}

/// Something to say or to answer once nobody has the floor.
pub(crate) struct Errand {
    pub(crate) text: String,
    pub(crate) is_request: bool,
    pub(crate) is_from_visitor: bool,
    pub(crate) receipt: Sender<Result<TurnId, Declined>>,
    given: Instant,
}

/// Clones work the same conversation.
#[derive(Clone)]
pub struct Intercom {
    commands: (Sender<Command>, Receiver<Command>),
    errands: Arc<Mutex<VecDeque<Errand>>>,
    status: Arc<Mutex<Status>>,
    language: Arc<Mutex<Option<String>>>,
}

impl Default for Intercom {
    fn default() -> Self {
        let (commands, errands) = (bounded(COMMAND_QUEUE), Arc::default());
        Self { commands, errands, status: Arc::default(), language: Arc::default() }
    }
}

impl Intercom {
    /// Says `text` after a chime, once the user and any reply have finished.
    pub fn say(&self, text: &str) -> Receipt {
        self.give(text, false, false)
    }

    /// Answers `text` aloud as if it had been spoken, once the user and any reply have finished.
    /// "Stop" does not wait, and its answer is empty.
    pub fn ask(&self, text: &str) -> Receipt {
        self.ask_as(text, false)
    }

    /// The same for a text that may be a kiosk visitor's, who must not reach the notebook.
    pub fn ask_as(&self, text: &str, is_from_visitor: bool) -> Receipt {
        if gist(text) == Gist::Dismissal {
            self.stop();
        }
        self.give(text, true, is_from_visitor)
    }

    /// Silences any reply or alarm, and drops the open turn and every text that is waiting now.
    pub fn stop(&self) {
        self.interrupt(Command::Stop);
    }

    /// Stops, and forgets the conversation.
    pub fn reset(&self) {
        self.interrupt(Command::Reset);
    }

    /// Changes how turns are taken, as soon as none is under way.
    pub fn retune(&self, settings: Settings) {
        _ = self.commands.0.try_send(Command::Retune(Box::new(settings)));
    }

    /// Whisper's code for the language to hear and answer in, or `None` for the configured one.
    pub fn set_language(&self, language: Option<&str>) {
        *self.language.lock().unwrap_or_else(PoisonError::into_inner) = language.map(str::to_owned);
    }

    pub fn language(&self) -> Option<String> {
        self.language.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn status(&self) -> Status {
        self.status.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Never waits, as the conductor must not.
    pub(crate) fn publish(&self, latest: Status) {
        if let Ok(mut status) = self.status.try_lock() {
            *status = latest;
        }
    }

    pub(crate) fn commands(&self) -> Receiver<Command> {
        self.commands.1.clone()
    }

    /// Refuses the requests that have waited too long, and gives whether any text still waits.
    pub(crate) fn has_errand(&self, now: Instant) -> bool {
        let Ok(mut errands) = self.errands.try_lock() else { return false };
        errands.retain(|errand| {
            let is_stale = errand.is_request && now > errand.given + STALE;
            if is_stale {
                _ = errand.receipt.try_send(Err(Declined::Stale));
            }
            !is_stale
        });
        !errands.is_empty()
    }

    pub(crate) fn next_errand(&self) -> Option<Errand> {
        self.errands.try_lock().ok()?.pop_front()
    }

    pub(crate) fn drop_errands(&self) {
        for errand in self.errands().drain(..) {
            _ = errand.receipt.try_send(Err(Declined::Stopped));
        }
    }

    fn errands(&self) -> MutexGuard<'_, VecDeque<Errand>> {
        self.errands.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn interrupt(&self, command: Command) {
        self.drop_errands();
        _ = self.commands.0.try_send(command);
    }

    fn give(&self, text: &str, is_request: bool, is_from_visitor: bool) -> Receipt {
        let (receipt, outcome) = bounded(1);
        let mut errands = self.errands();
        if errands.len() < TEXT_QUEUE {
            errands.push_back(Errand {
                text: text.into(),
                is_request,
                is_from_visitor,
                receipt,
                given: Instant::now(),
            });
        } else {
            _ = receipt.try_send(Err(Declined::Full));
        }
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_refused_when_it_goes_stale_and_an_announcement_waits_on() {
        let intercom = Intercom::default();
        let (said, asked) = (intercom.say("Tea is ready."), intercom.ask("Is it raining?"));
        assert!(intercom.has_errand(Instant::now() + STALE * 2));
        assert_eq!((said.try_recv().ok(), asked.try_recv()), (None, Ok(Err(Declined::Stale))));
        assert_eq!(intercom.next_errand().unwrap().text, "Tea is ready.");
    }
}
