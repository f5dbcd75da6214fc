//! Rules for the text of a call, and what may follow a part of one. It works on bytes, as tokens do.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use super::number::Bounds;

pub const ANY_COUNT: RangeInclusive<usize> = 0..=usize::MAX;

#[derive(Clone)]
pub enum Rule {
    Literal(String),
    Sequence(Vec<Rule>),
    Choice(Vec<Rule>),
    /// Items with commas between them.
    List {
        item: Box<Rule>,
        count: RangeInclusive<usize>,
    },
    /// The required in order, then any of the optional, once each.
    Members {
        required: Vec<Rule>,
        optional: Vec<Rule>,
        separator: &'static str,
    },
    /// A JSON string of so many characters.
    Quoted(RangeInclusive<usize>),
    /// So many characters, up to the end of the line.
    Line(RangeInclusive<usize>),
    Number(Bounds),
    /// Any JSON value.
    Any,
}

static ANY: LazyLock<Rule> = LazyLock::new(|| {
    let mut choices = ["true", "false", "null"].map(Rule::literal).to_vec();
    choices.extend([Rule::Quoted(ANY_COUNT), Rule::Number(Bounds::NONE)]);
    choices.extend([Rule::array(Rule::Any, ANY_COUNT), Rule::map(Rule::Any)]);
    Rule::Choice(choices)
});

/// How a text stands to a rule.
#[derive(Debug, PartialEq)]
pub enum Fit<'r> {
    Wrong,
    /// It must go on, and with these bytes. They are none where there is a choice.
    Partial(&'r [u8]),
    Whole,
}

impl Rule {
    pub fn literal(text: impl Into<String>) -> Self {
        Self::Literal(text.into())
    }

    pub fn between(self, before: impl Into<String>, after: &str) -> Self {
        Self::Sequence(vec![Self::literal(before), self, Self::literal(after)])
    }

    pub fn array(item: Self, count: RangeInclusive<usize>) -> Self {
        Self::List { item: Box::new(item), count }.between("[", "]")
    }

    /// An object with any keys.
    pub fn map(value: Self) -> Self {
        let member = Self::Sequence(vec![Self::Quoted(ANY_COUNT), Self::literal(": "), value]);
        Self::List { item: Box::new(member), count: ANY_COUNT }.between("{", "}")
    }

    pub fn fit(&self, text: &[u8]) -> Fit<'_> {
        let mut reader = Reader { text, expected: None };
        if reader.read(self, 0).contains(&text.len()) {
            return Fit::Whole;
        }
        reader.expected.map_or(Fit::Wrong, Fit::Partial)
    }
}

struct Reader<'t, 'r> {
    text: &'t [u8],
    /// What all the ways of going on past the text start with, if there are any.
    expected: Option<&'r [u8]>,
}

impl<'r> Reader<'_, 'r> {
    /// Each place where `rule` can end if it starts at `start`.
    fn read(&mut self, rule: &'r Rule, start: usize) -> Vec<usize> {
        match rule {
            Rule::Literal(literal) => Vec::from_iter(self.literal(literal, start)),
            Rule::Sequence(parts) => {
                parts.iter().fold(vec![start], |ends, part| self.after(&ends, "", part))
            }
            Rule::Choice(choices) => {
                choices.iter().flat_map(|choice| self.read(choice, start)).collect()
            }
            Rule::List { item, count } => {
                let mut all = Vec::new();
                let mut ends = vec![start];
                let mut items = 0;
                while !ends.is_empty() {
                    if count.contains(&items) {
                        all.extend(&ends);
                    }
                    if items >= *count.end() {
                        break;
                    }
                    ends = self.after(&ends, if items == 0 { "" } else { ", " }, item);
                    items += 1;
                }
                all
            }
            Rule::Members { required, optional, separator } => {
                let mut ends = vec![start];
                let mut lead = "";
                for member in required {
                    ends = self.after(&ends, lead, member);
                    lead = separator;
                }
                let mut all = ends.clone();
                let mut unused = Vec::from_iter(optional);
                // Their keys differ, so at most one can be read to its end.
                while let Some((index, further)) = unused
                    .iter()
                    .map(|member| self.after(&ends, lead, member))
                    .enumerate()
                    .find(|(_, further)| !further.is_empty())
                {
                    unused.remove(index);
                    all.extend(&further);
                    ends = further;
                    lead = *separator;
                }
                all
            }
            Rule::Quoted(length) => {
                let end = self
                    .literal("\"", start)
                    .and_then(|start| self.characters(start, length, true));
                Vec::from_iter(end.and_then(|end| self.literal("\"", end)))
            }
            Rule::Line(length) => Vec::from_iter(self.characters(start, length, false)),
            Rule::Number(bounds) => Vec::from_iter(self.number(bounds, start)),
            Rule::Any => self.read(&ANY, start),
        }
    }

    /// Reads `lead` and then `rule`, from each of `starts`.
    fn after(&mut self, starts: &[usize], lead: &'r str, rule: &'r Rule) -> Vec<usize> {
        let mut ends = Vec::new();
        for &start in starts {
            if let Some(start) = self.literal(lead, start) {
                ends.extend(self.read(rule, start));
            }
        }
        ends.sort_unstable();
        ends.dedup();
        ends
    }

    fn expect(&mut self, bytes: &'r [u8]) {
        let shared = |other: &[u8]| other.iter().zip(bytes).take_while(|(a, b)| a == b).count();
        self.expected = Some(&bytes[..self.expected.map_or(bytes.len(), shared)]);
    }

    fn literal(&mut self, literal: &'r str, start: usize) -> Option<usize> {
        let rest = &self.text[start..];
        if rest.starts_with(literal.as_bytes()) {
            return Some(start + literal.len());
        }
        self.expect(literal.as_bytes().strip_prefix(rest)?);
        None
    }

    fn number(&mut self, bounds: &Bounds, start: usize) -> Option<usize> {
        let rest = &self.text[start..];
        let length = rest.iter().take_while(|byte| b"-.0123456789".contains(byte)).count();
        let number = str::from_utf8(&rest[..length]).ok()?;
        if length == rest.len() && bounds.may_start(number) && bounds.may_continue(number) {
            self.expect(&[]);
        }
        bounds.holds(number).then_some(start + length)
    }

    /// Reads as many characters as there are and may be.
    fn characters(
        &mut self,
        mut at: usize,
        length: &RangeInclusive<usize>,
        quoted: bool,
    ) -> Option<usize> {
        let mut count = 0;
        while count < *length.end() {
            match character(&self.text[at..], quoted) {
                Character::Bytes(bytes) => {
                    at += bytes;
                    count += 1;
                }
                Character::Unfinished => {
                    self.expect(&[]);
                    break;
                }
                Character::Wrong => break,
            }
        }
        length.contains(&count).then_some(at)
    }
}

enum Character {
    Bytes(usize),
    Unfinished,
    Wrong,
}

/// What `bytes` starts with.
fn character(bytes: &[u8], quoted: bool) -> Character {
    match bytes {
        [] => Character::Unfinished,
        [0..0x20, ..] => Character::Wrong,
        [b'"', ..] if quoted => Character::Wrong,
        [b'\\', escape @ ..] if quoted => match escape {
            [] => Character::Unfinished,
            [b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => Character::Bytes(2),
            // Half of a surrogate pair is not text, and a whole one can be written unescaped.
            [b'u', b'd' | b'D', b'8'..=b'f', ..] => Character::Wrong,
            [b'u', digits @ ..] if digits.iter().take(4).all(u8::is_ascii_hexdigit) => {
                if digits.len() < 4 { Character::Unfinished } else { Character::Bytes(6) }
            }
            _ => Character::Wrong,
        },
        [first, ..] => {
            let width = (first.leading_ones() as usize).max(1);
            match str::from_utf8(&bytes[..width.min(bytes.len())]) {
                Ok(_) => Character::Bytes(width),
                Err(error) if error.error_len().is_none() => Character::Unfinished,
                Err(_) => Character::Wrong,
            }
        }
    }
}
