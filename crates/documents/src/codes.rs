//! Codes such as "E07" or "A4", which the reader takes for one another.

/// A later code is a detail, as in "Toilets are opposite gate B10".
const SUBJECT_WORDS: usize = 3;

/// A letter in upper case, and a number.
pub(crate) type Code = (char, u32);

/// Each once. "B1-20" is a range, and no code.
pub(crate) fn in_text(text: &str) -> Vec<Code> {
    let code = |word: &str| {
        let mut characters = word.trim_matches(|c: char| !c.is_ascii_alphanumeric()).chars();
        let letter = characters.next().filter(char::is_ascii_alphabetic)?;
        let number = characters.as_str().trim_start_matches('-').parse().ok()?;
        Some((letter.to_ascii_uppercase(), number))
    };
    let mut codes: Vec<_> = text.split_whitespace().filter_map(code).collect();
    codes.sort_unstable();
    codes.dedup();
    codes
}

/// Whether a passage is about one code, which was not asked for. Two may be the ends of a range.
pub(crate) fn differ(asked: &[Code], heading: &str, text: &str) -> bool {
    if asked.is_empty() {
        return false;
    }
    let [only] = in_text(&format!("{heading} {text}"))[..] else { return false };
    let mut subject = text.split_whitespace().take(SUBJECT_WORDS).chain([heading]);
    !asked.contains(&only) && subject.any(|part| in_text(part).contains(&only))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_is_the_same_however_it_is_written() {
        for text in ["What is e7?", "Error E07: no water.", "(E-7)", "E07이 떠요"] {
            assert_eq!(in_text(text), [('E', 7)], "{text}");
        }
        assert_eq!(in_text("COVID-19, a 5p coin, gates B1-20 and MP3"), []);
    }

    #[test]
    fn only_a_text_about_one_other_code_differs() {
        let asked = in_text("Where is gate B12?");
        assert!(differ(&asked, "", "Gate C12 is upstairs."));
        assert!(differ(&asked, "Where is gate C12?", "Upstairs."));
        for text in [
            "Gate B12 is shut.",
            "Gates B1 to B20 are upstairs.",
            "Gates are upstairs.",
            "Toilets are opposite gate B10.",
        ] {
            assert!(!differ(&asked, "", text), "{text}");
        }
    }
}
