//! Numbers as written with a decimal point and thousands separators, in any language.

use super::cursor::Cursor;

/// Twenty-one digits, which is as far as the languages have names.
const MOST_GROUPS: usize = 7;
/// Longer numbers written without separators are identifiers, unless they are round.
const LONGEST_UNGROUPED: usize = 9;

pub(super) struct Numeral<'a> {
    /// Digits only. Empty in ".5".
    pub whole: String,
    /// The digits after the point, if any.
    pub decimals: &'a str,
    pub grouped: bool,
}

impl<'a> Numeral<'a> {
    pub fn parse(c: &mut Cursor<'a>) -> Option<Self> {
        let mut whole = c.digits().unwrap_or_default().to_owned();
        let first_group = whole.len();
        if (1..=3).contains(&first_group) && !whole.starts_with('0') {
            for count in 1..MOST_GROUPS {
                let Some(group) = c.attempt(|c| next_group(c, count > 1)) else { break };
                whole.push_str(group);
            }
        }
        let decimals = c.attempt(|c| c.expect(".").and_then(|()| c.digits())).unwrap_or_default();
        let grouped = whole.len() > first_group;
        (!whole.is_empty() || !decimals.is_empty()).then_some(Self { whole, decimals, grouped })
    }

    /// The part before the point, if it is an amount: not "007", nor too long to have a name.
    pub fn value(&self) -> Option<u128> {
        let padded = self.whole.len() > 1 && self.whole.starts_with('0');
        self.whole.parse().ok().filter(|_| !padded && self.whole.len() <= 3 * MOST_GROUPS)
    }

    pub fn integer(&self) -> Option<u128> {
        self.value().filter(|_| self.decimals.is_empty())
    }

    /// Whether, with no unit to say otherwise, this is read digit by digit.
    pub fn is_identifier(&self) -> bool {
        let is_amount = self.grouped || !self.decimals.is_empty() || self.whole.ends_with("0000");
        !is_amount && self.whole.len() > LONGEST_UNGROUPED
    }
}

/// A plain space also parts two numbers, as in "3 100-watt bulbs", so it needs more evidence.
fn next_group<'a>(c: &mut Cursor<'a>, is_later: bool) -> Option<&'a str> {
    let separator = c.one_of(", \u{A0}\u{2009}\u{202F}")?;
    let group = c.digits().filter(|group| group.len() == 3)?;
    let continues = |c: &mut Cursor| c.space() && c.integer(3..=3, 0..=999).is_some();
    (separator != ' ' || is_later || group.starts_with('0') || c.sees(continues)).then_some(group)
}

/// "½" as its numerator and denominator.
pub(super) fn vulgar_fraction(c: &mut Cursor) -> Option<(u32, u32)> {
    const FRACTIONS: [(&str, u32, u32); 9] = [
        ("½", 1, 2),
        ("⅓", 1, 3),
        ("⅔", 2, 3),
        ("¼", 1, 4),
        ("¾", 3, 4),
        ("⅛", 1, 8),
        ("⅜", 3, 8),
        ("⅝", 5, 8),
        ("⅞", 7, 8),
    ];
    FRACTIONS.iter().find(|(sign, ..)| c.eat(sign)).map(|&(_, above, below)| (above, below))
}

/// Each digit by its name in `names`.
pub(super) fn each_digit(digits: &str, names: &[&str], separator: &str) -> String {
    let name = |digit: char| names.get(digit.to_digit(10)? as usize).copied();
    digits.chars().filter_map(name).collect::<Vec<_>>().join(separator)
}
