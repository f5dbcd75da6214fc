//! Whether a question that no passage answers is about the place. A language model would invent the
//! answer to one that is, so this errs toward yes.

use crate::corpus::Corpus;
use crate::question::Question;
use crate::words::{Word, has, tokens};

/// A question that is this like a passage is on its subject.
const NEAR: f32 = 0.6;
/// Words that point at where the speaker is.
const HERE: &str = "here nearby nearest closest onsite allowed permitted";
/// Here, where, how much, is there, may I.
const KOREAN_HERE: [&str; 9] =
    ["여기", "이곳", "어디", "얼마", "몇 시", "있나요", "있어요", "되나요", "돼요"];
const ASKING: &str =
    "who whos what whats which where wheres when whens how is are do does can could may will";

/// "Which bus goes here?" for "Which bus goes to the museum?" A passage seldom names its own place,
/// so the reader takes that for somewhere else.
pub(crate) fn as_here(question: &str, corpus: &Corpus) -> Option<String> {
    let words = tokens(question);
    let [rest @ .., preposition, article, venue] = &words[..] else { return None };
    let is_here = has("to at in for inside", preposition)
        && has("the this your", article)
        && corpus.is_the_venue(venue);
    is_here.then(|| format!("{} here?", rest.join(" ")))
}

/// `likeness` is that of the nearest passage.
pub(crate) fn is_asked(question: &Question, likeness: f32, corpus: &Corpus) -> bool {
    let words = &question.words;
    if !words.iter().any(Word::is_searched) {
        return false;
    }
    if likeness >= NEAR || question.keys().any(|word| corpus.names_the_place(word)) {
        return true;
    }
    if !question.is_english {
        return KOREAN_HERE.iter().any(|word| question.text.contains(word))
            || question.keys().any(|word| corpus.has(word));
    }
    let pair = |first: &str, second: &str| {
        words.windows(2).any(|two| has(first, &two[0].text) && has(second, &two[1].text))
    };
    let any = |list: &str| words.iter().any(|word| has(list, &word.text));
    let asks_for_talk = pair("you", "tell explain write think like say give help know feel mean")
        && !any("if whether where when about");
    let is_deictic = any(HERE)
        || pair("is are", "there")
        || pair("can could may must", "i we my")
        || pair("do", "i we") && (!any("how") || pair("get", "to") || any("the my"))
        || pair("do does can could will have", "you") && !asks_for_talk
        || pair("this", "place building")
        || any("your") && !any("name favourite favorite");
    if is_deictic {
        return true;
    }
    // "Who is the manager?" means this place's, and "Who is the king of Spain?" does not.
    let is_superlative = |word: &Word| word.text.len() > 5 && word.text.ends_with("est");
    let is_anchored = question.has_strange_name(corpus) && !any("room hall club")
        || any("of why was were did world")
        || words.iter().any(is_superlative);
    let is_local = any("the where wheres when whens cost price fee fees")
        || pair("how", "much") && pair("much", "is are for to")
        || pair("what", "time");
    any(ASKING) && is_local && !is_anchored
}
