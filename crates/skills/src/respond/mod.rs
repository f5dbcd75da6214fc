//! From a recognised request to a plan. Nothing here changes anything.

mod adjust;
mod select;
mod set;

use crate::agenda::{Agenda, Change, Entry, Id, Schedule, State};
use crate::intent::Intent;
use crate::language::{Language, Reply, Wording};
use crate::now::Now;
use crate::plan::{Outcome, Plan, Question};
use crate::template::Slots;
use crate::{arithmetic, calendar};

/// More entries than this are counted, not read out.
const MAX_LISTED: usize = 5;

/// All that a reply may depend on.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub language: &'a Language,
    pub agenda: &'a Agenda,
    pub now: &'a Now,
}

/// One reading of what the user said.
struct Request<'a> {
    intent: Intent,
    slots: &'a Slots,
    /// For an answer, the entries that the question was about.
    among: Option<&'a [Id]>,
}

/// An outcome either way: `Err` is a refusal or a question, which lets `?` end a reply early.
type Decision = Result<Outcome, Box<Outcome>>;

impl<'a> Context<'a> {
    /// `None` if this reading makes no sense now, such as "okay" while nothing rings.
    pub fn plan(
        self,
        mut intent: Intent,
        mut slots: Slots,
        asked: Option<&Question>,
    ) -> Option<Plan> {
        let mut among = None;
        if matches!(intent, Intent::AnswerDuration | Intent::AnswerTime | Intent::AnswerWhich) {
            let question = asked.filter(|question| question.answered_by == intent)?;
            among = question.among.as_deref();
            slots.0.extend_from_slice(&question.slots.0);
            let is_choice = intent == Intent::AnswerWhich;
            intent = question.intent;
            if is_choice && self.matching(&Request { intent, slots: &slots, among }).is_empty() {
                return None;
            }
        }
        let decision = self.decide(&Request { intent, slots: &slots, among })?;
        let outcome = decision.unwrap_or_else(|early| *early);
        Some(Plan { conversation: Default::default(), intent, slots, outcome })
    }

    fn decide(self, request: &Request) -> Option<Decision> {
        let say = |reply| Ok(self.say(reply, &[]).into());
        if request.slots.has("implied") && self.matching(request).is_empty() {
            return None;
        }
        Some(match request.intent {
            Intent::Dismiss => Ok(self.dismiss()?),
            Intent::Snooze => self.snooze(request)?,
            Intent::SetTimer => self.set_timer(request),
            Intent::SetAlarm => self.set_alarm(request),
            Intent::Cancel => self.cancel(request),
            Intent::Extend => self.shift(request, 1),
            Intent::Shorten => self.shift(request, -1),
            Intent::Change => self.change(request),
            Intent::Pause => self.pause_or_resume(request, true),
            Intent::Resume => self.pause_or_resume(request, false),
            Intent::Status => self.status(request),
            Intent::Time => {
                let time = self.wording().clock(self.now.local().time());
                Ok(self.say(Reply::TimeNow, &[&time]).into())
            }
            Intent::Date => Ok(self.date(request.slots).into()),
            Intent::Calculate => Ok(arithmetic::answer(request.slots, self.wording())?.into()),
            Intent::Repeat => say(Reply::NothingToRepeat),
            Intent::Louder => say(Reply::Louder),
            Intent::Quieter => say(Reply::Quieter),
            Intent::Faster => say(Reply::Faster),
            Intent::Slower => say(Reply::Slower),
            Intent::StartOver => say(Reply::StartedOver),
            Intent::NeverMind => say(Reply::Okay),
            Intent::AnswerDuration | Intent::AnswerTime | Intent::AnswerWhich => return None,
        })
    }

    fn date(self, slots: &Slots) -> String {
        let today = self.now.local().date();
        let Some(date) = calendar::date(slots, today) else {
            return self.say(Reply::NoSuchTime, &[]);
        };
        let reply = match date.cmp(&today) {
            _ if slots.has("ask_year") => Reply::YearNow,
            _ if slots.has("ask_month") => Reply::MonthNow,
            std::cmp::Ordering::Less => Reply::DatePast,
            std::cmp::Ordering::Equal => Reply::DateToday,
            std::cmp::Ordering::Greater => Reply::DateFuture,
        };
        self.wording().date(reply, date)
    }

    fn status(self, request: &Request) -> Decision {
        let mut entries = self.found(request)?;
        entries.sort_by_key(|entry| (entry.state == State::Paused, self.left_ms(entry)));
        Ok(self.describe(&entries).into())
    }

    /// A sentence for each of the first few `entries`.
    pub fn describe(self, entries: &[&Entry]) -> String {
        let mut sentences: Vec<_> =
            entries.iter().take(MAX_LISTED).map(|e| self.sentence(e)).collect();
        if entries.len() > MAX_LISTED {
            sentences.push(self.wording().count(Reply::More, entries.len() - MAX_LISTED));
        }
        sentences.join(" ")
    }

    fn sentence(self, entry: &Entry) -> String {
        let wording = self.wording();
        let (label, left) = (wording.label(entry), self.left_ms(entry));
        let paused = entry.state == State::Paused;
        match entry.schedule {
            _ if entry.state == State::Missed => {
                // Seconds are noise once it is minutes ago.
                let ago = left.saturating_neg();
                let ago = if ago > 60_000 { ago - ago % 60_000 } else { ago };
                self.say(Reply::Missed, &[&label, &wording.duration(ago)])
            }
            _ if entry.is_due() && entry.reminder => {
                self.say(Reply::ReminderRinging, &[entry.name.as_deref().unwrap_or_default()])
            }
            Schedule::Timer { .. } if entry.is_due() => self.say(Reply::TimerRinging, &[&label]),
            Schedule::Alarm { .. } if entry.is_due() => self.say(Reply::AlarmRinging, &[&label]),
            Schedule::Timer { .. } => {
                let reply = if paused { Reply::PausedTimerStatus } else { Reply::TimerStatus };
                self.say(reply, &[&label, &wording.duration(left)])
            }
            Schedule::Alarm { at, repeat } => {
                let reply = if paused { Reply::PausedAlarmStatus } else { Reply::AlarmStatus };
                let label = match entry.name {
                    Some(_) => label,
                    None => wording.say(Reply::AlarmLabel, &[""]).trim().to_owned(),
                };
                self.say(reply, &[&label, &wording.when(at, repeat, self.now.local().date())])
            }
        }
    }

    /// What the user has heard ringing. An entry that fell due in silence is not theirs to dismiss.
    fn ringing(self) -> Vec<&'a Entry> {
        self.agenda.entries().iter().filter(|entry| entry.announced).collect()
    }

    fn dismiss(self) -> Option<Outcome> {
        let changes: Vec<_> =
            self.ringing().iter().map(|entry| Change::Dismiss(entry.id)).collect();
        (!changes.is_empty()).then(|| done(self.say(Reply::Okay, &[]), changes))
    }

    fn left_ms(self, entry: &Entry) -> i64 {
        self.agenda.left_ms(entry, self.now)
    }

    fn wording(self) -> &'a Wording {
        &self.language.wording
    }

    /// A whole sentence, which starts with a capital.
    fn say(self, reply: Reply, values: &[&str]) -> String {
        let text = self.wording().say(reply, values);
        let mut letters = text.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
    }
}

fn done(reply: String, changes: Vec<Change>) -> Outcome {
    Outcome { reply, changes, question: None }
}

fn refuse(reply: String) -> Box<Outcome> {
    Box::new(reply.into())
}

impl Request<'_> {
    fn ask(
        &self,
        reply: String,
        answered_by: Intent,
        slots: Slots,
        among: Option<Vec<Id>>,
    ) -> Box<Outcome> {
        let question = Question { intent: self.intent, slots, answered_by, among };
        Box::new(Outcome { reply, changes: Vec::new(), question: Some(question) })
    }
}
