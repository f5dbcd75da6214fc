//! Words that make the number after them a name.

use crate::lexicon::Words;

/// "Room two fourteen".
pub const IN_PAIRS: Words = Words("room suite apartment flight route highway interstate");

/// "The code is four eight two one".
pub const BY_DIGIT: Words = Words("code pin passcode zip extension");

pub const DIALLED: Words = Words("call dial");

pub const SHORTENED: &[(&str, &str)] = &[
    ("No", "number"),
    ("Apt", "Apartment"),
    ("apt", "apartment"),
    ("Ste", "Suite"),
    ("Rm", "Room"),
    ("Ext", "Extension"),
    ("ext", "extension"),
    ("Hwy", "Highway"),
];

pub const ROMAN_PARTS: Words =
    Words("war chapter part act volume book phase stage type episode bowl");

/// What starts a sentence with a capital, and names nothing: "An IV drip".
pub const DETERMINERS: Words = Words("a an the your his her their my our this that no any by with");

pub const MONARCHS: Words = Words(
    "alexander benedict catherine charles edward elizabeth frederick george henry james john \
     leo louis napoleon nicholas paul philip pius ramesses richard william",
);
