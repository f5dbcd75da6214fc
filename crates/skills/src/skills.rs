//! The skills' state, and the calls that the host makes.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use riposte_core::ConversationId;

use crate::agenda::{Agenda, Change, Entry, State};
use crate::language::Languages;
use crate::now::Now;
use crate::plan::{Action, Plan, Question};
use crate::respond::Context;
use crate::store::{Store, StoreError};

/// How long "For how long?" or "Which one?" waits for its answer.
const ANSWER_WINDOW: Duration = Duration::from_secs(30);
const SAVE_RETRY: Duration = Duration::from_secs(10);

/// What to say for the timers and alarms that are due.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ring {
    pub text: String,
    /// The language that the first of them was set in.
    pub language: String,
}

/// A timer or an alarm, as a screen shows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    pub name: Option<String>,
    pub is_alarm: bool,
    /// Zero once it is due.
    pub left: Duration,
    pub paused: bool,
    /// It is due, and has not been dismissed.
    pub ringing: bool,
}

/// The built-in skills. Calls that take `&mut self` may write and sync the timer file.
#[derive(Debug)]
pub struct Skills {
    languages: Languages,
    agenda: Agenda,
    store: Option<Store>,
    /// What each conversation was last asked, with the uptime at which that lapses.
    questions: HashMap<ConversationId, (Question, Duration)>,
    /// After a failed save, the uptime at which to try again.
    retry: Option<Duration>,
    problem: Option<StoreError>,
}

impl Skills {
    /// Keeps timers and alarms in `file`, or only in memory without one. Trouble with the file
    /// does not stop the skills: see [`take_problem`](Self::take_problem).
    pub fn open(languages: Languages, file: Option<&Path>, now: &Now) -> Self {
        let (store, contents) = match file.map(Store::open) {
            None => (None, Ok(Agenda::default())),
            Some(Ok((store, contents))) => (Some(store), contents),
            Some(Err(problem)) => (None, Err(problem)),
        };
        let (mut agenda, problem) = match contents {
            Ok(agenda) => (agenda, None),
            Err(problem) => (Agenda::default(), Some(problem)),
        };
        agenda.restore(now);
        let questions = HashMap::new();
        let mut skills = Self { languages, agenda, store, questions, retry: None, problem };
        if !skills.agenda.entries().is_empty() {
            skills.save(now);
        }
        skills
    }

    /// What a skill would say and do for the transcript `text`, or `None` if it is for no skill.
    /// It changes nothing, so it may be called on a turn that is not final.
    pub fn understand(&self, text: &str, language: &str, now: &Now) -> Option<Plan> {
        self.understand_in(ConversationId::default(), text, language, now)
    }

    /// The same for one of several conversations. Each can answer only the questions put to it.
    pub fn understand_in(
        &self,
        conversation: ConversationId,
        text: &str,
        language: &str,
        now: &Now,
    ) -> Option<Plan> {
        let language = self.languages.get(language)?;
        let context = Context { language, agenda: &self.agenda, now };
        let asked = self.questions.get(&conversation).filter(|(_, lapses)| now.uptime < *lapses);
        let asked = asked.map(|(question, _)| question);
        let plan = language.read(text, |intent, slots| context.plan(intent, slots, asked))?;
        Some(Plan { conversation, ..plan })
    }

    /// The timers and alarms, the soonest first and the paused ones last.
    pub fn listing(&self, now: &Now) -> Vec<Listed> {
        let list = |entry: &Entry| {
            let left_ms = if entry.is_due() { 0 } else { self.agenda.left_ms(entry, now).max(0) };
            let paused = entry.state == State::Paused;
            Listed {
                name: entry.name.clone(),
                is_alarm: entry.is_alarm(),
                left: Duration::from_millis(left_ms as u64),
                paused,
                ringing: left_ms == 0 && !paused,
            }
        };
        let mut listing: Vec<_> = self.agenda.entries().iter().map(list).collect();
        listing.sort_by_key(|listed| (listed.paused, listed.left));
        listing
    }

    /// The codes of the languages that it knows.
    pub fn languages(&self) -> impl Iterator<Item = &str> {
        self.languages.codes()
    }

    /// What it knows of those languages. A clone is cheap, and can be used without the skills.
    pub fn language_data(&self) -> &Languages {
        &self.languages
    }

    /// Carries out `plan`, once its turn is final. A new timer starts at this `now`.
    pub fn apply(&mut self, plan: Plan, now: &Now) -> Option<Action> {
        let action = plan.action();
        // "Say that again" or "louder" leaves a question open.
        if matches!(action, None | Some(Action::StartOver)) {
            let lasts = |lapses: Duration| now.uptime < lapses;
            self.questions.retain(|&of, (_, lapses)| of != plan.conversation && lasts(*lapses));
            if let Some(question) = plan.outcome.question {
                self.questions.insert(plan.conversation, (question, now.uptime + ANSWER_WINDOW));
            }
        }
        self.commit(plan.outcome.changes, now);
        action
    }

    /// How long until [`ring`](Self::ring) should be called: zero while anything is due, `None`
    /// with nothing running. A suspend or a clock jump can cut the wait short, so call this about
    /// once a second; that also records such a jump and retries a failed save.
    pub fn next_due(&mut self, now: &Now) -> Option<Duration> {
        self.commit(Vec::new(), now);
        let running = self.agenda.entries().iter().filter(|entry| entry.state != State::Paused);
        let waits = running.map(|e| if e.is_due() { 0 } else { self.agenda.left_ms(e, now) });
        waits.min().map(|ms| Duration::from_millis(ms.max(0) as u64))
    }

    /// The sentence for what is due. Call it each time you are about to ring: an entry is in
    /// every sentence until it is dismissed, but a missed one is in one only, and the next call
    /// clears it.
    pub fn ring(&mut self, now: &Now) -> Option<Ring> {
        let told = self.dismissals(|entry| entry.announced && entry.state == State::Missed);
        self.commit(told, now);
        self.agenda.announce();
        let due: Vec<_> = self.agenda.entries().iter().filter(|entry| entry.is_due()).collect();
        let language = self.languages.get(&due.first()?.language).or(self.languages.get("en"))?;
        let text = Context { language, agenda: &self.agenda, now }.describe(&due);
        Some(Ring { text, language: language.code.clone() })
    }

    /// Silences whatever has rung, as a button would, and says whether there was anything.
    pub fn dismiss(&mut self, now: &Now) -> bool {
        let changes = self.dismissals(|entry| entry.announced);
        let any = !changes.is_empty();
        self.commit(changes, now);
        any
    }

    /// Trouble with the timer file since the last call, for the log. A run of failed saves is
    /// reported once.
    pub fn take_problem(&mut self) -> Option<StoreError> {
        self.problem.take()
    }

    fn dismissals(&self, wanted: impl Fn(&Entry) -> bool) -> Vec<Change> {
        let entries = self.agenda.entries().iter().filter(|entry| wanted(entry));
        entries.map(|entry| Change::Dismiss(entry.id)).collect()
    }

    fn commit(&mut self, changes: Vec<Change>, now: &Now) {
        let jumped = self.agenda.clock_jumped(now);
        let fell_due = self.agenda.update(now);
        let retry = self.retry.is_some_and(|at| now.uptime >= at);
        if jumped || fell_due || retry || !changes.is_empty() {
            changes.into_iter().for_each(|change| self.agenda.change(change, now));
            self.save(now);
        }
    }

    fn save(&mut self, now: &Now) {
        let failure = self.store.as_ref().and_then(|store| store.save(&self.agenda).err());
        let failed_before = self.retry.is_some();
        self.retry = failure.as_ref().map(|_| now.uptime + SAVE_RETRY);
        if !failed_before && self.problem.is_none() {
            self.problem = failure;
        }
    }
}
