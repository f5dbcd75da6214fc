//! The words of a text that say what it is about.

use std::collections::BTreeSet;

use rust_stemmers::{Algorithm, Stemmer};

/// English words that any request or description may hold.
const COMMON: &str = "a about all also am an and any anything are as at back be been by can could
    current currently did do does don down for from get give given go going good has have hello her
    here hey his how i if in into is it its just know let like ll make me more much my name need new
    no not now of off ok okay on one or other our out please put re return returns right say set
    should so some something specific take tell than thank thanks that the their them then there
    these they this to today tool turn up us use user ve want was we were what when where which who
    why will with would yes you your";

/// Keywords, reduced so that "lights" meets "lighting", and "조명을" meets "조명".
pub fn keywords(text: &str) -> BTreeSet<String> {
    reduce(text, COMMON)
}

/// Every word, reduced likewise.
pub(crate) fn roots(text: &str) -> BTreeSet<String> {
    reduce(text, "")
}

fn reduce(text: &str, left_out: &str) -> BTreeSet<String> {
    let stemmer = Stemmer::create(Algorithm::English);
    let mut keywords = BTreeSet::new();
    for word in text.to_lowercase().split(|c: char| !c.is_alphabetic()) {
        let letters: Vec<char> = word.chars().collect();
        match letters[..] {
            [] => {}
            // A Korean word starts with its stem, and Chinese and Japanese have no spaces.
            ['가'..='힣', _, ..] => drop(keywords.insert(letters[..2].iter().collect())),
            ['\u{3040}'..='\u{9fff}', _, ..] => {
                keywords.extend(letters.windows(2).map(String::from_iter))
            }
            ['가'..='힣'] if left_out.is_empty() => drop(keywords.insert(word.into())),
            [_] => {}
            _ if left_out.split_ascii_whitespace().any(|common| common == word) => {}
            _ => drop(keywords.insert(stemmer.stem(word).into())),
        }
    }
    keywords
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_of_a_word_meet_and_common_words_vanish() {
        assert_eq!(keywords("What's the lighting, for my notes?"), keywords("LIGHTS note"));
        assert_eq!(keywords("조명을"), keywords("조명"));
        assert!(keywords("今日の天気は").contains("天気"));
        assert!(keywords("How are you today? 42").is_empty());
    }
}
