//! From a recognised request to a plan. Nothing here changes anything.

mod adjust;
mod chance;
mod convert;
mod dates;
mod facts;
mod follow;
mod lists;
mod remind;
mod select;
mod set;
mod spell;
mod sums;
mod zones;

use crate::agenda::{Agenda, AgendaEntry, Change, EntryState, Id, Schedule};
use crate::calendar;
use crate::intent::{Intent, Skill};
use crate::language::{Language, PhraseMatch, ReplyKey, ReplyWriter, WordLists, is_among};
use crate::notebook::Notebook;
use crate::now::Now;
use crate::plan::{Plan, SkillOutcome};
use crate::template::Slots;
use crate::topic::{Question, Subject};
use follow::{Completed, UNITS};

/// More entries than this are counted, not read out.
const MAX_LISTED: usize = 5;

/// All that a reply may depend on.
#[derive(Clone, Copy)]
pub(crate) struct SkillContext<'a> {
    pub language: &'a Language,
    pub agenda: &'a Agenda,
    pub notebook: Option<&'a Notebook>,
    /// The transcript, for the signs that matching ignores.
    pub text: &'a str,
    /// What the last reply was about.
    pub subject: Option<&'a Subject>,
    pub now: &'a Now,
}

/// One reading of what the user said.
#[derive(Clone, Copy)]
struct IntentRequest<'a> {
    intent: Intent,
    slots: &'a Slots,
    /// For an answer or a follow-up, the entries that it is about.
    among: Option<&'a [Id]>,
}

/// An outcome either way: `Err` is a refusal or a question, which lets `?` end a reply early.
type Decision = Result<SkillOutcome, Box<SkillOutcome>>;

impl<'a> SkillContext<'a> {
    /// `None` if this reading makes no sense now, such as "okay" while nothing rings.
    pub fn plan(self, reading: PhraseMatch) -> Option<Plan> {
        let holds = |slot, words| {
            let text = reading.slots.text(slot).unwrap_or_default();
            text.split(' ').any(|word| is_among(word, words))
        };
        // "What time zone do they use?" names no place.
        let is_no_place = ["place.unknown", "from.unknown"]
            .into_iter()
            .any(|slot| holds(slot, &self.words().padding));
        if is_no_place || holds("name", &self.words().never_in_names) {
            return None;
        }
        let Completed { intent, slots, among } = self.complete(reading.intent, reading.slots)?;
        let decision =
            self.decide(&IntentRequest { intent, slots: &slots, among: among.as_deref() })?;
        let mut outcome = decision.unwrap_or_else(|early| *early);
        if !outcome.changes.is_empty() {
            let ids = outcome.changes.iter().filter_map(Change::id).collect();
            let duration = slots.group("duration");
            let unit = UNITS.into_iter().find(|unit| duration.has(unit));
            let unit = unit.unwrap_or("minutes");
            let gained_time =
                matches!(outcome.changes[..], [.., Change::Add(_) | Change::Shift(_, 1..)]);
            outcome.subject = Some(Subject::Entries { ids, unit, gained_time });
        }
        let free_letters = reading.free_letters;
        Some(Plan { intent, slots, outcome, free_letters, is_understood: true })
    }

    /// A plan that does nothing but give an example of a request for `skill`.
    pub fn how_to_ask(self, skill: Skill, intent: Intent) -> Plan {
        let reply = match skill {
            Skill::Timer => ReplyKey::HowTimer,
            Skill::Clock => ReplyKey::HowClock,
            Skill::Convert => ReplyKey::HowConvert,
            Skill::Sum => ReplyKey::HowSum,
            Skill::Spell => ReplyKey::HowSpell,
            Skill::Chance => ReplyKey::HowChance,
            Skill::List | Skill::Fact if self.notebook.is_none() => ReplyKey::NotebookOff,
            Skill::List => ReplyKey::HowList,
            Skill::Fact => ReplyKey::HowFact,
        };
        let outcome = self.say(reply, &[]).into();
        Plan { intent, slots: Slots::default(), outcome, free_letters: 0, is_understood: false }
    }

    fn decide(self, request: &IntentRequest) -> Option<Decision> {
        let say = |reply| Ok(self.say(reply, &[]).into());
        let IntentRequest { intent, slots, .. } = *request;
        let is_timer = intent.skill() == Some(Skill::Timer);
        if is_timer && slots.has("implied") && self.matching(request).is_empty() {
            return None;
        }
        let repeatable = |reply| {
            Ok(SkillOutcome::about(reply, Subject::Request { intent, slots: slots.clone() }))
        };
        let told = |answer: Result<_, _>| repeatable(answer.unwrap_or_else(|refusal| refusal));
        Some(match intent {
            Intent::Dismiss => Ok(self.dismiss()?),
            Intent::Snooze => self.snooze(request)?,
            Intent::SetTimer => self.set_timer(request),
            Intent::SetAlarm => self.set_alarm(request),
            Intent::SetReminder => self.set_reminder(request),
            Intent::Cancel => self.cancel(request),
            Intent::Extend => self.shift(request, 1),
            Intent::Shorten => self.shift(request, -1),
            Intent::Change => self.change(request),
            Intent::Pause => self.pause_or_resume(request, true),
            Intent::Resume => self.pause_or_resume(request, false),
            Intent::Status => self.status(request),
            Intent::Time => {
                let time = self.wording().clock(self.now.local().time());
                repeatable(self.say(ReplyKey::TimeNow, &[&time]))
            }
            Intent::Date => repeatable(self.date(slots)),
            Intent::TimeIn => told(self.time_in(slots)),
            Intent::DateIn => told(self.date_in(slots)),
            Intent::ZoneOf => told(self.zone_of(slots)),
            Intent::TimeDifference => told(self.time_difference(slots)),
            Intent::ConvertTime => told(self.convert_time(slots)),
            Intent::DateOf => told(self.date_of(slots)),
            Intent::DaysBetween => told(self.days_between(slots)),
            Intent::DaysInMonth => told(self.days_in_month(slots)),
            Intent::NextHoliday => repeatable(self.next_holiday()?),
            Intent::LeapYear => told(self.leap_year(slots)),
            Intent::Calculate => Ok(self.calculate(slots)?),
            Intent::Bill => Ok(self.bill(slots)?),
            Intent::Convert => Ok(self.convert(slots)?),
            Intent::Spell | Intent::CountLetters => Ok(self.spell(intent, slots)?),
            Intent::Coin => repeatable(self.coin(slots)),
            Intent::Dice => repeatable(self.dice(slots)),
            Intent::RandomNumber => repeatable(self.random_number(slots)),
            Intent::WhichLists
            | Intent::ReadList
            | Intent::NewList
            | Intent::ClearList
            | Intent::AddItems
            | Intent::RemoveItems
            | Intent::FindItem => self.with_notebook(|kept| self.list(request, kept))?,
            Intent::Remember => self.with_notebook(|kept| self.remember(request, kept))?,
            Intent::Recall => self.with_notebook(|kept| self.recall(request, kept))?,
            Intent::Forget => self.with_notebook(|kept| self.forget(request, kept))?,
            Intent::Repeat => say(ReplyKey::NothingToRepeat),
            Intent::Louder => say(ReplyKey::Louder),
            Intent::Quieter => say(ReplyKey::Quieter),
            Intent::Faster => say(ReplyKey::Faster),
            Intent::Slower => say(ReplyKey::Slower),
            Intent::StartOver => say(ReplyKey::StartedOver),
            Intent::NeverMind => say(ReplyKey::Okay),
            // Answers and follow-ups have become the intents that they continue.
            _ => return None,
        })
    }

    fn date(self, slots: &Slots) -> String {
        let today = self.now.local().date();
        let Some(date) = calendar::date(slots, today) else {
            return self.say(ReplyKey::NoSuchTime, &[]);
        };
        let reply = match date.cmp(&today) {
            _ if slots.has("ask_year") => ReplyKey::YearNow,
            _ if slots.has("ask_month") => ReplyKey::MonthNow,
            std::cmp::Ordering::Less => ReplyKey::DatePast,
            std::cmp::Ordering::Equal => ReplyKey::DateToday,
            std::cmp::Ordering::Greater => ReplyKey::DateFuture,
        };
        self.wording().date(reply, date)
    }

    fn status(self, request: &IntentRequest) -> Decision {
        let mut entries = self.found(request)?;
        entries.sort_by_key(|entry| (entry.state == EntryState::Paused, self.left_ms(entry)));
        let ids = entries.iter().map(|entry| entry.id).collect();
        let subject = Subject::Entries { ids, unit: "minutes", gained_time: false };
        Ok(SkillOutcome::about(self.describe(&entries), subject))
    }

    /// A sentence for each of the first few `entries`.
    pub fn describe(self, entries: &[&AgendaEntry]) -> String {
        let mut sentences: Vec<_> =
            entries.iter().take(MAX_LISTED).map(|e| self.sentence(e)).collect();
        if entries.len() > MAX_LISTED {
            sentences.push(self.wording().count(ReplyKey::More, entries.len() - MAX_LISTED));
        }
        sentences.join(" ")
    }

    fn sentence(self, entry: &AgendaEntry) -> String {
        let wording = self.wording();
        let (label, left) = (wording.label(entry), self.left_ms(entry));
        let paused = entry.state == EntryState::Paused;
        match entry.schedule {
            _ if entry.state == EntryState::Missed => {
                // Seconds are noise once it is minutes ago.
                let ago = left.saturating_neg();
                let ago = if ago > 60_000 { ago - ago % 60_000 } else { ago };
                self.say(ReplyKey::Missed, &[&label, &wording.duration(ago)])
            }
            _ if entry.is_due() && entry.reminder => {
                let task = entry.name.as_deref().unwrap_or_default();
                capitalised(&wording.reminder(
                    task,
                    ReplyKey::ReminderRinging,
                    ReplyKey::NoteRinging,
                ))
            }
            Schedule::Timer { .. } if entry.is_due() => self.say(ReplyKey::TimerRinging, &[&label]),
            Schedule::Alarm { .. } if entry.is_due() => self.say(ReplyKey::AlarmRinging, &[&label]),
            Schedule::Timer { .. } => {
                let reply =
                    if paused { ReplyKey::PausedTimerStatus } else { ReplyKey::TimerStatus };
                self.say(reply, &[&label, &wording.duration(left)])
            }
            Schedule::Alarm { at, repeat } => {
                let reply =
                    if paused { ReplyKey::PausedAlarmStatus } else { ReplyKey::AlarmStatus };
                let label = match entry.name {
                    Some(_) => label,
                    None => wording.say(ReplyKey::AlarmLabel, &[""]).trim().to_owned(),
                };
                self.say(reply, &[&label, &wording.when(at, repeat, self.now.local().date())])
            }
        }
    }

    /// What the user has heard ringing. An entry that fell due in silence is not theirs to dismiss.
    fn ringing(self) -> Vec<&'a AgendaEntry> {
        self.agenda.entries().iter().filter(|entry| entry.announced).collect()
    }

    fn dismiss(self) -> Option<SkillOutcome> {
        let changes: Vec<_> =
            self.ringing().iter().map(|entry| Change::Dismiss(entry.id)).collect();
        (!changes.is_empty()).then(|| done(self.say(ReplyKey::Okay, &[]), changes))
    }

    fn left_ms(self, entry: &AgendaEntry) -> i64 {
        self.agenda.left_ms(entry, self.now)
    }

    fn wording(self) -> &'a ReplyWriter {
        &self.language.wording
    }

    fn words(self) -> &'a WordLists {
        &self.language.wording.words
    }

    /// A whole sentence, which starts with a capital.
    fn say(self, reply: ReplyKey, values: &[&str]) -> String {
        self.say_for(reply, "other", values)
    }

    /// The same, in its form for `count`.
    fn say_for(self, reply: ReplyKey, count: &str, values: &[&str]) -> String {
        capitalised(&self.wording().fill(reply, count, values))
    }
}

/// `text` with its first letter in upper case.
pub fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

fn done(reply: String, changes: Vec<Change>) -> SkillOutcome {
    SkillOutcome { changes, ..reply.into() }
}

fn refuse(reply: String) -> Box<SkillOutcome> {
    Box::new(reply.into())
}

impl IntentRequest<'_> {
    fn ask(
        &self,
        reply: String,
        answered_by: Intent,
        slots: Slots,
        among: Option<Vec<Id>>,
    ) -> Box<SkillOutcome> {
        let question = Question { intent: self.intent, slots, answered_by, among };
        Box::new(SkillOutcome::about(reply, Subject::Question(question)))
    }
}
