//! Removes the bullets and numbers that open list items.

use super::Filter;

/// Three digits and ".)".
const LONGEST_MARKER: usize = 5;

#[derive(Debug, Default)]
pub(super) struct Lists {
    /// The first word of the line, while it could be a marker.
    held: String,
    mid_line: bool,
    highest_item: u32,
}

impl Lists {
    /// A number counts only in sequence: "42. That is the answer." keeps its answer.
    fn holds_marker(&mut self) -> bool {
        if matches!(self.held.as_str(), "" | "-" | "+" | "–") {
            return true;
        }
        let digits = self.held.trim_end_matches(['.', ')']);
        match digits.parse::<u32>() {
            Ok(item)
                if digits.len() < self.held.len()
                    && digits.starts_with(|c: char| c.is_ascii_digit())
                    && (1..=self.highest_item + 1).contains(&item) =>
            {
                self.highest_item = self.highest_item.max(item);
                true
            }
            _ => false,
        }
    }
}

impl Filter for Lists {
    fn push(&mut self, c: char, out: &mut String) {
        if !self.mid_line {
            if c == ' ' && self.holds_marker() {
                return self.held.clear();
            }
            if (c.is_ascii_digit() || "-+–.)".contains(c)) && self.held.len() < LONGEST_MARKER {
                return self.held.push(c);
            }
            self.finish(out);
        }
        self.mid_line = c != '\n';
        out.push(c);
    }

    fn finish(&mut self, out: &mut String) {
        out.push_str(&self.held);
        self.held.clear();
    }
}
