//! What a column's name says about how its cells are put into words.

use crate::words::has;

/// English names that can follow "the". Other names, in any language, are said as they are.
const NOUNS: &str = "price prices cost costs fee fees fare rate charge fine deposit discount amount total capacity \
    size length duration period limit quantity number phone telephone extension email address website contact \
    floor level hours frequency destination route status type category department role instructor teacher \
    leader manager speaker host author deadline distance weight height allergens ingredients equipment \
    requirements time date day room location age ages name meaning definition cause remedy solution \
    purpose reason";
const ROLES: [(Role, &str); 11] = [
    (Role::Day, "day days weekday date dates when"),
    (Role::Time, "time times"),
    (Role::Start, "start starts begins from"),
    (Role::End, "end ends finish finishes until to"),
    (Role::Opens, "open opens opening"),
    (Role::Closes, "close closes closing"),
    (Role::Place, "room location venue place where hall studio pool"),
    (Role::Ages, "age ages"),
    (Role::Note, "note notes description details comment comments remarks info information 비고"),
    (
        Role::Subject,
        "name title item product dish event activity service ticket class course 이름 항목 구분",
    ),
    (Role::Serial, "id no"),
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Role {
    Day,
    Time,
    Start,
    End,
    Opens,
    Closes,
    Place,
    Ages,
    Note,
    /// What the row is about.
    Subject,
    /// Numbers the rows.
    Serial,
    Noun,
    #[default]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Column {
    /// As written, without its unit.
    pub name: String,
    /// The "$" of "Price ($)".
    pub unit: String,
    pub role: Role,
}

impl Column {
    pub fn named(header: &str) -> Self {
        let header = header.trim_end_matches([':', '?']);
        let (name, unit) = match header.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')) {
            Some((name, unit)) => (name.trim_end(), unit),
            None => (header, ""),
        };
        let name = name.replace('_', " ");
        let lower = name.to_lowercase();
        let lower = lower.trim_end_matches('.');
        let one_word =
            lower.strip_suffix(" time").or(lower.strip_suffix(" group")).unwrap_or(lower);
        // The noun of "late fee" is last, and that of "price per hour" comes before "per".
        let noun = lower.split(' ').take_while(|word| !has("per of for in", word)).last();
        let role = match ROLES.iter().find(|(_, names)| has(names, one_word)) {
            Some((role, _)) => *role,
            None if lower.ends_with(" note") || lower.ends_with(" notes") => Role::Note,
            None if matches!(lower, "#" | "번호") => Role::Serial,
            None if noun.is_some_and(|noun| has(NOUNS, noun))
                && !lower.starts_with(char::is_numeric) =>
            {
                Role::Noun
            }
            None => Role::Unknown,
        };
        Self { name, unit: unit.to_owned(), role }
    }

    pub fn is_known(&self) -> bool {
        self.role != Role::Unknown
    }
}
