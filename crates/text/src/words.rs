//! What counts as a word and as a question, in any script.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::lexicon::{CLOSERS, is_invisible, is_unspaced};

/// Latin, full-width, Arabic, Greek and Ethiopic, then variants and ligatures.
const QUESTION_MARKS: &[char] =
    &['?', '？', '؟', '\u{37E}', '፧', '﹖', '︖', '‽', '⁇', '⁈', '⁉', '❓'];

/// Whether the last sentence of `text` is punctuated as a question.
pub fn is_question(text: &str) -> bool {
    // German closes a quotation with the marks that open one elsewhere.
    let text = text.trim_end_matches(|c: char| {
        c.is_whitespace() || is_invisible(c) || CLOSERS.contains(&c) || "“‘«‹›!！".contains(c)
    });
    if text.ends_with(QUESTION_MARKS) {
        return true;
    }
    // Greek is typed with a semicolon for its question mark.
    if let Some(before) = text.strip_suffix(';') {
        let is_greek = |c: char| matches!(c, 'Ά'..='ώ' | '\u{1F00}'..='\u{1FFF}');
        // One letter by itself is more likely a symbol.
        return last_sentence(before).matches(is_greek).count() > 1;
    }
    // Armenian marks the word that is asked about, and Spanish opens the question with a mark.
    let sentence = last_sentence(text.trim_end_matches(['.', '։', ':', '…']));
    sentence.contains(['՞', '¿'])
}

fn last_sentence(text: &str) -> &str {
    let is_end = |c: char| QUESTION_MARKS.contains(&c) || ".!։:;\n".contains(c);
    text.rsplit(is_end).next().unwrap_or(text)
}

/// The words of `text` in lower case and composed form, without punctuation or apostrophes.
///
/// In a script that is written without spaces, each letter with its marks counts as a word.
pub fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    for c in text.to_lowercase().nfc() {
        // The joiners shape Persian and Indic letters, and the soft hyphen only breaks lines.
        if matches!(c, '\'' | '’' | '\u{AD}' | '\u{200C}' | '\u{200D}') || is_armenian_accent(c) {
            continue;
        }
        if is_combining_mark(c) {
            if !word.is_empty() {
                word.push(c);
            }
            continue;
        }
        let joins = c.is_alphanumeric() && !stands_alone(c) && !word.starts_with(stands_alone);
        if !joins && !word.is_empty() {
            words.push(std::mem::take(&mut word));
        }
        if c.is_alphanumeric() {
            word.push(c);
        }
    }
    if !word.is_empty() {
        words.push(word);
    }
    words
}

/// Han and kana, then Thai and Lao, Burmese, Khmer and half-width kana.
pub(crate) fn stands_alone(c: char) -> bool {
    is_unspaced(c)
        || matches!(c, '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}' | '\u{FF66}'..='\u{FF9F}')
}

/// Armenian writes its stress, exclamation and question marks inside the word.
fn is_armenian_accent(c: char) -> bool {
    matches!(c, '՛' | '՜' | '՞')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn questions_are_known_in_every_script() {
        for question in [
            "Ready?",
            "It is late. Ready?! ",
            "She asked, \"Ready?\"",
            "„Fertig?“",
            "« Prêt ? »",
            "「何時ですか？」",
            "كم الساعة؟\u{200F}",
            "Τι ώρα είναι;",
            "Τι ώρα είναι\u{37E}",
            "Έχεις iPhone;",
            "Ժամը քանի՞սն է։",
            "¿Qué hora es?",
            "Hola. ¿Qué hora es",
        ] {
            assert!(is_question(question), "{question}");
        }
        for statement in [
            "",
            "Ready? Then go.",
            "Stop!",
            "First this;",
            "Let it be 2π;",
            "Ժամը քանի՞սն է։ Ուշ է։",
            "¿Qué hora es? Las tres.",
        ] {
            assert!(!is_question(statement), "{statement}");
        }
    }

    #[test]
    fn words_are_found_in_every_script() {
        for (text, expected) in [
            ("Don’t stop—it's 5 o'clock!", "dont stop its 5 oclock"),
            ("Cafe\u{301} CAFÉ", "café café"),
            ("ΟΔΟΣ;", "οδος"),
            ("क्या समय है।", "क्या समय है"),
            ("كَمْ السَّاعَة؟", &"كَمْ السَّاعَة".nfc().to_string()),
            ("می\u{200C}روم", "میروم"),
            ("քանի՞սն է։", "քանիսն է"),
            ("몇 시예요?", "몇 시예요"),
            ("今3時、OKです・", "今 3 時 ok で す"),
            ("กี่โมง", "กี่ โ ม ง"),
            ("❤\u{FE0F} …", ""),
        ] {
            assert_eq!(words(text).join(" "), expected);
        }
    }
}
