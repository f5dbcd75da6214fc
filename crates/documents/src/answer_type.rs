//! The kind of fact that an English question asks for. A passage on the right subject that has no
//! fact of that kind does not answer it.

use crate::words::{Kind, Word, has, words};

const MONEY: &str = "dollar dollars cent cents pound pounds pence euro euros won yen rupees francs free charge \
                     complimentary included price percent cost costs";
const CALENDAR: &str = "monday tuesday wednesday thursday friday saturday sunday weekday weekend january \
                        february march april june july august september october november december";
const TIMES: &str = "may spring summer autumn winter morning afternoon evening night noon midnight daily weekly \
                     monthly hourly time clock dawn dusk sunrise sunset always after before until";
const SPANS: &str = "second minute hour day week month year";
const LENGTHS: &str = "meter metre centimeter centimetre kilometer kilometre foot feet inch inches yard mile \
                       storey stories block";
const COUNTS: &str = "dozen unlimited twice once";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AnswerType {
    Price,
    Time,
    /// "On Monday?" wants the days on which something holds.
    Days,
    Length,
    LengthOrSpan,
    Amount,
    Name,
}

impl AnswerType {
    pub fn by(words: &[Word]) -> Option<Self> {
        let texts: Vec<_> = words.iter().map(|word| &word.text[..]).collect();
        let question = &texts[..];
        let pair =
            |first, seconds| question.windows(2).any(|w| has(first, w[0]) && has(seconds, w[1]));
        let any = |list| question.iter().any(|word| has(list, word));
        let is_bare =
            |w: &[&str]| w[..2] == ["how", "much"] && has("is are does do for to will", w[2]);
        if question.windows(3).any(is_bare) || (any("how what whats") && any("cost price fee fare"))
        {
            Some(Self::Price)
        } else if matches!(question, ["when" | "whens", ..])
            || pair("what which", "time day")
            || pair("how", "late early often")
        {
            Some(Self::Time)
        } else if pair("how", "tall high deep wide") {
            Some(Self::Length)
        } else if pair("how", "long far") {
            Some(Self::LengthOrSpan)
        } else if pair("how", "many much big large old fast heavy") {
            Some(Self::Amount)
        } else if matches!(question, ["whos", ..] | [.., "called" | "named"])
            || matches!(question, ["who", verb, ..] if !has("can could do should may will", verb))
        {
            Some(Self::Name)
        } else {
            words.iter().any(is_calendar).then_some(Self::Days)
        }
    }

    pub fn is_in(self, text: &str) -> bool {
        let words = words(text);
        let any = |list| {
            words
                .iter()
                .any(|word| has(list, &word.text) || has(list, word.text.trim_end_matches('s')))
        };
        match self {
            Self::Price => any(MONEY) || text.contains(['$', '£', '€', '₩', '¥']),
            Self::Time => [CALENDAR, TIMES, SPANS].into_iter().any(any) || has_clock_or_year(text),
            Self::Days => any(CALENDAR) || any("may daily every always week year"),
            Self::Length => any(LENGTHS),
            Self::LengthOrSpan => any(LENGTHS) || any(SPANS) || has_clock_or_year(text),
            Self::Amount => {
                any(COUNTS) || any(SPANS) || words.iter().any(|word| word.kind == Kind::Number)
            }
            Self::Name => riposte_text::sentences(text).iter().any(|sentence| {
                sentence.split(' ').skip(1).any(|word| word.starts_with(char::is_uppercase))
            }),
        }
    }
}

/// A day of the week or a month.
pub(crate) fn is_calendar(word: &Word) -> bool {
    has(CALENDAR, word.text.trim_end_matches('s'))
}

/// "9:30", "1911", "5 pm", "5 p.m." or "9 to 5".
fn has_clock_or_year(text: &str) -> bool {
    let text = text.to_lowercase();
    text.match_indices(|c: char| c.is_ascii_digit()).any(|(at, _)| {
        let after = text[at + 1..].trim_start();
        after.bytes().take_while(u8::is_ascii_digit).count() >= 3
            || [":", "am", "pm", "a.m", "p.m", "to ", "-", "–"]
                .iter()
                .any(|mark| after.starts_with(mark))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_passage_needs_the_kind_of_fact_that_is_asked_for() {
        for (question, with, without) in [
            ("how much is lunch", "Lunch is £7.", "Lunch is at 12."),
            ("when is lunch", "Lunch is at 1 pm.", "Lunch is $7."),
            ("how deep is the pool", "It is 2 metres deep.", "It has 8 lanes."),
            ("is it open on Mondays", "It opens daily.", "Come back later that day."),
            ("who is the cook", "Ask for Cook Number One.", "The cook is new. He is tall."),
        ] {
            let wanted = AnswerType::by(&words(question)).unwrap();
            assert!(wanted.is_in(with) && !wanted.is_in(without), "{question}");
        }
        assert_eq!(AnswerType::by(&words("is there lunch")), None);
    }
}
