//! The `[words]` table: what the skills need to know about the user's own words.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::sound_alike;
use crate::template::fold;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct WordLists {
    /// These mark a correction or a second request, so not even "called …" takes them.
    pub never_in_names: Vec<String>,
    /// These mark a correction, a second request or a question, where they are not an item's first word.
    pub never_in_items: Vec<String>,
    /// These make "… is on my list" a question about the whole list.
    pub question_words: Vec<String>,
    /// After a bare "remember", these begin a question or a reminder.
    pub not_first_in_facts: Vec<String>,
    /// A reply that starts with one of these is a new request, not the answer to a question.
    pub openers: Vec<String>,
    /// These point at something, so they are neither a word to spell nor an item.
    pub pronouns: Vec<String>,
    /// A reminder that starts with one of these is not something to do. The first is the usual one.
    pub reminder_leads: Vec<String>,
    /// One or two words of the speaker's, and what they become when said back.
    pub second_person: BTreeMap<String, String>,
    /// Ignored when looking for an item or a fact.
    pub minor: Vec<String>,
    /// Endings that do not change which word is meant.
    pub endings: Vec<String>,
    /// Each group's names stand for one list. The first of all is the list that "my list" starts.
    pub usual_lists: Vec<Vec<String>>,
    /// Words between items. One that starts with a hyphen is the ending of the item before it.
    pub item_joiners: Vec<String>,
    /// Items of one word, by which a list with no commas is divided.
    pub goods: Vec<String>,
    /// Items that are never divided.
    pub compounds: Vec<String>,
    /// What a loose reading may skip.
    pub padding: Vec<String>,
    /// What not even the loosest reading may skip.
    pub weighty: Vec<String>,
    /// By abbreviation and hours from UTC, as in `CST-6`.
    pub zone_names: BTreeMap<String, String>,
}

pub(crate) fn is_among(word: &str, words: &[String]) -> bool {
    let word = word.to_lowercase().replace(['\'', '’'], "");
    words.contains(&word)
}

/// By its first word or its first two.
pub(crate) fn starts_with_any(text: &str, words: &[String]) -> bool {
    let ends = text.match_indices(' ').map(|(end, _)| end).chain([text.len()]);
    ends.take(2).any(|end| is_among(&text[..end], words))
}

impl WordLists {
    /// "my key" as "your key". `None` if `text` already has a "you", which would be confused.
    pub fn said_back(&self, text: &str) -> Option<String> {
        let lower = text.to_lowercase().replace('’', "'");
        let lower: Vec<_> = lower.split(' ').collect();
        if lower.iter().any(|word| self.second_person.values().any(|you| you == word)) {
            return None;
        }
        let written: Vec<_> = text.split(' ').collect();
        let mut said = Vec::new();
        let mut at = 0;
        while at < written.len() {
            let pair = lower.get(at..at + 2).and_then(|two| self.second_person.get(&two.join(" ")));
            if let Some(pair) = pair {
                said.push(pair.as_str());
                at += 2;
            } else {
                said.push(self.second_person.get(lower[at]).map_or(written[at], String::as_str));
                at += 1;
            }
        }
        Some(said.join(" "))
    }

    /// The same, or else `text` as it is.
    pub fn echo(&self, text: &str) -> String {
        self.said_back(text).unwrap_or_else(|| text.into())
    }

    /// Whether `text` has every word of `sought` that matters, and there is one.
    pub fn mentions(&self, text: &str, sought: &str) -> bool {
        let mut sought = sought.split(' ').filter(|word| !is_among(word, &self.minor)).peekable();
        sought.peek().is_some()
            && sought.all(|word| text.split([' ', '-']).any(|own| self.same_word(own, word)))
    }

    fn same_word(&self, a: &str, b: &str) -> bool {
        let stems = |word: &str| {
            let word: String = fold(word).into_iter().collect();
            let cut = self.endings.iter().filter_map(|ending| word.strip_suffix(ending.as_str()));
            let mut stems: Vec<_> = cut.filter(|stem| stem.len() > 2).map(String::from).collect();
            stems.push(word);
            stems
        };
        let others = stems(b);
        // Short words that sound alike are different words: "beer" and "beef".
        stems(a).iter().any(|stem| others.contains(stem))
            || a.chars().count() > 6 && sound_alike(a, b)
    }

    /// The items of "milk, eggs and bread".
    pub fn items(&self, series: &str) -> Vec<String> {
        let words: Vec<_> = series.split(' ').collect();
        let unpunctuated =
            !series.contains(',') && words.iter().any(|word| is_among(word, &self.item_joiners));
        let mut items = vec![Vec::<&str>::new()];
        let mut at = 0;
        while at < words.len() {
            let length = self.compound_at(&words[at..]);
            let piece = &words[at..at + length];
            at += length;
            let last = piece[length - 1];
            let stem = self.before_joiner(last).filter(|_| at < words.len());
            let bare = stem.unwrap_or(last).trim_end_matches(',');
            let is_joiner = length == 1 && is_among(bare, &self.item_joiners);
            let is_good = |word: &str| is_among(word, &self.goods);
            let open = items.last().map_or(&[][..], Vec::as_slice);
            let after_good = open.last().is_some_and(|word| is_good(word))
                || !open.is_empty() && is_among(&open.join(" "), &self.compounds);
            if is_joiner || unpunctuated && after_good && (length > 1 || is_good(bare)) {
                items.push(Vec::new());
            }
            if let Some(open) = items.last_mut().filter(|_| !is_joiner && !bare.is_empty()) {
                open.extend(&piece[..length - 1]);
                open.push(bare);
            }
            if bare != last {
                items.push(Vec::new());
            }
        }
        items.iter().filter(|item| !item.is_empty()).map(|item| item.join(" ")).collect()
    }

    /// `word` without an ending that joins it to the next item.
    fn before_joiner<'a>(&self, word: &'a str) -> Option<&'a str> {
        if is_among(word, &self.goods) {
            return None;
        }
        let endings = self.item_joiners.iter().filter_map(|joiner| joiner.strip_prefix('-'));
        let stems = endings.filter_map(|ending| word.strip_suffix(ending));
        stems.min_by_key(|stem| !is_among(stem, &self.goods))
    }

    /// How many of the first `words` belong together.
    fn compound_at(&self, words: &[&str]) -> usize {
        let is_compound = |&length: &usize| {
            is_among(words[..length].join(" ").trim_end_matches(','), &self.compounds)
        };
        (2..=words.len().min(4)).rev().find(is_compound).unwrap_or(1)
    }
}
