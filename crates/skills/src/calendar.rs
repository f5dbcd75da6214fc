//! From the slots of a spoken time or day to the calendar.

use jiff::ToSpan;
use jiff::civil::{Date, DateTime, Time};
use serde::{Deserialize, Serialize};

use crate::now::Now;
use crate::template::Slots;

/// A set of days of the week; bit 0 is Monday.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Weekdays(u8);

impl Weekdays {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(0b111_1111);
    pub const WORKING: Self = Self(0b001_1111);
    pub const WEEKEND: Self = Self(0b110_0000);

    /// The days on which `time` repeats. Naming several days is enough to repeat.
    pub fn repeating(time: &Slots) -> Self {
        let days = time.numbers("weekday").filter(|day| (1.0..=7.0).contains(day));
        match (days.fold(0_u8, |bits, day| bits | 1 << (day as u8 - 1)), time.has("every")) {
            (0, true) => Self::ALL,
            (bits, every) if every || bits.count_ones() > 1 => Self(bits),
            _ => Self::NONE,
        }
    }

    pub fn is_valid(self) -> bool {
        self.0 <= Self::ALL.0
    }

    /// From 1 for Monday.
    pub fn numbers(self) -> impl Iterator<Item = u8> {
        (1..=7).filter(move |day| self.0 >> (day - 1) & 1 == 1)
    }

    pub fn include(self, date: Date) -> bool {
        self.0 >> date.weekday().to_monday_zero_offset() & 1 == 1
    }

    /// Moved as far as `to` is from `from`.
    pub fn moved(self, from: Date, to: Date) -> Self {
        let bits = u16::from(self.0) << to.weekday().since(from.weekday());
        Self((bits | bits >> 7) as u8 & Self::ALL.0)
    }

    /// The first moment at `time` on one of these days, from `first` on, that is still to come.
    pub fn next(self, time: Time, first: Date, now: &Now) -> Option<DateTime> {
        let dates = first.series(1.day()).take(8).filter(|&date| self.include(date));
        dates.map(|date| date.to_datetime(time)).find(|&at| now.ms_until(at) > 0)
    }
}

/// Why a spoken time cannot be used.
#[derive(Clone, Copy, Debug)]
pub(crate) enum BadTime {
    Impossible,
    Passed,
}

fn whole(value: f64) -> Option<i16> {
    (value.fract() == 0.0 && value.abs() < 10_000.0).then_some(value as i16)
}

pub(crate) fn names_a_day(time: &Slots) -> bool {
    ["in_days", "weekday", "day"].iter().any(|slot| time.has(slot))
}

pub(crate) fn names_an_hour(time: &Slots) -> bool {
    time.has("hour") || time.has("clock")
}

/// The day that `time` names: the first that fits from `today` on. `None` if there is no such day.
pub(crate) fn date(time: &Slots, today: Date) -> Option<Date> {
    if let Some(day) = time.number("day") {
        let (month, year) = (time.number("month"), time.number("year"));
        let start = year.map_or(Some(today), |year| Date::new(whole(year)?, 1, 1).ok())?;
        // February 29 can be eight years away.
        let months =
            start.first_of_month().series(1.month()).take(if year.is_some() { 12 } else { 97 });
        let day = i8::try_from(whole(day)?).ok()?;
        return months
            .filter(|first| month.is_none_or(|month| month == f64::from(first.month())))
            .filter_map(|first| Date::new(first.year(), first.month(), day).ok())
            .find(|&date| date >= start);
    }
    let start = today.checked_add(whole(time.number("in_days").unwrap_or(0.0))?.days()).ok()?;
    let Some(weekday) = time.number("weekday") else { return Some(start) };
    // `next` is 1 for "the next Friday to come" and 2 for "Friday of next week".
    let skipped = match time.number("next") {
        None => 0,
        Some(1.0) => 1,
        Some(_) => 7 - today.weekday().to_monday_zero_offset() as usize,
    };
    let mut days = start.series(1.day()).skip(skipped).take(7);
    days.find(|date| f64::from(date.weekday().to_monday_one_offset()) == weekday)
}

/// The times of day that `time` may mean, likeliest first: two for a bare "seven", none for "25:00".
pub(crate) fn times_of_day(time: &Slots) -> Vec<Time> {
    let part = |name: &str| {
        whole(time.number(name).or_else(|| time.group("clock").number(name)).unwrap_or(0.0))
    };
    let (Some(hour @ 0..=24), Some(minute @ 0..=59), Some(offset @ -59..=59)) =
        (part("hour"), part("minute"), part("offset"))
    else {
        return Vec::new();
    };
    let offset = if time.has("before") { -offset } else { offset };
    let (am, pm) = (hour % 12, hour % 12 + 12);
    let hours = match hour {
        0 | 13.. => vec![hour],
        12 | 1..=5 if time.has("night") => vec![am],
        _ if time.has("am") => vec![am],
        _ if time.has("pm") || time.has("night") => vec![pm],
        12 | 1..=6 if time.has("daytime") => vec![pm],
        _ if time.has("daytime") => vec![am],
        4..=11 => vec![am, pm],
        _ => vec![pm, am],
    };
    let minutes = hours.into_iter().map(|hour| hour * 60 + minute + offset);
    minutes.map(|minutes| Time::midnight().wrapping_add(minutes.minutes())).collect()
}

/// When an alarm for `time` first rings. A bare hour is the next one to come, unless it is for
/// another day or to `wake` someone, when it is the likelier one.
pub(crate) fn first_ring(time: &Slots, wake: bool, now: &Now) -> Result<DateTime, BadTime> {
    let today = now.local().date();
    let times = times_of_day(time);
    let &likeliest = times.first().ok_or(BadTime::Impossible)?;
    let repeat = Weekdays::repeating(time);
    if repeat != Weekdays::NONE {
        return repeat.next(likeliest, today, now).ok_or(BadTime::Impossible);
    }
    let small_hours = time.has("night") && likeliest.hour() < 12;
    let day = date(time, today).ok_or(BadTime::Impossible)?;
    if !names_a_day(time) || small_hours && day == today {
        let count = if wake && likeliest.hour() < 12 { 1 } else { times.len() };
        let next = times[..count].iter().filter_map(|&time| Weekdays::ALL.next(time, today, now));
        return next.min().ok_or(BadTime::Impossible);
    }
    // One o'clock on Friday night is on Saturday.
    let day = if small_hours { day.tomorrow().map_err(|_| BadTime::Impossible)? } else { day };
    let ahead = times.iter().map(|&time| day.to_datetime(time)).find(|&at| now.ms_until(at) > 0);
    let week_later = || Some(day.checked_add(1.week()).ok()?.to_datetime(likeliest));
    let by_weekday = time.has("weekday") && !time.has("day") && !time.has("in_days");
    ahead.or_else(|| week_later().filter(|_| by_weekday)).ok_or(BadTime::Passed)
}
