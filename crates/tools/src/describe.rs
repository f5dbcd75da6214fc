//! A call in the words of its tool's description: "Lock or unlock a door" becomes "Lock the front door".

use riposte_skills::{Cue, FixedSentence, Languages};

use crate::call::CheckedCall;
use crate::catalogue::purpose;
use crate::pattern::speakable;

/// The values that find no place in the description are listed after it.
pub(crate) fn describe(call: &CheckedCall, languages: &Languages, language: &str) -> String {
    let (mut sentence, mut others) = (purpose(&call.tool.spec), Vec::new());
    for name in call.arguments.keys() {
        let (parameter, value) = (speakable(name), call.spoken(name).unwrap_or_default());
        let choices = call.tool.choices(name);
        let choices: Vec<_> = choices.iter().filter_map(|(_, all)| all.first().cloned()).collect();
        let reversed: Vec<_> = choices.iter().rev().cloned().collect();
        let lowered = sentence.to_ascii_lowercase();
        let find = |listed: String| lowered.find(&listed).map(|at| at..at + listed.len());
        let listed = [&choices, &reversed].into_iter().filter(|all| all.len() > 1);
        let words = languages.words(&sentence, language);
        let noun = words.cues(Cue::Article).find(|article| {
            let is_named = article.end < words.len() && words.folded(article.end) == parameter;
            is_named && !choices.is_empty()
        });
        let noun = noun.map(|it| words.byte(it.start)..words.byte(it.end) + parameter.len());

        if let Some(span) = listed.filter_map(|all| find(languages.one_of(all, language))).next() {
            sentence.replace_range(span, &value);
        } else if let Some(span) = noun.filter(|span| sentence.is_char_boundary(span.end)) {
            // Beside "bedroom", "kitchen" needs no "room" after it.
            let is_noun = choices.iter().any(|choice| choice.ends_with(&parameter));
            let thing = if is_noun { value } else { format!("{value} {parameter}") };
            sentence.replace_range(span, &languages.line(language, FixedSentence::Chosen(&thing)));
        } else {
            others.push(languages.line(language, FixedSentence::Value(&parameter, &value)));
        }
    }
    if others.is_empty() {
        return sentence;
    }
    languages
        .line(language, FixedSentence::WithValues(&sentence, &languages.all_of(&others, language)))
}
