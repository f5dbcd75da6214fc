//! Finds the spellings of special tokens, such as `<|im_end|>`, in text.

/// A set of spellings.
pub struct Markers {
    spellings: Vec<String>,
    /// By byte. Nearly all start with `<` or `[`, so ordinary text is passed over at once.
    starts_one: [bool; 256],
}

impl Markers {
    pub fn new(spellings: impl IntoIterator<Item = String>) -> Self {
        let spellings: Vec<_> =
            spellings.into_iter().filter(|spelling| !spelling.trim().is_empty()).collect();
        let mut starts_one = [false; 256];
        for spelling in &spellings {
            starts_one[usize::from(spelling.as_bytes()[0])] = true;
        }
        Self { spellings, starts_one }
    }

    /// Where the first whole marker starts.
    pub fn find(&self, text: &str) -> Option<usize> {
        self.search(text, |rest, spelling| rest.starts_with(spelling))
    }

    /// Where an ending starts that more text could turn into a marker.
    pub fn find_unfinished(&self, text: &str) -> Option<usize> {
        self.search(text, |rest, spelling| spelling.starts_with(rest))
    }

    /// `text` with a space for the first character of every marker, so that it can only be
    /// tokenized as text. llama.cpp matches user-defined tokens even when told to parse none.
    pub fn defuse(&self, text: &str) -> String {
        let mut text = text.to_owned();
        let mut from = 0;
        while let Some(found) = self.find(&text[from..]) {
            // Every marker has a visible character, so the text runs out of markers or of those.
            let Some((offset, first)) =
                text[from + found..].char_indices().find(|(_, c)| !c.is_whitespace())
            else {
                break;
            };
            let start = from + found + offset;
            text.replace_range(start..start + first.len_utf8(), " ");
            // The new space could complete a marker that has one, and that began earlier.
            from = text.floor_char_boundary(start.saturating_sub(self.longest()));
        }
        text
    }

    fn longest(&self) -> usize {
        self.spellings.iter().map(String::len).max().unwrap_or(0)
    }

    fn search(&self, text: &str, matches: impl Fn(&str, &str) -> bool) -> Option<usize> {
        // A marker's first byte starts a character, so these are all character boundaries.
        (0..text.len())
            .filter(|&start| self.starts_one[usize::from(text.as_bytes()[start])])
            .find(|&start| self.spellings.iter().any(|spelling| matches(&text[start..], spelling)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn defusing_leaves_no_marker_and_touches_nothing_else() {
        let markers = Markers::new(["<|end|>", "<think>", "[A B]", "§", "\n\n"].map(String::from));
        assert_eq!(markers.defuse("is 2 < 3, café?\n\n<thin"), "is 2 < 3, café?\n\n<thin");
        assert_eq!(markers.defuse("a<|end|>b§"), "a |end|>b ");
        for text in ["<<think>think>", "<|e<|end|>nd|>", "[A§B]", "é<think><think>é"] {
            assert_eq!(markers.find(&markers.defuse(text)), None, "{text}");
        }
    }
}
