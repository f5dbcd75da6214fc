//! "And on Sundays?" and "How much is it?", which are searched for with the subject put back in.

use std::ops::Range;

use riposte_core::{EngineError, cosine};

use crate::conditions::names_a_day;
use crate::question::clipped;
use crate::search::Search;
use crate::words::{Kind, Word, has, may_be_english, tokens, words};
use crate::{Answer, Finding, ages, hours};

/// A longer question says what it is about.
const MAX_WORDS: usize = 12;
const OPENERS: &str = "and but so ok okay then also oh";
const OTHER_OPENERS: &str = "그럼 그러면 그리고 et und y";
const ASKING: &str = "who whos what whats which where wheres when whens why how is are was were do does did can \
                      could may will would should i im we";
const PREPOSITIONS: &str = "on at in for with without to from by during after before if";
const DETERMINERS: &str = "a an the my our your any some";
const PRONOUNS: &str = "it they them he she him";
const POSSESSIVES: &str = "its their his her";
/// The cosine from which two words are of a kind, as "adult" and "children" are.
const ALIKE: f32 = 0.45;

/// The last question that the documents were asked.
#[derive(Clone, Debug, PartialEq)]
pub struct Earlier {
    /// As in its [`Finding`].
    pub question: String,
    /// Its answer's first source.
    pub source: Option<String>,
}

/// A word as it was written.
#[derive(Clone)]
struct Written<'a> {
    text: &'a str,
    word: Word,
}

impl Written<'_> {
    fn is(&self, list: &str) -> bool {
        has(list, &self.word.text)
    }

    /// Whether it can be part of what a question is about.
    fn is_subject(&self) -> bool {
        (matches!(self.word.kind, Kind::Key | Kind::Number) || self.is("old olds"))
            && !names_a_day(self.text)
            && !hours::is_verb(&self.word)
    }
}

pub(crate) fn find(
    search: &Search,
    earlier: &Earlier,
    text: &str,
    vector: &[f32],
) -> Result<Finding, EngineError> {
    let alone = || search.find(text, vector);
    let (before, said) = (split(&earlier.question), split(clipped(text)));
    if said.len() > MAX_WORDS {
        return alone();
    }
    if !may_be_english(text) {
        return in_any_language(search, earlier, text, alone()?);
    }
    let opener = said.iter().take_while(|word| word.is(OPENERS)).count();
    let (rest, leans) = match &said[opener..] {
        [first, second, rest @ ..] if first.is("what how") && second.is("about") => (rest, true),
        [first, second, ..] if first.is("what") && second.is("if") => (&said[opener + 1..], true),
        rest => (rest, opener > 0),
    };
    let Some(first) = rest.first() else { return alone() };
    let is_condition = names_a_day(text) || ages::asked(text).is_some();
    let is_fragment = !first.is(ASKING)
        && rest.iter().any(|word| word.word.is_searched())
        && (leans || first.is(PREPOSITIONS) || is_condition && rest.len() <= 2);
    let whole = match is_fragment {
        true => Some(with_fragment(search, &before, rest)?),
        false => subject(search, &before).and_then(|subject| with_subject(rest, &subject)),
    };
    let Some(whole) = whole else { return alone() };
    let last_source = earlier.source.as_deref().filter(|_| is_fragment);
    let mut finding = find_whole(&Search { last_source, ..*search }, &whole)?;
    let own: Vec<_> = rest.iter().filter(|word| word.is_subject()).collect();
    // After "Where can I park my car?", it is parking whose price is wanted, and not the car's.
    if finding.answer.is_none()
        && !is_fragment
        && own.is_empty()
        && let Some(verb) =
            before.windows(2).position(|two| two[0].is("i we") && two[1].is_subject())
    {
        let doing = format!("{} to {}?", join(&[rest]), join(&[&before[verb + 1..]]));
        finding.answer = find_whole(search, &doing)?.answer;
    }
    if finding.answer.is_some() || own.is_empty() || is_fragment && first.is(PREPOSITIONS) {
        return Ok(finding);
    }
    // Its own words may be enough, unless they find the same fact about another subject.
    let keeps_subject = |answer: &Answer| {
        let heading = words(&answer.sources[0]);
        is_fragment
            || own.len() > 1
            || rest.iter().any(|word| word.is("for if"))
            || earlier.source.as_ref() == answer.sources.first()
            || heading.iter().any(|word| word.stem == own[0].word.stem)
    };
    let alone = alone()?;
    Ok(match &alone.answer {
        Some(answer) if keeps_subject(answer) => alone,
        _ => Finding { is_about_the_place: alone.is_about_the_place || own.len() < 2, ..finding },
    })
}

fn find_whole(search: &Search, whole: &str) -> Result<Finding, EngineError> {
    let finding = search.find(whole, &search.models.embedder.embed_query(whole)?)?;
    Ok(Finding { is_about_the_place: true, ..finding })
}

/// With no grammar to go by, both questions are searched for together.
fn in_any_language(
    search: &Search,
    earlier: &Earlier,
    text: &str,
    alone: Finding,
) -> Result<Finding, EngineError> {
    let leans = tokens(text).first().is_some_and(|first| has(OTHER_OPENERS, first));
    if alone.answer.is_some() || !leans {
        return Ok(alone);
    }
    let mut finding = find_whole(search, &format!("{} {text}", earlier.question))?;
    // The earlier question's own answer would fit both together.
    let keys: Vec<_> = words(text).into_iter().skip(1).filter(Word::is_key).collect();
    finding.answer.take_if(|answer| {
        let said = answer.text.to_lowercase();
        answer.is_faq || !keys.iter().all(|key| said.contains(&key.text))
    });
    Ok(Finding { question: earlier.question.clone(), ..finding })
}

fn split(text: &str) -> Vec<Written<'_>> {
    let parts = text.split_whitespace().map(|it| it.trim_matches(['?', '.', ',', '!', '"']));
    let written = |text| Some(Written { text, word: Word::english(tokens(text).first()?) });
    parts.filter_map(written).collect()
}

fn join(parts: &[&[Written]]) -> String {
    parts.iter().copied().flatten().map(|word| word.text).collect::<Vec<_>>().join(" ")
}

/// The noun phrases of a question, each with its determiner.
fn phrases(question: &[Written]) -> Vec<Range<usize>> {
    let mut phrases: Vec<Range<usize>> = Vec::new();
    for (at, word) in question.iter().enumerate() {
        let follows = |list| at > 0 && question[at - 1].is(list);
        let is_verb = follows("i we you to") && word.text.starts_with(char::is_lowercase);
        match phrases.last_mut() {
            _ if !word.is_subject() || is_verb || follows("how") => {}
            Some(phrase) if phrase.end == at => phrase.end += 1,
            _ => phrases.push(at - usize::from(follows(DETERMINERS))..at + 1),
        }
    }
    phrases
}

/// What a pronoun after `question` stands for.
fn subject(search: &Search, question: &[Written]) -> Option<String> {
    let phrases = phrases(question);
    let is_marked = |phrase: &&Range<usize>| {
        let first = &question[phrase.start];
        first.is(DETERMINERS) || first.text.starts_with(char::is_uppercase)
    };
    let Some(phrase) = phrases.iter().rfind(is_marked).or(phrases.last()) else {
        // "Where can I park?"
        return question.iter().rfind(|word| word.is_subject()).map(|verb| verb.text.into());
    };
    let mut phrase = &question[phrase.clone()];
    // "When is the octopus fed?" ends in a verb, and the documents say "the octopus is fed".
    let corpus = &search.index.corpus;
    if let [.., noun, last] = phrase
        && noun.is_subject()
        && last.text.starts_with(char::is_lowercase)
        && corpus.has(&noun.word)
        && !corpus.has_pair(&noun.word, &last.word)
    {
        phrase = &phrase[..phrase.len() - 1];
    }
    Some(join(&[phrase]))
}

/// `question` with `subject` for its pronoun. `None` if it has a subject of its own.
fn with_subject(question: &[Written], subject: &str) -> Option<String> {
    let is_pronoun = |at: &usize| {
        let word = &question[*at];
        let stands_alone = question.get(at + 1).is_none_or(|next| !next.is_subject());
        let is_last = at + 1 == question.len();
        word.is(PRONOUNS)
            || word.is(POSSESSIVES)
            || word.is("that those") && stands_alone && *at > 0 && !question[at - 1].is_subject()
            || word.is("there one") && is_last && question.len() > 2
    };
    let Some(at) = (0..question.len()).find(is_pronoun) else {
        // "How much?" and "What time?"
        let is_bare = question.len() <= 3
            && question[0].is("who what which where when how")
            && !question.iter().any(|it| it.is_subject() || it.is("you i") || names_a_day(it.text));
        return is_bare.then(|| format!("{} is {subject}?", join(&[question])));
    };
    let (before, after) = (&question[..at], &question[at + 1..]);
    // "If I lose my card, can I replace it?" and "How much does it cost to park?"
    let has_antecedent = before.windows(2).any(|two| two[0].is(DETERMINERS) && two[1].is_subject());
    let is_dummy =
        question[at].is("it") && after.windows(2).any(|two| two[0].is("to") && two[1].is_subject());
    if has_antecedent || is_dummy {
        return None;
    }
    let ending = if question[at].is(POSSESSIVES) && !after.is_empty() { "'s" } else { "" };
    let whole = format!("{} {subject}{ending} {}", join(&[before]), join(&[after]));
    Some(format!("{}?", whole.trim()))
}

/// `question` with `fragment` in place of the part that is of its kind, or else after it.
fn with_fragment(
    search: &Search,
    question: &[Written],
    fragment: &[Written],
) -> Result<String, EngineError> {
    let ending = |kept: &[Written], link: &str| {
        let link = if fragment[0].is(PREPOSITIONS) { "" } else { link };
        format!("{} {link}{}?", join(&[kept]), join(&[fragment]))
    };
    let keys: Vec<_> = fragment.iter().filter(|word| word.is_subject()).cloned().collect();
    if keys.is_empty() && names_a_day(&join(&[fragment])) {
        let mut kept: Vec<Written> = Vec::new();
        for word in question {
            if names_a_day(word.text) || word.is("now") {
                while kept.pop_if(|last| last.is("on at the this next right")).is_some() {}
            } else {
                kept.push(word.clone());
            }
        }
        let is_relative = fragment.iter().any(|word| word.is("today tomorrow tonight now"));
        return Ok(ending(&kept, if is_relative { "" } else { "on " }));
    }
    if keys.is_empty() {
        // "And the price?"
        let owner = subject(search, question).filter(|_| fragment[0].is(DETERMINERS));
        let whose = |owner| format!("What is {} of {owner}?", join(&[fragment]));
        return Ok(owner.map_or_else(|| ending(question, ""), whose));
    }
    let phrases = phrases(question);
    let has_preposition = fragment[0].is(PREPOSITIONS);
    let replacing = |part: Range<usize>| {
        format!("{}?", join(&[&question[..part.start], fragment, &question[part.end..]]))
    };
    let is_parallel = |phrase: &&Range<usize>| {
        phrase.start > 0 && question[phrase.start - 1].word == fragment[0].word
    };
    if let Some(phrase) = phrases.iter().rfind(is_parallel).filter(|_| has_preposition) {
        return Ok(replacing(phrase.start - 1..phrase.end));
    }
    let new = join(&[&keys]);
    let places = phrases.iter().flat_map(|phrase| phrase.clone().map(move |at| (at, phrase)));
    let places: Vec<_> = places.filter(|(at, _)| question[*at].is_subject()).collect();
    let texts = [&new[..]].into_iter().chain(places.iter().map(|(at, _)| question[*at].text));
    let vectors = search.models.embedder.embed_queries(&Vec::from_iter(texts))?;
    let scored = vectors[1..].iter().map(|vector| cosine(&vectors[0], vector)).zip(places);
    let nearest = scored.max_by(|a, b| a.0.total_cmp(&b.0));
    Ok(match nearest {
        None => ending(question, ""),
        Some((likeness, _)) if has_preposition && likeness < ALIKE => ending(question, ""),
        // "An adult ticket" and "for children".
        Some((_, (at, phrase)))
            if has_preposition
                || at + 1 < phrase.end
                    && keys.len() == 1
                    && question[phrase.end - 1].word.kind == Kind::Key
                    && question[at].text.starts_with(char::is_lowercase) =>
        {
            let gone = if at + 1 < phrase.end { at..at + 1 } else { phrase.clone() };
            ending(&[&question[..gone.start], &question[gone.end..]].concat(), "for ")
        }
        Some((_, (_, phrase))) => replacing(phrase.clone()),
    })
}
