//! Evaluating an expression with fend, whose arithmetic is exact.

use std::time::{Duration, Instant};

/// An everyday sum takes a thousandth of this. fend's steps are no measure, as they grow with its numbers.
const TIME_LIMIT: Duration = Duration::from_millis(200);
const MAX_DENOMINATOR: u32 = 1000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum NoValue {
    DivisionByZero,
    NotReal,
    TooHard,
}

struct Deadline(Instant);

impl fend_core::Interrupt for Deadline {
    fn should_interrupt(&self) -> bool {
        Instant::now() >= self.0
    }
}

/// The value of `expression`, without its unit.
pub(crate) fn evaluate(expression: &str) -> Result<f64, NoValue> {
    let deadline = Deadline(Instant::now() + TIME_LIMIT);
    let input = format!("({expression}) to 17 sf");
    match fend_core::evaluate_with_interrupt(&input, &mut fend_core::Context::new(), &deadline) {
        Ok(result) => {
            let text = result.get_main_result().trim_start_matches("approx. ");
            if text.ends_with('i') {
                return Err(NoValue::NotReal);
            }
            text.split(' ').next().and_then(|number| number.parse().ok()).ok_or(NoValue::NotReal)
        }
        Err(error) if error.contains("division by zero") || error.contains("modulo by zero") => {
            Err(NoValue::DivisionByZero)
        }
        Err(_) => Err(NoValue::TooHard),
    }
}

/// `value` for an expression. A third is written as 1/3, or three of them would not make 1.
pub(crate) fn literal(value: f64) -> String {
    for below in (1..=MAX_DENOMINATOR).map(f64::from) {
        let above = (value * below).round();
        if above / below == value {
            return if below == 1.0 { format!("({above})") } else { format!("({above}/{below})") };
        }
    }
    format!("({value})")
}
