//! Scores `speakable` on a tab-separated manifest with the columns `category`, `written` and
//! `spoken`, after one header line. Case, hyphens, commas and the word "and" are ignored.
//!
//! `speakable` keeps the dot of a final "p.m." or "St.", which also ends the sentence, so a second
//! score ignores a final full stop too. Naming categories limits the run to them, and lists their
//! misses.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use riposte_text::speakable;

#[derive(Default)]
struct Score {
    cases: u32,
    exact: u32,
    but_for_stop: u32,
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().context("usage: normalization MANIFEST.tsv [CATEGORY…]")?;
    let chosen: Vec<String> = arguments.collect();
    let manifest = std::fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;

    let mut scores = BTreeMap::<&str, Score>::new();
    let (mut total, mut spent) = (Score::default(), Duration::ZERO);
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

        let (found, wanted) = (comparable(&spoken), comparable(expected));
        for score in [scores.entry(category).or_default(), &mut total] {
            score.cases += 1;
            score.exact += u32::from(found == wanted);
            score.but_for_stop +=
                u32::from(found.trim_end_matches('.') == wanted.trim_end_matches('.'));
        }
        if found != wanted && !chosen.is_empty() {
            println!("{category}: {written:?} gave {spoken:?}, not {expected:?}");
        }
    }
    let each = spent.checked_div(total.cases).with_context(|| format!("no such case in {path}"))?;

    println!("{:<24} {:>5} {:>13} {:>21}", "category", "cases", "right", "ignoring a final stop");
    for (category, score) in scores.into_iter().chain([("all", total)]) {
        let share = |right: u32| {
            format!("{right} ({:.1}%)", 100.0 * f64::from(right) / f64::from(score.cases))
        };
        let (exact, but_for_stop) = (share(score.exact), share(score.but_for_stop));
        println!("{category:<24} {:>5} {exact:>13} {but_for_stop:>21}", score.cases);
    }
    println!("{each:.1?} a case");
    Ok(())
}

fn comparable(text: &str) -> String {
    let text = text.to_lowercase().replace(['-', ','], " ");
    text.split_whitespace().filter(|&word| word != "and").collect::<Vec<_>>().join(" ")
}
