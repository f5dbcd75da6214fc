//! The names that language files and code share.

use serde::Deserialize;

/// What a sentence asks for. Between equally good readings, the one listed first wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Intent {
    /// Silence what is ringing. Heard only while something is.
    Dismiss,
    Snooze,
    /// The answers to "For how long?", "For what time?" and "Which one?". A plan never has
    /// these, but the intent that led to the question.
    AnswerDuration,
    AnswerTime,
    AnswerWhich,
    /// "Again", after a coin, dice or a random number. A plan has the intent that it repeats.
    Again,
    /// Another place, day or year for the last question about the clock. A plan has that question's intent.
    WhatAbout,
    Resume,
    SetTimer,
    SetAlarm,
    SetReminder,
    Cancel,
    Extend,
    Shorten,
    /// Give a timer a new length or an alarm a new time, or restart a timer.
    Change,
    Pause,
    Status,
    Time,
    Date,
    TimeIn,
    DateIn,
    ZoneOf,
    TimeDifference,
    /// A time in one place as the time in another.
    ConvertTime,
    /// The date of a holiday, or of a day some way from another.
    DateOf,
    DaysBetween,
    DaysInMonth,
    NextHoliday,
    LeapYear,
    Calculate,
    /// A tip, a split, or both.
    Bill,
    Convert,
    Spell,
    CountLetters,
    Coin,
    Dice,
    RandomNumber,
    WhichLists,
    ReadList,
    NewList,
    ClearList,
    AddItems,
    RemoveItems,
    FindItem,
    Remember,
    Recall,
    Forget,
    Repeat,
    Louder,
    Quieter,
    Faster,
    Slower,
    StartOver,
    NeverMind,
    /// Answers in the user's own words. They come last because they fit almost anything.
    AnswerTask,
    AnswerItems,
    AnswerList,
    AnswerFact,
}

/// A family of intents.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Skill {
    /// Timers, alarms and reminders.
    Timer,
    /// The time, time zones and dates.
    Clock,
    Convert,
    Sum,
    Spell,
    Chance,
    List,
    Fact,
}

impl Intent {
    pub(crate) fn skill(self) -> Option<Skill> {
        use Intent::*;
        Some(match self {
            Dismiss | Snooze | AnswerDuration | AnswerTime | AnswerWhich | AnswerTask | Resume
            | SetTimer | SetAlarm | SetReminder | Cancel | Extend | Shorten | Change | Pause
            | Status => Skill::Timer,
            WhatAbout | Time | Date | TimeIn | DateIn | ZoneOf | TimeDifference | ConvertTime
            | DateOf | DaysBetween | DaysInMonth | NextHoliday | LeapYear => Skill::Clock,
            Calculate | Bill => Skill::Sum,
            Convert => Skill::Convert,
            Spell | CountLetters => Skill::Spell,
            Again | Coin | Dice | RandomNumber => Skill::Chance,
            WhichLists | ReadList | NewList | ClearList | AddItems | RemoveItems | FindItem
            | AnswerItems | AnswerList => Skill::List,
            Remember | Recall | Forget | AnswerFact => Skill::Fact,
            Repeat | Louder | Quieter | Faster | Slower | StartOver | NeverMind => return None,
        })
    }

    pub(crate) fn is_answer(self) -> bool {
        use Intent::*;
        matches!(
            self,
            AnswerDuration
                | AnswerTime
                | AnswerWhich
                | AnswerTask
                | AnswerItems
                | AnswerList
                | AnswerFact
        )
    }
}

/// Every slot that a skill reads. A language file that names another has a typing mistake.
#[rustfmt::skip]
pub(crate) const SLOTS: &[&str] = &[
    // What to set, or by how much to change it.
    "duration", "time", "name", "task", "words", "wake", "about", "statement",
    // The request leans on the last reply, and means nothing without one that fits.
    "follows",
    // It is the rest of a duration, said after a pause that was long enough for the timer to start.
    "continues",
    // Which timers or alarms are meant.
    "alarm", "reminder", "length", "at", "position", "all", "implied",
    // Inside a duration.
    "days", "hours", "minutes", "seconds", "count",
    // Inside a time.
    "clock", "hour", "minute", "offset", "before", "am", "pm", "night", "daytime",
    "in_days", "weekday", "next", "month", "day", "year", "every",
    // Questions about the date.
    "ask_year", "ask_month", "from", "to", "past", "holiday", "month_end", "in_years", "in_units", "shift", "weeks", "months", "years",
    // Places. `place` and `from` hold a `city`, a `region` or both, or else an `unknown`.
    "place", "city", "region", "unknown",
    // Arithmetic.
    "term", "negative", "power", "next_power",
    "plus", "minus", "taken_from", "times", "over", "percent_of", "raised_to",
    "previous", "then", "parts", "percent", "percent_off", "factorial", "average", "of", "into", "apart", "what_percent", "percent_that_is", "divisible", "remainder",
    // Bills.
    "currency", "bill", "tip", "people",
    // Conversions. `from`, `extra` and `to` hold a `count` and a `unit`.
    "unit", "extra", "ingredient", "weigh",
    // Spelling and chance.
    "word", "quoted", "backwards", "letter", "sides",
    // The notebook.
    "list", "usual", "own", "items", "fact",
];
