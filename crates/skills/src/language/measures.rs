//! The `[units]` and `[ingredients]` tables.

use std::collections::BTreeMap;

use super::load::KeyError;
use crate::template::Vocabulary;

/// Each key's names: for a unit the singular, the plural and then any others. A name that
/// goes around its number marks the place with `{n}`.
#[derive(Debug)]
pub(crate) struct Names(BTreeMap<String, Vec<String>>);

impl Names {
    /// With the vocabulary that gives each name's index in `keys`.
    pub(super) fn new(
        table: &str,
        names: BTreeMap<String, Vec<String>>,
        keys: &[&str],
    ) -> Result<(Self, Vocabulary), KeyError> {
        let mut vocabulary = Vec::new();
        for (key, names) in &names {
            let fault = |cause: &str| (format!("{table}.{key}"), cause.to_owned());
            let index = keys.iter().position(|known| known == key);
            let index = index.ok_or_else(|| fault("there is no such key; en.toml has them all"))?;
            if names.is_empty() {
                return Err(fault("give at least one name"));
            }
            vocabulary.extend(names.iter().map(|name| (name.as_str(), index)));
        }
        let vocabulary = Vocabulary::new(vocabulary);
        Ok((Self(names), vocabulary))
    }

    pub fn singular(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.first().map(String::as_str)
    }

    pub fn plural(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.get(1).map(String::as_str).or(self.singular(key))
    }
}
