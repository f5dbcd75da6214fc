//! Months, weekdays, eras and time zones.

use crate::lexicon::Words;

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

pub const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// Months, or their short forms, that are other words in lower case.
pub const ALSO_WORDS: Words = Words("may march mar");

/// Longest first, and without a final dot.
pub const ERAS: Words = Words("B.C.E B.C A.D C.E BCE BC AD CE");

pub const ZONES: Words =
    Words("utc gmt est edt cst cdt mst mdt pst pdt bst cet cest ist jst kst aest");

/// Capitalised after "p.m.", these do not start a sentence.
pub const AFTER_TIMES: Words = Words(
    "monday tuesday wednesday thursday friday saturday sunday eastern central mountain pacific \
     et ct mt pt",
);
