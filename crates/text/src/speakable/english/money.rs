//! Prices: "$20.50", "£3.5m", "€5-10", "40 USD", "$9/mo".

use super::amount::sign;
use super::measure::rate;
use super::numbers::{cardinal, decimal};
use super::plain::or_more;
use super::tables::money::{CURRENCIES, Currency, SHORT_SCALES};
use super::tables::numbers::SCALE_WORDS;
use crate::speakable::cursor::Cursor;
use crate::speakable::numeral::Numeral;

pub(super) fn plural(c: &mut Cursor) -> Option<String> {
    price(c, false)
}

/// As an adjective.
pub(super) fn singular(c: &mut Cursor) -> Option<String> {
    price(c, true)
}

fn price(c: &mut Cursor, is_adjective: bool) -> Option<String> {
    let minus = sign(c);
    let leading = c.attempt(currency);
    if leading.is_some() {
        c.space();
    }
    let minus = if minus.is_empty() && leading.is_some() { sign(c) } else { minus };
    let mut numeral = Numeral::parse(c)?;
    // "€5,50", as most of Europe writes it.
    if numeral.decimals.is_empty() {
        let cents = c.attempt(|c| c.expect(",").and_then(|()| c.digits().filter(|d| d.len() == 2)));
        numeral.decimals = cents.unwrap_or_default();
    }
    let mut from = String::new();
    let upper = c.attempt(|c| {
        c.one_of("-–")?;
        Numeral::parse(c).filter(|_| !c.sees(|c| c.at(|c| c == '%')))
    });
    if let Some(upper) = upper {
        from = decimal(&std::mem::replace(&mut numeral, upper)) + " to ";
    }
    let scale = c.loosely(scale);
    let currency = leading.or_else(|| c.loosely(currency).filter(|_| !c.at_digit()))?;
    if leading.is_some() {
        c.spaced(|c| c.word().filter(|word| repeats(currency, word)));
    }
    let name = if is_adjective { currency.one } else { currency.many };
    let words = match scale {
        Some(scale) => format!("{} {scale} {name}", decimal(&numeral)),
        None => in_coins(&numeral, currency, is_adjective)
            .unwrap_or_else(|| format!("{} {name}", decimal(&numeral))),
    };
    let per = c.attempt(rate).unwrap_or_default();
    Some(format!("{minus}{from}{words}{per}{}", or_more(c)))
}

fn currency(c: &mut Cursor) -> Option<&'static Currency> {
    let start = *c;
    c.run(|c| c.is_ascii_uppercase());
    c.one_of("$€£¥₩₹₽¢");
    let written = Some(c.since(start)).filter(|written| !written.is_empty())?;
    let found = CURRENCIES
        .iter()
        .find(|known| known.signs.split_ascii_whitespace().any(|sign| sign == written));
    found.filter(|_| !c.at(char::is_lowercase))
}

/// "$5 USD" and "$5 million dollars" name the currency twice.
fn repeats(currency: &Currency, word: &str) -> bool {
    let is_code = currency.signs.split_ascii_whitespace().any(|sign| sign == word);
    is_code || word == currency.many || (word == "USD" && currency.one == "dollar")
}

fn scale(c: &mut Cursor) -> Option<String> {
    let word = c.word()?;
    let short = SHORT_SCALES.iter().find(|(short, _)| short.has(word)).map(|&(_, name)| name);
    let name = short.filter(|_| !c.sees(|c| c.eat("-") && c.at(char::is_alphabetic)));
    name.or(SCALE_WORDS.has(word).then_some(word)).map(str::to_owned)
}

/// "Two dollars and five cents", if the amount can be paid in coins.
fn in_coins(numeral: &Numeral, currency: &Currency, is_adjective: bool) -> Option<String> {
    let whole = if numeral.whole.is_empty() { 0 } else { numeral.value()? };
    let count = |count: u128, one, many| {
        format!("{} {}", cardinal(count), if count == 1 || is_adjective { one } else { many })
    };
    let notes = count(whole, currency.one, currency.many);
    let decimals = numeral.decimals.trim_end_matches('0');
    if decimals.is_empty() {
        return Some(notes);
    }
    let (one, many) = currency.hundredth.filter(|_| decimals.len() <= 2)?;
    let coins = count(format!("{decimals:0<2}").parse().ok()?, one, many);
    Some(if whole == 0 { coins } else { format!("{notes} and {coins}") })
}
