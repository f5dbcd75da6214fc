//! Decimal numbers within bounds, read a digit at a time.

/// More digits than this would not survive being an `f64`.
const MAX_DIGITS: usize = 15;

#[derive(Clone, Copy)]
pub struct Bounds {
    pub whole: bool,
    /// Inclusive, like `high`.
    pub low: f64,
    pub high: f64,
}

impl Bounds {
    pub const NONE: Self = Self { whole: false, low: f64::MIN, high: f64::MAX };

    /// Whether `text` is a number within the bounds.
    pub fn holds(&self, text: &str) -> bool {
        let is_whole_text = text.ends_with(|c: char| c.is_ascii_digit()) && text != "-0";
        is_whole_text
            && self.may_start(text)
            && text.parse().is_ok_and(|value| (self.low..=self.high).contains(&value))
    }

    /// Whether some number within the bounds starts with `text`, which holds only `-.0123456789`.
    pub fn may_start(&self, text: &str) -> bool {
        let (digits, low, high) = match text.strip_prefix('-') {
            Some(_) if self.low >= 0.0 || self.whole && text == "-0" => return false,
            Some(digits) => (digits, -self.high, -self.low),
            None => (text, self.low, self.high),
        };
        if digits.is_empty() {
            return low <= high && (high >= 0.0 || text.is_empty());
        }
        let (integer, fraction) =
            digits.split_once('.').map_or((digits, None), |(a, b)| (a, Some(b)));
        let Ok(value) = digits.parse::<f64>() else { return false };
        if integer.is_empty()
            || integer.starts_with('-')
            || integer.len() > 1 && integer.starts_with('0')
        {
            return false;
        }
        let reaches = |from: f64, below: f64| from <= high && below > low;
        match fraction {
            Some(fraction) => {
                let places = fraction.len() as i32;
                let scale = 10f64.powi(places);
                !self.whole
                    && integer.len() + fraction.len().max(1) <= MAX_DIGITS
                    && reaches(value, ((value * scale).round() + 1.0) / scale)
            }
            None if integer == "0" => reaches(0.0, 1.0),
            None => (0..=MAX_DIGITS as i32 - integer.len() as i32)
                .map(|more| 10f64.powi(more))
                .any(|scale| reaches(value * scale, (value + 1.0) * scale)),
        }
    }

    /// Whether `text` can go on.
    pub fn may_continue(&self, text: &str) -> bool {
        "0123456789.-".chars().any(|next| self.may_start(&format!("{text}{next}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every number of up to `length` characters that can be written. Panics at a dead end.
    fn all(bounds: Bounds, text: &str, length: usize) -> Vec<String> {
        assert!(bounds.holds(text) || bounds.may_continue(text), "{text}");
        let longer = "-.0123456789"
            .chars()
            .map(|next| format!("{text}{next}"))
            .filter(|longer| longer.len() <= length && bounds.may_start(longer))
            .flat_map(|longer| all(bounds, &longer, length));
        bounds.holds(text).then(|| text.to_owned()).into_iter().chain(longer).collect()
    }

    #[test]
    fn exactly_the_integers_in_range_can_be_written() {
        for (low, high) in [(0, 100), (16, 30), (-12, 7), (-250, -95), (5, 5)] {
            let bounds = Bounds { whole: true, low: low.into(), high: high.into() };
            let mut found: Vec<i32> =
                all(bounds, "", 9).iter().map(|text| text.parse().unwrap()).collect();
            found.sort();
            assert_eq!(found, (low..=high).collect::<Vec<_>>());
        }
    }

    #[test]
    fn fractions_keep_to_their_bounds() {
        let between = |low, high, length| all(Bounds { whole: false, low, high }, "", length);
        assert_eq!(between(0.3, 0.55, 3), ["0.3", "0.4", "0.5"]);
        assert_eq!(between(-0.2, -0.1, 4), ["-0.1", "-0.2"]);
        assert_eq!(between(9.9, 10.0, 4).last().unwrap(), "9.99");
        for text in ["01", "1.", ".5", "--1", "1-", "1.2.3", "1234567890123456"] {
            assert!(!Bounds::NONE.holds(text), "{text}");
        }
    }
}
