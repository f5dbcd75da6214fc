//! Scores `speakable` on a tab-separated manifest with the columns `category`, `written` and
//! `spoken`, after one header line. Case, hyphens, commas and the word "and" are ignored.
//!
//! Naming categories limits the run to them, and lists their misses.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use riposte_text::speakable;

#[derive(Default)]
struct Score {
    cases: u32,
    exact: u32,
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().context("usage: normalization MANIFEST.tsv [CATEGORY…]")?;
    let chosen: Vec<String> = arguments.collect();
    let manifest = std::fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;

    let mut scores = BTreeMap::<&str, Score>::new();
    let mut total = Score::default();
    let mut spent = Duration::ZERO;
    for (index, row) in manifest.lines().enumerate().skip(1).filter(|(_, row)| !row.is_empty()) {
        let [category, written, expected, ..] = row.split('\t').collect::<Vec<_>>()[..] else {
            bail!("line {} has fewer than three columns", index + 1);
        };
        if !chosen.is_empty() && !chosen.iter().any(|name| name == category) {
            continue;
        }
        let began = Instant::now();
        let spoken = speakable(written, "en");
        spent += began.elapsed();

        let found = comparable(&spoken);
        let wanted = comparable(expected);
        for score in [scores.entry(category).or_default(), &mut total] {
            score.cases += 1;
            score.exact += u32::from(found == wanted);
        }
        if found != wanted && !chosen.is_empty() {
            println!("{category}: {written:?} gave {spoken:?}, not {expected:?}");
        }
    }
    let each = spent.checked_div(total.cases).with_context(|| format!("no such case in {path}"))?;

    println!("{:<24} {:>5} {:>5}", "category", "cases", "right");
    for (category, Score { cases, exact }) in scores.into_iter().chain([("all", total)]) {
        let share = 100.0 * f64::from(exact) / f64::from(cases);
        println!("{category:<24} {cases:>5} {exact:>5} ({share:.1}%)");
    }
    println!("{each:.1?} a case");
    Ok(())
}

fn comparable(text: &str) -> String {
    let text = text.to_lowercase().replace(['-', ','], " ");
    text.split_whitespace().filter(|&word| word != "and").collect::<Vec<_>>().join(" ")
}
