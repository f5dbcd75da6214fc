//! What the compute thread and a worker share about one generation.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use riposte_core::{Cancel, Step};

use crate::server_error::ServerError;

/// A name look-up cannot be interrupted, so a worker this late is no longer waited for.
const GRACE: Duration = Duration::from_millis(500);

pub struct InFlight {
    /// The caller's flag.
    cancel: Cancel,
    /// Set when the generation is replaced or dropped.
    withdrawn: Cancel,
    /// Held only to move a few bytes, never over I/O.
    state: Mutex<State>,
}

struct State {
    /// When the server must next have made progress.
    deadline: Instant,
    text: String,
    given_out: bool,
    /// The step that follows the text.
    outcome: Option<Result<Step, ServerError>>,
}

/// What has happened since the compute thread last looked.
pub enum Update {
    Step(Step),
    /// It failed and no text was given out, so another model may start over.
    Unanswered,
    BrokenOff(ServerError),
}

impl InFlight {
    pub fn new(cancel: Cancel, deadline: Instant) -> Self {
        let state = State { deadline, text: String::new(), given_out: false, outcome: None };
        Self { cancel, withdrawn: Cancel::new(), state: Mutex::new(state) }
    }

    pub fn withdraw(&self) {
        self.withdrawn.cancel();
    }

    pub fn is_wanted(&self) -> bool {
        !self.cancel.is_cancelled() && !self.withdrawn.is_cancelled()
    }

    pub fn deadline(&self) -> Instant {
        self.state().deadline
    }

    pub fn set_deadline(&self, deadline: Instant) {
        self.state().deadline = deadline;
    }

    pub fn say(&self, text: &str) {
        self.state().text.push_str(text);
    }

    /// Takes back the text so far, so that the answer can start over. False if it is too late.
    pub fn retract(&self) -> bool {
        let mut state = self.state();
        if !state.given_out {
            state.text.clear();
        }
        !state.given_out
    }

    pub fn finish(&self, outcome: Result<Step, ServerError>) {
        self.state().outcome = Some(outcome);
    }

    pub fn update(&self) -> Update {
        let state = &mut *self.state();
        if Instant::now() > state.deadline + GRACE {
            state.outcome.get_or_insert(Err(ServerError::Silent));
        }
        match &mut state.outcome {
            Some(Err(_)) if !state.given_out => Update::Unanswered,
            _ if !state.text.is_empty() => {
                state.given_out = true;
                Update::Step(Step::Text(std::mem::take(&mut state.text)))
            }
            Some(Err(error)) => Update::BrokenOff(*error),
            Some(Ok(step)) => Update::Step(std::mem::replace(step, Step::End)),
            None => Update::Step(Step::Waiting),
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
