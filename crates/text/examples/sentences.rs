//! Scores sentence detection on a tab-separated manifest with the columns `id`, `text_json` (a JSON
//! string) and `sentences_json` (a JSON array of strings), after one header line.

use anyhow::{Context, Result, bail};
use riposte_text::sentences;

fn main() -> Result<()> {
    let path = std::env::args().nth(1).context("usage: sentences MANIFEST.tsv")?;
    let manifest = std::fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;
    let mut passed = 0;
    let mut cases = 0;
    for row in manifest.lines().skip(1) {
        let [id, text, expected, ..] = row.split('\t').collect::<Vec<_>>()[..] else {
            bail!("row {} has fewer than three columns", cases + 1);
        };
        let found = sentences(&serde_json::from_str::<String>(text)?);
        cases += 1;
        if found == serde_json::from_str::<Vec<String>>(expected)? {
            passed += 1;
        } else {
            println!("case {id}: {found:?}");
        }
    }
    println!("{passed} of {cases} cases pass");
    Ok(())
}
