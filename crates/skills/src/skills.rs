//! The skills' state, and the calls that the host makes.

use std::path::Path;
use std::time::Duration;

use crate::agenda::{Agenda, Change, Entry, State};
use crate::intent::{Intent, Skill};
use crate::language::{Language, Languages};
use crate::notebook::Notebook;
use crate::now::Now;
use crate::plan::{Applied, Outcome, Plan};
use crate::respond::Context;
use crate::store::{Store, StoreError};
use crate::topic::{Subject, Topic};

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
    notebook: Option<Notebook>,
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
        let mut skills = Self { languages, agenda, store, notebook: None, retry: None, problem };
        if !skills.agenda.entries().is_empty() {
            skills.save(now);
        }
        skills
    }

    /// Keeps lists and facts in `notebook`. Without one, requests for them are refused.
    pub fn with_notebook(self, notebook: Notebook) -> Self {
        Self { notebook: Some(notebook), ..self }
    }

    /// What a skill would say and do for the transcript `text`, or `None` if the whole of it is no
    /// skill's phrase. It changes nothing, so it may be called on a turn that is not final.
    pub fn understand(
        &self,
        text: &str,
        language: &str,
        topic: Option<&Topic>,
        now: &Now,
    ) -> Option<Plan> {
        let language = self.languages.get(language)?;
        let context = self.context(language, text, topic, now);
        language.read(text, |reading| context.plan(reading))
    }

    /// For a sentence that is known to be for `skill`, though no phrase matched it: a loose reading
    /// that stores nothing, or else a plan that says how to ask. `None` if the language lacks the skill.
    pub fn understand_as(
        &self,
        skill: Skill,
        text: &str,
        language: &str,
        topic: Option<&Topic>,
        now: &Now,
    ) -> Option<Plan> {
        let language = self.languages.get(language)?;
        let intent = language.intent_of(skill)?;
        let context = self.context(language, text, topic, now);
        let loose = language.read_loosely(text, skill, |reading| {
            let plan = context.plan(reading)?;
            (plan.outcome.changes.is_empty() && plan.outcome.write.is_none()).then_some(plan)
        });
        Some(loose.unwrap_or_else(|| context.how_to_ask(skill, intent)))
    }

    /// The remembered facts as they were said, oldest first. There are none while the notebook cannot be read.
    pub fn facts(&self) -> Vec<String> {
        let contents = self.notebook.as_ref().and_then(|notebook| notebook.read().ok());
        contents.unwrap_or_default().facts
    }

    /// The plan that says one of the [`facts`](Self::facts) back, after which "forget that" works.
    pub fn recall(&self, fact: &str, language: &str) -> Plan {
        let has_facts = |code: &&str| {
            self.languages.get(code).is_some_and(|it| it.intent_of(Skill::Fact).is_some())
        };
        let language =
            [language, "en"].into_iter().find(has_facts).and_then(|it| self.languages.get(it));
        let reply = language.map_or(fact.into(), |language| language.wording.recalled(fact));
        Plan {
            intent: Intent::Recall,
            slots: Default::default(),
            free_letters: 0,
            is_understood: true,
            outcome: Outcome::about(reply, Subject::Fact(fact.into())),
        }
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

    /// Carries out `plan`, once its turn is final. A new timer starts at this `now`. The notebook
    /// is not written: see [`Plan::take_write`].
    pub fn apply(&mut self, plan: Plan, now: &Now) -> Applied {
        let action = plan.action();
        let mut subject = plan.outcome.subject;
        let newest = self.agenda.last_id();
        self.commit(plan.outcome.changes, now);
        // An entry has no id until it is added.
        if let Some(Subject::Entries { ids, .. }) = &mut subject {
            ids.extend(newest + 1..=self.agenda.last_id());
        }
        Applied { action, topic: subject.map(|subject| Topic::new(subject, now)) }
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
        let text = self.context(language, "", None, now).describe(&due);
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

    fn context<'a>(
        &'a self,
        language: &'a Language,
        text: &'a str,
        topic: Option<&'a Topic>,
        now: &'a Now,
    ) -> Context<'a> {
        let subject = topic.and_then(|topic| topic.subject(now));
        Context {
            language,
            agenda: &self.agenda,
            notebook: self.notebook.as_ref(),
            text,
            subject,
            now,
        }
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
