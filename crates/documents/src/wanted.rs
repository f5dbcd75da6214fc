//! The kind of fact that an English question asks for. A passage on the right subject that has no
//! fact of that kind does not answer it.

use crate::words::{Kind, Word, has, words};

const MONEY: &str = "dollar dollars cent cents pound pounds pence euro euros won yen rupees francs free charge \
                     complimentary included price percent cost costs";
const TIMES: &str = "monday tuesday wednesday thursday friday saturday sunday weekday weekend january february \
                     march april june july august september october november december spring summer autumn \
                     winter morning afternoon evening night noon midnight daily weekly monthly hourly hour \
                     minute day week month year time clock dawn dusk sunrise sunset always after before until";
const SPANS: &str = "hour minute day week month year dozen unlimited twice once";
const MEASURES: &str = "many much long far tall high deep big old fast heavy wide large";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Wanted {
    Price,
    Time,
    Amount,
    Name,
}

impl Wanted {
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
        } else if pair("how", MEASURES) {
            Some(Self::Amount)
        } else if matches!(
            question,
            ["who", "is" | "was", ..] | ["whos", ..] | [.., "called" | "named"]
        ) {
            Some(Self::Name)
        } else {
            None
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
            Self::Time => any(TIMES) || has_clock_or_year(text),
            Self::Amount => any(SPANS) || words.iter().any(|word| word.kind == Kind::Number),
            Self::Name => riposte_text::sentences(text).iter().any(|sentence| {
                sentence.split(' ').skip(1).any(|word| word.starts_with(char::is_uppercase))
            }),
        }
    }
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
            ("how deep is the pool", "It is 2 m deep.", "The pool is heated."),
            ("who is the cook", "Ask for Cook Number One.", "The cook is new. He is tall."),
        ] {
            let wanted = Wanted::by(&words(question)).unwrap();
            assert!(wanted.is_in(with) && !wanted.is_in(without), "{question}");
        }
        assert_eq!(Wanted::by(&words("is there lunch")), None);
    }
}
