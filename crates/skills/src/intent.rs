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
    Resume,
    SetTimer,
    SetAlarm,
    Cancel,
    Extend,
    Shorten,
    /// Give a timer a new length or an alarm a new time, or restart a timer.
    Change,
    Pause,
    Status,
    Time,
    Date,
    Calculate,
    Repeat,
    Louder,
    Quieter,
    Faster,
    Slower,
    StartOver,
    NeverMind,
}

/// Every slot that a skill reads. A language file that names another has a typing mistake.
#[rustfmt::skip]
pub(crate) const SLOTS: &[&str] = &[
    // What to set, or by how much to change it.
    "duration", "time", "name", "task", "words", "wake",
    // Which timers or alarms are meant.
    "alarm", "length", "at", "position", "all", "implied",
    // Inside a duration.
    "days", "hours", "minutes", "seconds", "count",
    // Inside a time.
    "clock", "hour", "minute", "offset", "before", "am", "pm", "night", "daytime",
    "in_days", "weekday", "next", "month", "day", "year", "every",
    // Questions about the date.
    "ask_year", "ask_month",
    // Arithmetic.
    "term", "negative", "power", "next_power",
    "plus", "minus", "taken_from", "times", "over", "percent_of", "raised_to",
];
