//! From the slots of a spoken sum to an expression.

use crate::evaluate::literal;
use crate::template::{Slots, Value};

/// Operators by precedence, tightest first.
const OPERATORS: [&[&str]; 4] = [
    &["raised_to"],
    &["times", "over", "into", "of", "percent_of", "percent_off", "remainder"],
    &["plus", "minus", "taken_from", "apart"],
    &["what_percent", "percent_that_is"],
];

struct Term {
    expression: String,
    /// Whether it is a bare percentage, which "plus" and "minus" take as a share of the other term.
    is_percent: bool,
    /// Whether "of" may follow it: "5 of 10" is no product.
    is_fraction: bool,
}

impl Term {
    fn new(expression: String) -> Self {
        Self { expression, is_percent: false, is_fraction: false }
    }
}

/// Terms and operators are gathered apart, so a language may put its verb last.
#[derive(Default)]
struct Sum<'a> {
    terms: Vec<Term>,
    operators: Vec<&'a str>,
}

/// `None` if the slots are not a sum, as with a lone number. `previous` is what "that" stands for.
pub(crate) fn expression(slots: &Slots, previous: Option<f64>) -> Option<String> {
    let mut sum = Sum::default();
    let mut sign = 1.0;
    let mut next_power = None;
    let mut is_sum = false;
    for (slot, value) in numbers(slots) {
        match slot {
            "term" | "previous" => {
                let value = sign * if slot == "term" { value } else { previous? };
                let expression = match next_power.take() {
                    // fend would give a complex cube root.
                    Some(power) if value < 0.0 && power == 1.0 / 3.0 => {
                        format!("(-({}^(1/3)))", literal(-value))
                    }
                    Some(power) => format!("({}^{})", literal(value), literal(power)),
                    None => literal(value),
                };
                sum.terms.push(Term { is_fraction: value.fract() != 0.0, ..Term::new(expression) });
                sign = 1.0;
            }
            "negative" => sign = -1.0,
            "next_power" => {
                next_power = Some(value);
                is_sum = true;
            }
            "power" | "factorial" | "parts" | "percent" => {
                let last = sum.terms.last_mut()?;
                let suffix = match slot {
                    "power" => format!("^{}", literal(value)),
                    "parts" => format!("/{}", literal(value)),
                    "percent" => "/100".into(),
                    _ => "!".into(),
                };
                last.expression = format!("({}{suffix})", last.expression);
                last.is_percent = slot == "percent";
                last.is_fraction = slot == "parts" || slot == "percent";
                is_sum |= slot == "power" || slot == "factorial";
            }
            "then" => {
                let so_far = std::mem::take(&mut sum).reduced()?;
                sum.terms.push(Term::new(so_far));
            }
            operator if OPERATORS.iter().any(|level| level.contains(&operator)) => {
                sum.operators.push(operator);
                is_sum = true;
            }
            "average" => {
                let count = sum.terms.len();
                let total = std::mem::take(&mut sum).reduced()?;
                sum.terms.push(Term::new(format!("({total}/{count})")));
            }
            _ => {}
        }
    }
    sum.reduced().filter(|_| is_sum)
}

/// The numbers in order, with the `count` of "2 and a half" added to its term.
fn numbers(slots: &Slots) -> Vec<(&str, f64)> {
    let mut numbers: Vec<(&str, f64)> = Vec::new();
    for (slot, value) in &slots.0 {
        let &Value::Number(value) = value else { continue };
        match numbers.last_mut() {
            Some(("term", term)) if slot == "count" => *term += value,
            _ => numbers.push((slot, value)),
        }
    }
    numbers
}

impl Sum<'_> {
    fn reduced(mut self) -> Option<String> {
        if self.terms.len() != self.operators.len() + 1 {
            return None;
        }
        for level in OPERATORS {
            while let Some(index) = self.operators.iter().position(|o| level.contains(o)) {
                let right = self.terms.remove(index + 1);
                let combined = combine(&self.terms[index], self.operators.remove(index), &right)?;
                self.terms[index] = Term::new(combined);
            }
        }
        self.terms.pop().map(|term| term.expression)
    }
}

fn combine(left: &Term, operator: &str, right: &Term) -> Option<String> {
    let (a, b) = (&left.expression, &right.expression);
    let is_share = right.is_percent && !left.is_percent;
    Some(match operator {
        "raised_to" => format!("({a}^{b})"),
        "of" if !left.is_fraction => return None,
        "times" | "of" => format!("({a}*{b})"),
        "over" => format!("({a}/{b})"),
        "into" => format!("({b}/{a})"),
        "remainder" => format!("({a} mod {b})"),
        "percent_of" => format!("({a}*{b}/100)"),
        "percent_off" => format!("({b}*(1-{a}/100))"),
        "plus" if is_share => format!("({a}*(1+{b}))"),
        "plus" if left.is_percent && !right.is_percent => format!("({b}*(1+{a}))"),
        "plus" => format!("({a}+{b})"),
        "minus" if is_share => format!("({a}*(1-{b}))"),
        "apart" => format!("abs({a}-{b})"),
        "minus" => format!("({a}-{b})"),
        "taken_from" if left.is_percent && !right.is_percent => format!("({b}*(1-{a}))"),
        "taken_from" => format!("({b}-{a})"),
        "what_percent" => format!("(100*{a}/{b})"),
        _ => format!("(100*{b}/{a})"),
    })
}
