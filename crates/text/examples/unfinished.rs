//! Measures how well `unfinished` tells whole requests from their prefixes. The manifest is
//! tab-separated, with one header line and a request in its second column.
//!
//! Every text gets a full stop, as from Whisper at its least helpful. Many prefixes are whole
//! requests too ("play some jazz" from "play some jazz please"), so no score can be perfect.

use anyhow::{Context, Result};
use riposte_text::unfinished;

fn main() -> Result<()> {
    let path = std::env::args().nth(1).context("usage: unfinished MANIFEST.tsv")?;
    let manifest = std::fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;
    let mut wholes = Vec::new();
    let mut prefixes = Vec::new();
    for request in manifest.lines().skip(1).filter_map(|row| row.split('\t').nth(1)) {
        let score = |text: &str| unfinished(&format!("{text}."));
        wholes.push(score(request));
        prefixes.extend(request.match_indices(' ').map(|(at, _)| score(&request[..at])));
    }

    println!("{} requests, {} prefixes", wholes.len(), prefixes.len());
    for threshold in [0.2, 0.3, 0.45, 0.6, 0.9] {
        let percent = |scores: &[f32]| 100.0 * share(scores, |score| score > threshold);
        let prefixes = percent(&prefixes);
        let wholes = percent(&wholes);
        println!("above {threshold:.2}: {prefixes:.1}% of prefixes, {wholes:.1}% of requests");
    }
    let outranked = |whole: f32| {
        share(&prefixes, |score| score > whole) + share(&prefixes, |score| score == whole) / 2.0
    };
    let area = wholes.iter().copied().map(outranked).sum::<f64>() / wholes.len() as f64;
    println!("area under the ROC curve: {area:.3}");
    Ok(())
}

fn share(scores: &[f32], counts: impl Fn(f32) -> bool) -> f64 {
    scores.iter().filter(|&&score| counts(score)).count() as f64 / scores.len() as f64
}
