//! Joins the transcripts of speech on either side of a pause.
//!
//! Whisper closes whatever it hears with a full stop and opens it with a capital, so at such a seam
//! neither shows that a sentence ended.

use crate::lexicon::Words;
use crate::words;

/// English words that cannot end a sentence.
const DANGLING: Words = Words("a an the my your our their its some and or but because than");
/// These tie what follows to what came before. What they lead to may be a name.
const LINKS: Words = Words(
    "and or but nor plus because than with without to of for from at in on into by about until",
);
/// These may follow a link, and are no name.
const DETERMINERS: Words = Words("a an the my your our their some this that these those");

/// `later` after `earlier`, as one sentence if their words show that it is one.
pub fn join_at_pause(earlier: &str, later: &str) -> String {
    join(earlier.trim(), later.trim(), false)
}

/// `later` after `earlier`, whose speaker had not finished. Only two questions stay apart.
pub fn join_as_sentence(earlier: &str, later: &str) -> String {
    join(earlier.trim(), later.trim(), true)
}

/// `transcript` without the ellipses that Whisper writes for a pause inside a sentence.
pub fn join_at_ellipses(transcript: &str) -> String {
    let mut whole = String::new();
    let mut rest = transcript;
    while !rest.is_empty() {
        let ends =
            ["... ", "… "].into_iter().filter_map(|mark| Some(rest.find(mark)? + mark.len()));
        let part;
        (part, rest) = rest.split_at(ends.min().unwrap_or(rest.len()));
        let is_resumed = part.starts_with(['.', '…']);
        // The pause in "ten... no, five" marks a correction.
        let is_open = words(&whole).pop().is_some_and(|it| DANGLING.has(&it) || LINKS.has(&it));
        whole = if is_resumed || is_open {
            join(&whole, part.trim(), is_resumed)
        } else {
            format!("{whole} {part}").trim().to_owned()
        };
    }
    whole
}

fn join(earlier: &str, later: &str, is_one_sentence: bool) -> String {
    let apart = || format!("{earlier} {later}").trim().to_owned();
    let (open, rest) = (without_closing_mark(earlier), later.trim_start_matches(['.', '…', ' ']));
    let (Some(last), Some(first)) = (words(open).pop(), words(rest).into_iter().next()) else {
        return apart();
    };
    let is_asked = earlier.ends_with('?');
    // "Plan A" ends a sentence, and so does "what is it for?" or "turn it on".
    let dangles = DANGLING.has(&last) && !open.ends_with('A');
    let may_lead = LINKS.has(&last) && !is_asked;
    let trails_off = may_lead && (earlier.ends_with("...") || earlier.ends_with('…'));
    let goes_on =
        dangles || trails_off || rest.starts_with(char::is_lowercase) || LINKS.has(&first);
    let are_two_questions = is_asked && rest.ends_with('?') && !dangles && words(rest).len() > 3;
    if are_two_questions || !(goes_on || is_one_sentence) || !open.ends_with(is_open_end) {
        return apart();
    }

    let may_be_name = may_lead && !dangles && !DETERMINERS.has(&first) && !LINKS.has(&first);
    let mut rest = if may_be_name { rest.to_owned() } else { uncapitalised(rest) };
    if is_asked && without_closing_mark(&rest).len() < rest.len() {
        rest = format!("{}?", without_closing_mark(&rest));
    }
    let is_closed = open.len() < earlier.len();
    let always_leads = may_lead && !matches!(last.as_str(), "on" | "in");
    let comma = if is_closed && !goes_on && !always_leads { "," } else { "" };
    format!("{open}{comma} {rest}")
}

/// Whether a sentence can go on after this character, as it cannot after a quotation or "。".
fn is_open_end(last: char) -> bool {
    last.is_alphanumeric() || matches!(last, ',' | '.' | '%')
}

fn without_closing_mark(text: &str) -> &str {
    let open = text.trim_end_matches(['.', '?', '!', '…']);
    // The dot of "p.m." is part of the word.
    let is_abbreviation = open.rsplit_once('.').is_some_and(|(_, tail)| {
        tail.len() == 1
            && tail.starts_with(char::is_alphabetic)
            && text[open.len()..].starts_with('.')
    });
    &text[..open.len() + usize::from(is_abbreviation)]
}

/// "I", a spelled letter and a word with other capitals keep theirs.
fn uncapitalised(text: &str) -> String {
    let mut tokens = text.split(' ');
    let word = tokens.next().unwrap_or_default();
    let is_article =
        word == "A" && tokens.next().is_some_and(|next| !next.starts_with(char::is_uppercase));
    let mut letters = word.chars();
    let Some(initial) = letters.next() else { return String::new() };
    let is_plain =
        letters.as_str().starts_with(char::is_lowercase) && !letters.any(char::is_uppercase);
    if !is_plain && !is_article {
        return text.to_owned();
    }
    initial.to_lowercase().chain(text[initial.len_utf8()..].chars()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ellipses_inside_a_sentence_are_dropped() {
        for (heard, whole) in [
            ("Turn on the... ...office fan.", "Turn on the office fan."),
            ("What is the capital of… France?", "What is the capital of France?"),
            ("Set a timer for... five minutes and...", "Set a timer for five minutes and..."),
            ("Ten... no, five minutes.", "Ten... no, five minutes."),
            ("Hmm... What time is it?", "Hmm... What time is it?"),
            ("...and butter.", "...and butter."),
        ] {
            assert_eq!(join_at_ellipses(heard), whole);
        }
    }

    /// Each case is the earlier words, the later ones and the whole, between bars.
    fn check(join: fn(&str, &str) -> String, cases: &[&str]) {
        for case in cases {
            let parts: Vec<&str> = case.split('|').collect();
            assert_eq!(join(parts[0], parts[1]), parts[2]);
        }
    }

    #[test]
    fn words_that_plainly_go_on_make_one_sentence() {
        let cases = [
            "I'd like a mocha.|with sugar.|I'd like a mocha with sugar.",
            "I'd like a mocha...|...And some milk.|I'd like a mocha and some milk.",
            "Can I get a latte?|With soy milk.|Can I get a latte with soy milk?",
            "What is the capital of...|France?|What is the capital of France?",
            "Give me a.|Double espresso.|Give me a double espresso.",
            "Wake me at 7 a.m.|On Friday.|Wake me at 7 a.m. on Friday.",
            "Allume la lumière.|du salon.|Allume la lumière du salon.",
            "salt and|pepper|salt and pepper",
            "|Hello.|Hello.",
            "Hello.||Hello.",
        ];
        check(join_at_pause, &cases);
        check(join_as_sentence, &cases);
    }

    #[test]
    fn sentences_stay_apart_at_an_ordinary_pause() {
        let cases = [
            "It is cold.|Close the window.|It is cold. Close the window.",
            "Use plan A.|Tell Sam.|Use plan A. Tell Sam.",
            "Turn it on.|Thanks.|Turn it on. Thanks.",
        ];
        check(join_at_pause, &cases);
    }

    #[test]
    fn a_turn_that_was_cut_off_is_one_sentence_and_keeps_the_capitals_that_mean_something() {
        let cases = [
            "A medium roast.|Triple shot latte.|A medium roast, triple shot latte.",
            "Book a flight to.|Lisbon.|Book a flight to Lisbon.",
            "Book a table for.|A group.|Book a table for a group.",
            "The code is 4.|B 7.|The code is 4, B 7.",
            "Switch it off.|TV too.|Switch it off, TV too.",
            "Never mind.|I'll do it.|Never mind, I'll do it.",
            "불 꺼 줘.|거실도.|불 꺼 줘, 거실도.",
            "开灯。|客厅的。|开灯。 客厅的。",
            "Who is he?|And where does he live?|Who is he? And where does he live?",
        ];
        check(join_as_sentence, &cases);
    }
}
