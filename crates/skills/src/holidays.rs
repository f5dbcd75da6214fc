//! The days that a language file's `[holidays]` name.

use jiff::ToSpan;
use jiff::civil::{Date, Weekday};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Holiday {
    #[serde(skip)]
    pub name: String,
    /// Its other names.
    #[serde(default)]
    pub also: Vec<String>,
    /// Whether "the next holiday" counts it.
    #[serde(default)]
    pub public: bool,
    on: Rule,
    /// Days after the day that `on` gives.
    #[serde(default)]
    plus: i16,
}

#[derive(Debug, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "give {month, day}, {month, weekday, nth}, \"easter\" or a list of dates")]
enum Rule {
    Fixed {
        month: i8,
        day: i8,
    },
    /// `weekday` is 1 for Monday, and `nth` is -1 for the last.
    Nth {
        month: i8,
        weekday: i8,
        nth: i8,
    },
    Computed(Feast),
    /// For other calendars.
    Listed(Vec<Date>),
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Feast {
    Easter,
}

impl Holiday {
    pub fn in_year(&self, year: i16) -> Option<Date> {
        let day = match self.on {
            Rule::Fixed { month, day } => Date::new(year, month, day).ok()?,
            Rule::Nth { month, weekday, nth } => {
                let weekday = Weekday::from_monday_one_offset(weekday).ok()?;
                Date::new(year, month, 1).ok()?.nth_weekday_of_month(nth, weekday).ok()?
            }
            Rule::Computed(Feast::Easter) => easter(year)?,
            Rule::Listed(ref dates) => *dates.iter().find(|date| date.year() == year)?,
        };
        day.checked_add(self.plus.days()).ok()
    }
}

/// Western Easter, by the anonymous Gregorian algorithm.
fn easter(year: i16) -> Option<Date> {
    let golden = i32::from(year % 19);
    let century = i32::from(year / 100);
    let rest = i32::from(year % 100);
    let lunar = (century - (century + 8) / 25 + 1) / 3;
    let full_moon = (19 * golden + century - century / 4 - lunar + 15) % 30;
    let to_sunday = (32 + 2 * (century % 4) + 2 * (rest / 4) - full_moon - rest % 4) % 7;
    let correction = (golden + 11 * full_moon + 22 * to_sunday) / 451;
    let days = full_moon + to_sunday - 7 * correction + 114;
    Date::new(year, (days / 31) as i8, (days % 31 + 1) as i8).ok()
}
