//! Number words, and words that show what a number is.

use crate::lexicon::Words;

#[rustfmt::skip]
pub const SMALL: [&str; 20] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
];

pub const TENS: [&str; 8] =
    ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];

/// Powers of a thousand.
pub const SCALES: [&str; 6] =
    ["thousand", "million", "billion", "trillion", "quadrillion", "quintillion"];

pub const SCALE_WORDS: Words = Words("hundred thousand million billion trillion quadrillion");

/// Endings of cardinals, and what replaces them.
pub const IRREGULAR_ORDINALS: &[(&str, &str)] = &[
    ("one", "first"),
    ("two", "second"),
    ("three", "third"),
    ("five", "fifth"),
    ("eight", "eighth"),
    ("nine", "ninth"),
    ("twelve", "twelfth"),
    ("ty", "tieth"),
];

/// With any other, a slash is more often a date, a score or a reading such as blood pressure.
pub const DENOMINATORS: &[u32] = &[2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16, 32, 64, 100, 1000];

/// A number before one of these is a count, never a year or a day.
pub const COUNTED: Words = Words(
    "people men women children percent times feet foot inches yards miles mile meters metres \
     meter metre kilometers kilometres centimeters millimeters acres grams kilograms kilos \
     pounds ounces tons tonnes liters litres milliliters gallons calories watts volts degrees \
     seconds minutes hours days weeks months years dollars euros cents yen yuan rupees steps \
     words pages items pieces units square cubic",
);

/// These end in "s" and often follow a year.
pub const NOT_PLURALS: Words = Words(
    "is was has as its his this thus plus versus does marks sees brings remains across perhaps",
);

pub const IDIOMS: &[(&str, &str)] = &[
    ("24/7", "twenty-four seven"),
    ("50/50", "fifty-fifty"),
    ("20/20", "twenty-twenty"),
    ("911", "nine one one"),
    ("401(k)", "four oh one K"),
    ("401k", "four oh one K"),
    ("720p", "seven twenty P"),
    ("1080p", "ten eighty P"),
];
