//! Logistic regressions that turn a passage's signs into log-odds. `fit/weights.py` writes their weights.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

/// Values, or their weights, by name.
pub(crate) type Signs = BTreeMap<&'static str, f32>;

#[derive(Deserialize)]
#[serde(bound = "'de: 'static")]
struct Heads {
    /// Fitted on English, and used for other languages too.
    unread: Signs,
    /// Fitted on Korean, where keywords say more and vectors less.
    east_asian: Signs,
}

static HEADS: LazyLock<Heads> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../heads/answers.json")).expect("weights.py wrote it")
});

/// Above zero, the passage is taken to answer the question.
pub(crate) fn log_odds(signs: &Signs, is_east_asian: bool) -> f32 {
    let weights = if is_east_asian { &HEADS.east_asian } else { &HEADS.unread };
    signs.iter().filter_map(|(name, value)| Some(weights.get(name)? * value)).sum()
}
