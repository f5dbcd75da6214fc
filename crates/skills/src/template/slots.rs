//! What a match found.

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Number(f64),
    Text(String),
}

/// The filled slots of a matched template, in the order they were said.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Slots(pub(crate) Vec<(String, Value)>);

/// What follows `group` in `path`, if the path is the group or lies inside it.
fn inside<'a>(path: &'a str, group: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(group)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') }
}

impl Slots {
    /// Whether `slot`, or any slot inside it, was filled.
    pub fn has(&self, slot: &str) -> bool {
        self.0.iter().any(|(path, _)| inside(path, slot).is_some())
    }

    /// The sum of the numbers in `slot`, which lets "two and a half" be written as two parts.
    pub fn number(&self, slot: &str) -> Option<f64> {
        self.numbers(slot).reduce(|a, b| a + b)
    }

    /// The words that a `name`, `text` or rule slot matched, as they were written.
    pub fn text(&self, slot: &str) -> Option<&str> {
        self.0.iter().find_map(|(path, value)| match value {
            Value::Text(text) if path == slot => Some(text.as_str()),
            _ => None,
        })
    }

    /// The length in seconds of a slot filled as `{slot:duration}`.
    pub fn seconds(&self, slot: &str) -> Option<f64> {
        let parts = self.group(slot);
        [
            ("weeks", 604_800.0),
            ("days", 86_400.0),
            ("hours", 3600.0),
            ("minutes", 60.0),
            ("seconds", 1.0),
        ]
        .iter()
        .filter_map(|(unit, seconds)| Some(parts.number(unit)? * seconds))
        .reduce(|a, b| a + b)
    }

    pub(crate) fn numbers(&self, slot: &str) -> impl Iterator<Item = f64> {
        self.0.iter().filter_map(move |(path, value)| match value {
            Value::Number(number) => inside(path, slot).map(|_| *number),
            Value::Text(_) => None,
        })
    }

    /// The slots inside `group`, by their own names.
    pub(crate) fn group(&self, group: &str) -> Self {
        let inner = self.0.iter().filter_map(|(p, v)| Some((inside(p, group)?.into(), v.clone())));
        Self(inner.collect())
    }

    pub(crate) fn renamed(&self, group: &str, to: &str) -> Self {
        let rename = |path: &str| match inside(path, group) {
            Some(_) => format!("{to}{}", &path[group.len()..]),
            None => path.into(),
        };
        Self(self.0.iter().map(|(path, value)| (rename(path), value.clone())).collect())
    }

    pub(crate) fn only(&self, group: &str) -> Self {
        Self(self.0.iter().filter(|(path, _)| inside(path, group).is_some()).cloned().collect())
    }

    pub(crate) fn without(&self, groups: &[&str]) -> Self {
        let kept = self.0.iter().filter(|(p, _)| groups.iter().all(|g| inside(p, g).is_none()));
        Self(kept.cloned().collect())
    }
}
