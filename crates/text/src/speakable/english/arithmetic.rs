//! Sums, in which a hyphen is a minus and four digits are never a year.

use super::amount::amount;
use super::tables::symbols::{EQUALITIES, OPERATORS};
use crate::speakable::cursor::Cursor;

const MOST_OPERATORS: usize = 8;

pub(super) fn expression(c: &mut Cursor) -> Option<String> {
    let mut words = amount(c)?.words;
    let mut is_sum = false;
    for count in 0..MOST_OPERATORS {
        let next = c.loosely(|c| {
            let mut links = OPERATORS.iter().chain(EQUALITIES.iter().filter(|_| count > 0));
            let &(written, spoken) = links.find(|(written, _)| c.eat(written))?;
            let is_tight = !c.space();
            let operand = amount(c)?.words;
            // Until something settles it, these could be a range, a ratio or a size.
            let is_doubtful = written == "-" || (is_tight && matches!(written, "/" | "x"));
            Some((spoken, operand, is_doubtful))
        });
        let Some((operator, operand, is_doubtful)) = next else { break };
        words = format!("{words} {operator} {operand}");
        is_sum |= !is_doubtful;
    }
    // "2 x 4 cm" is a size, and "1 + 5%" ends in a measure.
    (is_sum && !c.sees(super::measure::is_at_unit)).then_some(words)
}
