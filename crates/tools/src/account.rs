//! Accounts for each word of a request against one tool, so that no call leaves a part of it out.
//!
//! A word is an argument, one of the tool's own words, or neutral. Any other might change what is
//! meant ("the kitchen *fan*", "at *seven*"), so it is left over.

use std::collections::BTreeSet;
use std::ops::Range;

use riposte_core::Embedder;
use riposte_skills::{Cue, Tokens};
use serde_json::{Map, Value};

use crate::catalogue::Tool;
use crate::keywords::{keywords, roots};
use crate::pattern::{plain, speakable};

/// The cosine from which a word counts as another name for what a tool works: "lamp" for "light".
const SYNONYM: f32 = 0.58;
/// More unknown words than this are not a matter of synonyms.
const MAX_SYNONYMS: usize = 2;
/// Bounds the embedding that a long description costs.
const MAX_COMPARED: usize = 24;

/// A choice of a parameter, where the request names it.
pub(crate) struct Mention {
    pub parameter: String,
    pub value: String,
    pub span: Range<usize>,
}

pub(crate) struct Account<'a> {
    tool: &'a Tool,
    pub words: &'a Tokens<'a>,
    pub mentions: Vec<Mention>,
    /// Those that are not part of a choice.
    pub numbers: Vec<(Range<usize>, f64)>,
    /// Whether the request has a word for what the tool does.
    pub names_tool: bool,
    /// For each word, whether it is accounted for, and whether by an argument.
    covered: Vec<bool>,
    is_argument: Vec<bool>,
}

impl<'a> Account<'a> {
    pub fn of(tool: &'a Tool, words: &'a Tokens<'a>) -> Self {
        let mut account = Self {
            tool,
            words,
            mentions: Vec::new(),
            numbers: Vec::new(),
            names_tool: false,
            covered: vec![false; words.len()],
            is_argument: vec![false; words.len()],
        };
        account.find_choices();
        account.numbers = words.numbers();
        // In "the hall one", nothing is counted.
        let is_pronoun = |at: usize| {
            words.cue_at(Cue::Reference, at).is_some()
                && at > 0
                && (account.is_argument[at - 1] || words.cue_at(Cue::Article, at - 1).is_some())
        };
        account
            .numbers
            .retain(|(span, _)| !account.is_argument[span.start] && !is_pronoun(span.start));
        account.allow(Cue::Neutral);
        account.allow_remarks();
        account.allow_shift();
        let own = roots(&tool.own_words());
        let telling = keywords(&tool.own_words());
        for at in 0..words.len() {
            let word = words.folded(at);
            if !account.is_argument[at] && !roots(word).is_disjoint(&own) {
                account.covered[at] = true;
                account.names_tool |= !keywords(word).is_disjoint(&telling);
            }
        }
        account
    }

    /// The longest wordings come first, so that "living room lamp" is not also "lamp".
    fn find_choices(&mut self) {
        let mut all = Vec::new();
        for parameter in self.tool.parameters() {
            for (value, wordings) in self.tool.choices(parameter) {
                for span in wordings.iter().flat_map(|wording| namings(self.words, wording)) {
                    all.push(Mention { parameter: parameter.into(), value: value.clone(), span });
                }
            }
        }
        all.sort_by_key(|mention| std::cmp::Reverse(mention.span.len()));
        for mention in all {
            let is_inside = |other: &Mention| {
                other.span != mention.span && other.span.contains(&mention.span.start)
            };
            if !self.mentions.iter().any(is_inside) {
                self.take_as_argument(mention.span.clone());
                self.mentions.push(mention);
            }
        }
        self.mentions.sort_by_key(|mention| mention.span.start);
    }

    /// Accounts for each clause such as "it's dark", if another clause is left to be the request.
    /// A choice in one counts only where the request points to it: "I'm off to the hall, lights on there".
    fn allow_remarks(&mut self) {
        let words = self.words;
        let starts: Vec<_> = (0..words.len()).filter(|&at| starts_clause(words, at)).collect();
        let ends = starts.iter().copied().skip(1).chain([words.len()]);
        let is_remark = |clause: &Range<usize>| {
            [Cue::Remark, Cue::Reason].iter().any(|&cue| words.cue_at(cue, clause.start).is_some())
                && !words.gap_before(clause.end).contains('?')
        };
        let (remarks, others): (Vec<_>, Vec<_>) =
            starts.iter().zip(ends).map(|(&start, end)| start..end).partition(is_remark);
        if remarks.is_empty() || others.is_empty() {
            return;
        }
        let is_aside = |at: usize| remarks.iter().any(|remark| remark.contains(&at));
        let own = self.mentions.iter().filter(|it| !is_aside(it.span.start));
        let given: Vec<_> = own.map(|mention| mention.parameter.clone()).collect();
        let points = words.cues(Cue::Pointer).any(|it| !is_aside(it.start));
        self.mentions.retain(|it| {
            let is_thing = words.cue_at(Cue::Direction, it.span.start).is_none();
            !is_aside(it.span.start) || points && is_thing && !given.contains(&it.parameter)
        });
        self.numbers.retain(|(span, _)| !is_aside(span.start));
        remarks.into_iter().for_each(|remark| self.covered[remark].fill(true));
    }

    /// In "raise it to 22", the number says it all.
    fn allow_shift(&mut self) {
        let [(number, _)] = &self.numbers[..] else { return };
        let lead = number.start.saturating_sub(1);
        let is_numeric = self.tool.parameters().any(|name| self.tool.is_numeric(name));
        if is_numeric && self.words.cue_at(Cue::Target, lead).is_some() {
            self.covered[lead] = true;
            self.words.cues(Cue::Shift).for_each(|span| self.take_as_argument(span));
        }
    }

    /// Accounts for one unknown verb, as in "stick the hall light on". Only a model's call vouches for it.
    pub fn allow_verb(&mut self) {
        let [at] = self.left_over()[..] else { return };
        let is = |cue, at| self.words.cue_at(cue, at).is_some();
        let start = (0..=at).rfind(|&at| starts_clause(self.words, at)).unwrap_or(0);
        let leads = (start..at).all(|at| !self.is_argument[at] && !is(Cue::Article, at));
        let object = at + 1 + usize::from(is(Cue::Direction, at + 1));
        let may_differ = is(Cue::Direction, at) || is(Cue::Musing, at);
        if self.names_tool && leads && is(Cue::Article, object) && !may_differ {
            self.covered[at] = true;
        }
    }

    pub fn take_as_argument(&mut self, span: Range<usize>) {
        self.covered[span.clone()].fill(true);
        self.is_argument[span].fill(true);
    }

    /// Accounts for the words of `cue`.
    pub fn allow(&mut self, cue: Cue) {
        for span in self.words.cues(cue) {
            self.covered[span].fill(true);
        }
    }

    /// The different choices that the request names for `parameter`, in order.
    pub fn named(&self, parameter: &str) -> Vec<&Mention> {
        let mut seen = BTreeSet::new();
        let own = self.mentions.iter().filter(|mention| mention.parameter == parameter);
        own.filter(|mention| seen.insert(&mention.value)).collect()
    }

    /// Accounts for the words of a call's `arguments`, and gives the names of those that the
    /// request does not hold. A default is among them only if the request names another choice.
    pub fn take_arguments(
        &mut self,
        arguments: &Map<String, Value>,
        given: &[String],
    ) -> Vec<String> {
        let mut unsaid = Vec::new();
        for (name, value) in arguments {
            let named = self.named(name);
            let is_said = if !named.is_empty() {
                named.iter().any(|mention| mention.value == plain(value))
            } else {
                self.take_value(value) || !given.contains(name)
            };
            if !is_said {
                unsaid.push(name.clone());
            }
        }
        unsaid
    }

    fn take_value(&mut self, value: &Value) -> bool {
        let span = match value {
            Value::Array(items) => return items.iter().all(|item| self.take_value(item)),
            Value::Object(fields) => return fields.values().all(|field| self.take_value(field)),
            Value::Number(number) => {
                let found = self.numbers.iter().find(|(_, said)| Some(*said) == number.as_f64());
                found.map(|(span, _)| span.clone())
            }
            _ => occurrences(self.words, &plain(value)).into_iter().next(),
        };
        span.map(|span| self.take_as_argument(span)).is_some()
    }

    /// Whether the request has an exception, a condition or a number that no argument holds.
    pub fn is_qualified(&self) -> bool {
        let taught = roots(&self.tool.taught_words());
        let is_foreign = |span: Range<usize>| {
            !self.is_argument[span.start]
                && roots(self.words.folded(span.start)).is_disjoint(&taught)
        };
        self.words.cues(Cue::Qualifier).any(is_foreign)
            || self.numbers.iter().any(|(span, _)| !self.covered[span.end - 1])
    }

    /// Whether it asks how things are, with no verb to show that: "Kitchen light on?"
    pub fn is_query(&self) -> bool {
        let first = self.words.cue_at(Cue::Article, 0).unwrap_or(0);
        // Korean puts its verb last, and English may be read as Korean for want of a better match.
        (self.words.is_spaced() || self.words.written(0..self.words.len()).is_ascii())
            && self.words.gap_before(self.words.len()).contains('?')
            && self.mentions.first().is_some_and(|mention| mention.span.start <= first)
    }

    pub fn left_over(&self) -> Vec<usize> {
        (0..self.words.len()).filter(|&at| !self.covered[at]).collect()
    }

    /// Accounts for a word or two that mean the same as one of the tool's. A word that is more
    /// like one of its choices is another of their kind, such as a room that it does not have.
    pub fn allow_synonyms(&mut self, embedder: &dyn Embedder) {
        let left_over = self.left_over();
        let is_direction = |&at: &usize| self.words.cue_at(Cue::Direction, at).is_some();
        if !(1..=MAX_SYNONYMS).contains(&left_over.len()) || left_over.iter().any(is_direction) {
            return;
        }
        let mut kinds = Vec::new();
        for parameter in self.tool.parameters() {
            let choices = self.tool.choices(parameter);
            if !choices.is_empty() {
                kinds.push(speakable(parameter));
            }
            kinds.extend(choices.into_iter().flat_map(|(_, wordings)| wordings));
        }
        let of_kinds = keywords(&kinds.join(" "));
        kinds.truncate(MAX_COMPARED);
        let own_words = self.tool.own_words().to_lowercase();
        let mut own: Vec<&str> = own_words.split(|c: char| !c.is_alphabetic()).collect();
        let mut seen = BTreeSet::new();
        own.retain(|word| {
            keywords(word).into_iter().any(|it| !of_kinds.contains(&it) && seen.insert(it))
        });
        own.truncate(MAX_COMPARED);

        let mut texts: Vec<&str> = left_over.iter().map(|&at| self.words.folded(at)).collect();
        texts.extend(&own);
        texts.extend(kinds.iter().map(String::as_str));
        let Ok(vectors) = embedder.embed_queries(&texts) else { return };
        let (unknown, known) = vectors.split_at(left_over.len());
        let (own, kinds) = known.split_at(own.len());
        for (at, vector) in left_over.into_iter().zip(unknown) {
            let nearest = |others: &[Vec<f32>]| {
                others.iter().map(|other| riposte_core::cosine(vector, other)).fold(0.0, f32::max)
            };
            if nearest(own) >= SYNONYM.max(nearest(kinds)) {
                self.covered[at] = true;
                self.names_tool = true;
            }
        }
    }
}

fn starts_clause(words: &Tokens, at: usize) -> bool {
    let is_linked = [Cue::Reason, Cue::Join].iter().any(|&cue| words.cue_at(cue, at).is_some());
    at == 0 || words.has_pause_before(at) || is_linked
}

/// Where `words` has a choice's `wording`, or another way to say on or off.
fn namings(words: &Tokens, wording: &str) -> Vec<Range<usize>> {
    let own = words.of(wording);
    match [Cue::On, Cue::Off].into_iter().find(|&cue| own.cue_at(cue, 0) == Some(own.len())) {
        Some(cue) => words.cues(cue).collect(),
        None => occurrences(words, wording),
    }
}

/// Where `words` has `wording`. Where words take particles, one may follow it.
fn occurrences(words: &Tokens, wording: &str) -> Vec<Range<usize>> {
    let letters = |text: &str| -> String {
        text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
    };
    let wanted = letters(wording);
    let mut found = Vec::new();
    for start in 0..words.len() {
        let mut said = String::new();
        for end in start + 1..=words.len() {
            said += &letters(words.folded(end - 1));
            let has_particle = !wanted.is_ascii() && said.starts_with(&wanted);
            if said == wanted || has_particle {
                found.push(start..end);
            }
            if said.len() >= wanted.len() || !wanted.starts_with(&said) {
                break;
            }
        }
    }
    found
}
