//! A day, an age or a code in a question, which picks among passages that are otherwise alike.

use jiff::civil::Date;

use crate::codes::{self, Code};
use crate::corpus::Corpus;
use crate::passage::Passage;
use crate::question::Question;
use crate::search::{MAX_QUOTE_BYTES, Ranking, accepted, prefer};
use crate::words::{Kind, Word, has, tokens, words};
use crate::{ages, weekdays};

const MONEY: &str = "dollar dollars cent cents pound pounds pence euro euros won yen rupees francs free charge price";
const PRICING: &str = "cost costs price prices pay fee charge";
/// More rows of one event take too long to say.
const MAX_SESSIONS: usize = 5;

#[derive(Debug, Default)]
pub(crate) struct Conditions {
    /// From Monday.
    days: [bool; 7],
    age: Option<u8>,
    codes: Vec<Code>,
    /// The question as a document would put it, with "on Friday" for "today" or "child" for an
    /// age. `None` if it has neither.
    pub resolved: Option<String>,
}

impl Conditions {
    pub fn of(question: &str, today: impl Fn() -> Date) -> Self {
        let (age, mut resolved) = ages::asked(question).unzip();
        let mut days = weekdays::covered(question);
        if !days.contains(&true)
            && let Some((ahead, text)) = relative_day(resolved.as_deref().unwrap_or(question))
        {
            let found = (today().weekday().to_monday_zero_offset() as usize + ahead) % 7;
            resolved = Some(format!("{text} on {}?", weekdays::NAMES[found]));
            days[found] = true;
        }
        Self { days, age, codes: codes::in_text(question), resolved }
    }

    /// Whether `passage` is for another code, or for other days only, as opening hours may be.
    pub fn exclude(&self, passage: &Passage) -> bool {
        let is_daily = !passage.is_faq && weekdays::opens(&passage.text);
        let is_other_day = self.names_a_day() && is_daily && !self.has_day(passage);
        is_other_day || codes::differ(&self.codes, &passage.label(), &passage.text)
    }

    pub fn names_a_day(&self) -> bool {
        self.days.contains(&true)
    }

    pub fn names_an_age(&self) -> bool {
        self.age.is_some()
    }

    pub fn has_day(&self, passage: &Passage) -> bool {
        weekdays::covered(&passage.text)
            .into_iter()
            .zip(self.days)
            .any(|(is_covered, is_asked)| is_covered && is_asked)
    }

    /// Whether a finding for [`Self::resolved`] shows that the change mattered.
    pub fn bear_on(&self, passage: &Passage) -> bool {
        self.age.is_some() || self.has_day(passage)
    }

    /// The price for the age, or the rows of an event. Otherwise it narrows `ranking` to the day and the age.
    pub fn pick<'a>(
        &self,
        question: &Question,
        ranking: &mut Ranking<'a>,
        corpus: &'a Corpus,
    ) -> Option<Vec<&'a Passage>> {
        if accepted(ranking).is_some_and(|best| self.has_day(best)) {
            ranking.retain(|(_, it)| self.has_day(it) || !weekdays::are_in(&it.text));
        }
        let best = accepted(ranking)?;
        let Some(age) = self.age else {
            // "The 6 pm yoga" is one row.
            let has_number = question.words.iter().any(|word| word.kind == Kind::Number);
            return if has_number { None } else { self.sessions(best, corpus) };
        };
        let has_age = |it: &Passage| ages::ranges(&it.text).iter().any(|it| it.contains(&age));
        if is_price(best) {
            // A price list's rows are all about as like a question, so any of them stands for it.
            let is_row = |it: &Passage| !it.is_faq && is_price(it);
            let scores = corpus.keyword_scores(question.terms());
            let mut lists = ranking.iter().map(|(_, passage)| *passage).filter(|it| is_row(it));
            let price = lists.find_map(|list| {
                let rows = scores.iter().zip(&corpus.passages).filter(|(_, it)| it.is_beside(list));
                let fitting = rows.filter(|(_, it)| is_price(it) && has_age(it));
                let (_, row) = fitting.max_by(|a, b| a.0.total_cmp(b.0))?;
                (row.is_beside(best) || !asks_for(question, best, row, corpus)).then_some(row)
            });
            if let Some(price) = price {
                return Some(vec![price]);
            }
            ranking
                .retain(|(_, it)| !is_row(it) || has_age(it) || ages::ranges(&it.text).is_empty());
        }
        prefer(ranking, has_age);
        None
    }

    /// Where a timetable has several rows for what `best` is about: the day's, or else all.
    fn sessions<'a>(&self, best: &Passage, corpus: &'a Corpus) -> Option<Vec<&'a Passage>> {
        let event = |it: &Passage| {
            let (event, when) = it.text.split_once(" is on ")?;
            (!it.is_faq && weekdays::opens(when)).then(|| event.to_owned())
        };
        let own = Some(event(best)?);
        let rows = corpus.passages.iter().filter(|it| it.is_beside(best) && event(it) == own);
        let mut rows = Vec::from_iter(rows);
        if rows.iter().any(|it| self.has_day(it)) {
            rows.retain(|it| self.has_day(it));
        }
        let bytes: usize = rows.iter().map(|it| it.text.len()).sum();
        (rows.len() <= MAX_SESSIONS && bytes <= MAX_QUOTE_BYTES).then_some(rows)
    }
}

/// Whether `question` names something that `passage` has and `row`'s list lacks, as "lessons" may be.
fn asks_for(question: &Question, passage: &Passage, row: &Passage, corpus: &Corpus) -> bool {
    let list = corpus.passages.iter().filter(|it| it.is_beside(row));
    let list: Vec<_> = list.flat_map(|it| words(&it.in_context())).collect();
    let passage = words(&passage.in_context());
    let is_in = |text: &[Word], word: &Word| text.iter().any(|it| it.stem == word.stem);
    let mut things =
        question.keys().filter(|it| !has(PRICING, &it.text) && !ages::is_person(&it.text));
    things.any(|word| is_in(&passage, word) && !is_in(&list, word))
}

fn is_price(passage: &Passage) -> bool {
    passage.text.contains(['$', '£', '€', '₩', '¥'])
        || tokens(&passage.text).iter().any(|word| has(MONEY, word))
}

/// Whether `text` has a day of the week, or a word such as "tomorrow".
pub(crate) fn names_a_day(text: &str) -> bool {
    weekdays::are_in(text) || relative_day(text).is_some()
}

/// How many days ahead the question is about, and its other words.
fn relative_day(question: &str) -> Option<(usize, String)> {
    let words = tokens(question);
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    (0..words.len()).find_map(|at| {
        let (ahead, length) = match words[at..] {
            ["the", "day", "after", "tomorrow", ..] => (2, 4),
            ["tomorrow" | "tomorrows", ..] => (1, 1),
            ["right", "now", ..] => (0, 2),
            ["this", part, ..] if has("morning afternoon evening", part) => (0, 2),
            ["today" | "todays" | "tonight", ..] => (0, 1),
            // At the start, it is only a way to begin.
            ["now", ..] if at > 0 => (0, 1),
            _ => return None,
        };
        Some((ahead, [&words[..at], &words[at + length..]].concat().join(" ")))
    })
}
