//! Working out a spoken sum.

use crate::language::{Reply, Wording};
use crate::template::{Slots, Value};

/// Beyond this, a double no longer holds every whole number with digits to spare.
const LARGEST: f64 = 1e15;
const SMALLEST: f64 = 1e-9;

/// Operators by precedence, tightest first.
const OPERATORS: [&[&str]; 3] =
    [&["raised_to"], &["times", "over", "percent_of"], &["plus", "minus", "taken_from"]];

/// The answer in words, or `None` if the slots are not a sum, as with a lone number.
pub(crate) fn answer(slots: &Slots, wording: &Wording) -> Option<String> {
    Some(match evaluate(slots)? {
        Err(reply) => wording.say(reply, &[]),
        Ok(value) if value.is_nan() => wording.say(Reply::NoResult, &[]),
        Ok(value) if value != 0.0 && !(SMALLEST..LARGEST).contains(&value.abs()) => {
            wording.say(Reply::ResultOutOfRange, &[])
        }
        Ok(value) => written(value, wording),
    })
}

/// Terms and operators are gathered apart, so a language may put its verb last.
fn evaluate(slots: &Slots) -> Option<Result<f64, Reply>> {
    let (mut terms, mut operators) = (Vec::<f64>::new(), Vec::new());
    let (mut sign, mut power) = (1.0, 1.0);
    for (slot, value) in &slots.0 {
        let &Value::Number(value) = value else { continue };
        match slot.as_str() {
            "term" => {
                terms.push((sign * value).powf(power));
                (sign, power) = (1.0, 1.0);
            }
            "negative" => sign = -1.0,
            "next_power" => power = value,
            "power" => *terms.last_mut()? = terms.last()?.powf(value),
            operator => operators.push(operator),
        }
    }
    let lone = operators.is_empty() && !slots.has("power") && !slots.has("next_power");
    if lone || terms.len() != operators.len() + 1 {
        return None;
    }
    for level in OPERATORS {
        while let Some(index) = operators.iter().position(|operator| level.contains(operator)) {
            let (a, b) = (terms[index], terms.remove(index + 1));
            terms[index] = match operators.remove(index) {
                "raised_to" => a.powf(b),
                "times" => a * b,
                "over" if b == 0.0 => return Some(Err(Reply::DivisionByZero)),
                "over" => a / b,
                "percent_of" => a * b / 100.0,
                "plus" => add(a, b),
                "minus" => add(a, -b),
                _ => add(b, -a),
            };
        }
    }
    operators.is_empty().then(|| Ok(terms[0]))
}

/// Without this, 0.1 + 0.2 - 0.3 leaves rounding error in place of zero.
fn add(a: f64, b: f64) -> f64 {
    if (a + b).abs() < a.abs() * 4.0 * f64::EPSILON { 0.0 } else { a + b }
}

/// To four decimals, or four significant digits if that is more.
fn written(value: f64, wording: &Wording) -> String {
    let size = value.abs();
    let decimals = if size > 0.0 && size < 0.1 { 3 - size.log10().floor() as i32 } else { 4 };
    let digits = format!("{size:.*}", decimals as usize);
    let exact = digits.parse().is_ok_and(|shown: f64| (shown - size).abs() <= size * 1e-12);
    let digits = digits.trim_end_matches('0').trim_end_matches('.');
    let mut number = digits.replace('.', &wording.decimal_mark.to_string());
    if value < 0.0 {
        number = wording.say(Reply::Negative, &[&number]);
    }
    wording.say(if exact { Reply::Result } else { Reply::RoundedResult }, &[&number])
}
