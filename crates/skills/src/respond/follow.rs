//! Completing a request from what was said before it.

use super::dates::is_no_year;
use super::{IntentRequest, SkillContext};
use crate::agenda::{AgendaEntry, Id};
use crate::intent::{Intent, Skill};
use crate::language::starts_with_any;
use crate::template::{Slots, Value};
use crate::topic::Subject;

/// The parts of a time. An answer that gives any of one part replaces all of that part.
const TIME_PARTS: [&[&str]; 3] = [
    &[
        "time.in_days",
        "time.weekday",
        "time.next",
        "time.day",
        "time.month",
        "time.year",
        "time.every",
    ],
    &["time.hour", "time.clock", "time.minute", "time.offset", "time.before", "duration"],
    &["time.am", "time.pm", "time.night", "time.daytime"],
];

/// The slots of a duration, smallest first.
pub(super) const UNITS: [&str; 5] = ["seconds", "minutes", "hours", "days", "weeks"];

/// A request with what it left unsaid filled in.
pub(super) struct Completed {
    pub intent: Intent,
    pub slots: Slots,
    pub among: Option<Vec<Id>>,
}

impl SkillContext<'_> {
    /// `None` if the request leans on a question or a topic that there is not.
    pub(super) fn complete(self, intent: Intent, slots: Slots) -> Option<Completed> {
        if intent.skill() == Some(Skill::Clock) && is_no_year(&slots) {
            return None;
        }
        if intent.is_answer() {
            return self.answer(intent, slots);
        }
        match intent {
            Intent::Again => match self.subject? {
                Subject::Request { intent, slots } if intent.skill() == Some(Skill::Chance) => {
                    Some(Completed { intent: *intent, slots: slots.clone(), among: None })
                }
                _ => None,
            },
            Intent::WhatAbout => self.what_about(slots),
            _ if slots.has("follows") && intent.skill() == Some(Skill::Clock) => {
                self.same_day_or_place(intent, slots)
            }
            _ if slots.has("follows") && intent.skill() == Some(Skill::Timer) => {
                self.same_entries(intent, slots)
            }
            _ => Some(Completed { intent, slots, among: None }),
        }
    }

    fn answer(self, answer: Intent, mut slots: Slots) -> Option<Completed> {
        let Subject::Question(question) = self.subject? else { return None };
        let free_text = ["task", "items", "list", "words"].iter().find_map(|slot| slots.text(slot));
        let is_request = free_text.is_some_and(|text| starts_with_any(text, &self.words().openers));
        if question.answered_by != answer || is_request {
            return None;
        }
        let mut earlier = question.slots.without(&["follows"]);
        for part in TIME_PARTS {
            if part.iter().any(|slot| slots.has(slot)) {
                earlier = earlier.without(part);
            }
        }
        slots.0.extend(earlier.0);
        let among = question.among.clone();
        let request =
            IntentRequest { intent: question.intent, slots: &slots, among: among.as_deref() };
        if answer == Intent::AnswerWhich && self.matching(&request).is_empty() {
            return None;
        }
        Some(Completed { intent: question.intent, slots, among })
    }

    /// "And in Seoul?" and "What about Easter?" ask the last question of the clock again.
    fn what_about(self, mut slots: Slots) -> Option<Completed> {
        let Subject::Request { intent, slots: earlier } = self.subject? else { return None };
        let (intent, replaced): (_, &[&str]) = match intent {
            Intent::Time | Intent::TimeIn if slots.has("place") => (Intent::TimeIn, &["place"]),
            Intent::Date if slots.has("place") && !earlier.has("day") => {
                (Intent::DateIn, &["place"])
            }
            Intent::DateIn | Intent::ZoneOf | Intent::TimeDifference | Intent::ConvertTime
                if slots.has("place") =>
            {
                (*intent, &["place"])
            }
            Intent::Date | Intent::DateOf | Intent::NextHoliday if slots.has("to") => {
                (Intent::DateOf, &["to", "past", "shift"])
            }
            Intent::DaysBetween if slots.has("to") && earlier.has("to") => (*intent, &["to"]),
            Intent::DaysBetween if slots.has("to") => {
                slots = slots.renamed("to", "from");
                (*intent, &["from"])
            }
            Intent::DaysBetween if slots.has("in_units") => (*intent, &["in_units"]),
            Intent::DateOf if slots.has("year") => {
                slots = slots.renamed("year", "to.year");
                (*intent, &["to.year", "to.in_years", "past"])
            }
            Intent::LeapYear if slots.has("year") => {
                (*intent, &["year", "in_years", "next", "past"])
            }
            _ => return None,
        };
        slots.0.extend(earlier.without(replaced).0);
        Some(Completed { intent, slots, among: None })
    }

    /// "How many days until then?" and "What time is it there?"
    fn same_day_or_place(self, intent: Intent, mut slots: Slots) -> Option<Completed> {
        let Subject::Request { slots: earlier, .. } = self.subject? else { return None };
        let is_day = matches!(intent, Intent::DateOf | Intent::DaysBetween);
        let slot = if is_day { "to" } else { "place" };
        if !earlier.has(slot) || earlier.has("shift") || is_day && earlier.has("past") {
            return None;
        }
        slots = slots.without(&["follows"]);
        slots.0.extend(earlier.only(slot).0);
        Some(Completed { intent, slots, among: None })
    }

    /// "Cancel it" and "make it 12".
    fn same_entries(self, intent: Intent, mut slots: Slots) -> Option<Completed> {
        let Subject::Entries { ids, unit, gained_time } = self.subject? else { return None };
        let is_meant = |entry: &&AgendaEntry| ids.contains(&entry.id);
        let is_alarm = self.agenda.entries().iter().find(is_meant)?.is_alarm();
        // "And thirty seconds" goes on from ten minutes. "And five minutes" may be another timer.
        let duration = slots.group("duration");
        let mut not_smaller = UNITS.iter().skip_while(|own| *own != unit);
        let can_go_on = *gained_time && !is_alarm && !not_smaller.any(|own| duration.has(own));
        if slots.has("continues") && !can_go_on {
            return None;
        }
        let mut fill = |slot: &str, value| slots.0.push((slot.into(), Value::Number(value)));
        if is_alarm {
            fill("alarm", 1.0);
        }
        if let Some(count) = slots.number("count") {
            let filled = if !is_alarm || intent != Intent::Change {
                vec![(format!("duration.{unit}"), count)]
            } else if count >= 100.0 {
                let hour = (count / 100.0).floor();
                vec![("time.hour".into(), hour), ("time.minute".into(), count % 100.0)]
            } else {
                vec![("time.hour".into(), count)]
            };
            slots.0.extend(filled.into_iter().map(|(slot, value)| (slot, Value::Number(value))));
        }
        // A timer has no clock time to change.
        if !is_alarm && slots.has("time") {
            return None;
        }
        Some(Completed { intent, slots, among: Some(ids.clone()) })
    }
}
