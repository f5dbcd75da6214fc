//! Signs that espeak-ng skips or names wrongly. It reads "&", "@", "=" and "+" well enough.

use super::tables::symbols::SIGNS;
use crate::speakable::cursor::Cursor;

pub(super) fn sign(c: &mut Cursor, before: Option<char>) -> Option<String> {
    let is_set_apart = before.is_none_or(|c| c == ' ');
    let is_attached = before.is_some_and(|c| c.is_alphanumeric() || c == ')');
    c.attempt(|c| {
        let words = match c.one_of("<>#~≈^²³") {
            // Not the brackets of a tag.
            Some(sign @ ('<' | '>')) if c.at_digit() || (is_set_apart && c.at(|c| c == ' ')) => {
                if sign == '<' {
                    "less than"
                } else {
                    "greater than"
                }
            }
            Some('#') if c.at_digit() => "number",
            Some('~' | '≈') if c.at(|c| c.is_ascii_digit() || "$€£".contains(c)) => "about",
            Some('≈') => "is about",
            Some('^') if c.eat("-") => "to the power of minus",
            Some('^') => "to the power of",
            Some('²') if is_attached => "squared",
            Some('³') if is_attached => "cubed",
            Some(_) => return None,
            None => SIGNS.iter().find(|(sign, _)| c.eat(sign))?.1,
        };
        Some(words.to_owned())
    })
}

/// "C#".
pub(super) fn sharp(c: &mut Cursor) -> Option<String> {
    let note = c.one_of("ABCDEFG")?;
    c.one_of("#♯")?;
    Some(format!("{note} sharp"))
}
