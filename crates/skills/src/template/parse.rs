//! Compiling a template's text.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::str::Chars;
use std::sync::Arc;

use super::sentence::fold;
use super::{Known, Node};

/// Bounds on a template, which bound the stack that compiling and matching need.
const MAX_DEPTH: usize = 24;
const MAX_BYTES: usize = 4000;

/// Why a template cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TemplateError {
    #[error("a closing `{0}` is missing")]
    Unclosed(char),
    #[error("`{0}` is out of place; remove it, or add what it belongs to")]
    Stray(char),
    #[error("there is no rule `{0}`; define it under [rules]")]
    UnknownRule(String),
    #[error("no skill reads a slot called `{0}`; check its spelling")]
    UnknownSlot(String),
    #[error("`{{{0}}}` is not a slot; write {{slot}}, {{slot=NUMBER}} or {{slot:KIND}}")]
    BadSlot(String),
    #[error("brackets and rules nest over {MAX_DEPTH} deep; does a rule use itself?")]
    TooDeep,
    #[error("it is over {MAX_BYTES} bytes long; split it into several")]
    TooLong,
    #[error("there is no language `{0}`; add a file for it")]
    UnknownLanguage(String),
}

/// A language's named templates.
#[derive(Debug, Default)]
pub(crate) struct Rules(BTreeMap<String, Arc<Node>>);

impl Rules {
    /// Compiles rules that may use each other. An error comes with the name of the rule at fault.
    pub fn compile(
        sources: &BTreeMap<String, String>,
        known_slots: &[&str],
    ) -> Result<Self, (String, TemplateError)> {
        let mut rules = Self::default();
        let mut waiting: Vec<_> = sources.iter().collect();
        for _ in 0..MAX_DEPTH {
            let mut blocked = Vec::new();
            for (name, source) in waiting {
                match rules.template(source, Some(known_slots)) {
                    Ok(node) => drop(rules.0.insert(name.clone(), Arc::new(node))),
                    Err(TemplateError::UnknownRule(used)) if sources.contains_key(&used) => {
                        blocked.push((name, source));
                    }
                    Err(error) => return Err((name.clone(), error)),
                }
            }
            waiting = blocked;
        }
        // Of the rules left, blame one that names itself before those that merely wait for it.
        waiting.sort_by_key(|(name, source)| !source.contains(&format!("<{name}>")));
        waiting
            .first()
            .map_or(Ok(rules), |(name, _)| Err(((*name).clone(), TemplateError::TooDeep)))
    }

    /// Compiles one template. With `known_slots`, any other slot name is an error.
    pub fn template(
        &self,
        source: &str,
        known_slots: Option<&[&str]>,
    ) -> Result<Node, TemplateError> {
        if source.len() > MAX_BYTES {
            return Err(TemplateError::TooLong);
        }
        Parser { rules: self, known_slots, rest: source.chars().peekable() }.choice(None, 0)
    }

    fn get(&self, name: &str) -> Result<Arc<Node>, TemplateError> {
        self.0.get(name).cloned().ok_or_else(|| TemplateError::UnknownRule(name.into()))
    }
}

struct Parser<'a> {
    rules: &'a Rules,
    known_slots: Option<&'a [&'a str]>,
    rest: Peekable<Chars<'a>>,
}

impl Parser<'_> {
    fn choice(&mut self, closer: Option<char>, depth: usize) -> Result<Node, TemplateError> {
        if depth > MAX_DEPTH {
            return Err(TemplateError::TooDeep);
        }
        let (mut options, mut items) = (Vec::new(), Vec::new());
        loop {
            let next = self.rest.next();
            let item = match next {
                _ if next == closer => break,
                None => return Err(TemplateError::Unclosed(closer.unwrap_or(')'))),
                Some('|') => {
                    options.push(single_or(std::mem::take(&mut items), Node::Sequence));
                    continue;
                }
                Some('(') => self.choice(Some(')'), depth + 1)?,
                Some('[') => self.choice(Some(']'), depth + 1)?,
                Some('<') => Node::Rule(self.rules.get(&self.until('>')?)?),
                Some('{') => self.slot()?,
                Some('*') => match items.pop() {
                    None | Some(Node::Literal(_) | Node::Repeat(_)) => {
                        return Err(TemplateError::Stray('*'));
                    }
                    Some(item) => Node::Repeat(Box::new(item)),
                },
                Some(c @ (')' | ']' | '>' | '}')) => return Err(TemplateError::Stray(c)),
                Some(first) => {
                    let rest =
                        std::iter::from_fn(|| self.rest.next_if(|&c| !"()[]<>{}|*".contains(c)));
                    match fold(&std::iter::once(first).chain(rest).collect::<String>()) {
                        letters if letters.is_empty() => continue,
                        letters => Node::Literal(letters),
                    }
                }
            };
            items.push(item);
        }
        options.push(single_or(items, Node::Sequence));
        if closer == Some(']') {
            options.push(Node::Sequence(Vec::new()));
        }
        Ok(if closer.is_some() { Node::choice(options) } else { single_or(options, Node::choice) })
    }

    fn slot(&mut self) -> Result<Node, TemplateError> {
        let body = self.until('}')?;
        let (name, rest) = body.split_at(body.find([':', '=']).unwrap_or(body.len()));
        let name = name.trim().to_owned();
        let bad = || TemplateError::BadSlot(body.clone());
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || c == '_') {
            return Err(bad());
        }
        if self.known_slots.is_some_and(|known| !known.contains(&name.as_str())) {
            return Err(TemplateError::UnknownSlot(name));
        }
        Ok(match rest.split_at_checked(1).map(|(sign, rest)| (sign, rest.trim())) {
            None => Node::Constant(name, 1.0),
            Some(("=", value)) => Node::Constant(name, value.parse().map_err(|_| bad())?),
            Some((_, "number")) => Node::Number(name),
            Some((_, "clock")) => Node::Clock(name),
            Some((_, "name")) => Node::Name(name),
            Some((_, "text")) => Node::Text(name),
            // A file's own rule keeps its meaning if a later release adds a kind of that name.
            Some((_, rule)) if self.rules.0.contains_key(rule) => {
                Node::Group(name, self.rules.get(rule)?)
            }
            Some((_, "series")) => Node::Series(name),
            Some((_, "one_word")) => Node::Word(name),
            Some((_, "known_unit")) => Node::Known(name, Known::Unit),
            Some((_, "known_ingredient")) => Node::Known(name, Known::Ingredient),
            Some((_, "known_holiday")) => Node::Known(name, Known::Holiday),
            Some((_, "known_place")) => Node::Known(name, Known::Place),
            Some((_, "padding_word")) => Node::Padding,
            Some((_, "aside_word")) => Node::Aside,
            Some((_, rule)) => return Err(TemplateError::UnknownRule(rule.into())),
        })
    }

    fn until(&mut self, closer: char) -> Result<String, TemplateError> {
        let body = std::iter::from_fn(|| self.rest.next_if(|&c| c != closer)).collect();
        self.rest.next().map(|_| body).ok_or(TemplateError::Unclosed(closer))
    }
}

fn single_or(nodes: Vec<Node>, several: fn(Vec<Node>) -> Node) -> Node {
    <[Node; 1]>::try_from(nodes).map_or_else(several, |[node]| node)
}
