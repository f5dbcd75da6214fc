//! Scores the English skills on two tab-separated manifests, and prints each miss.
//!
//! `intents INTENTS.tsv REQUESTS.tsv [LANGUAGE_FOLDER]`: the first has Home Assistant's `sentence`, `intent` and
//! `slots_json`; the second has SLURP's `sentence` and `intent`.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use riposte_skills::{Intent, Languages, Now, Plan, Skills};
use serde_json::Value;

/// SLURP's intents that a skill may rightly take.
const RELATED: [&str; 5] =
    ["alarm_", "datetime_query", "qa_maths", "audio_volume_up", "audio_volume_down"];

type Row = BTreeMap<String, String>;

fn main() -> Result<()> {
    let paths: Vec<String> = std::env::args().skip(1).collect();
    let [intents, requests, folder @ ..] = &paths[..] else {
        bail!("usage: intents INTENTS.tsv REQUESTS.tsv [LANGUAGE_FOLDER]")
    };
    let now = Now::system();
    let skills = Skills::open(Languages::load(folder.first().map(AsRef::as_ref))?, None, &now);
    let mut times = Vec::new();
    let mut understand = |row: &Row| {
        // The least of three leaves out other processes' turns on the core.
        let timed = |_| {
            let start = Instant::now();
            let plan = skills.understand(&row["sentence"], "en", &now);
            (start.elapsed(), plan)
        };
        let (time, plan) = (0..3).map(timed).min_by_key(|(time, _)| *time)?;
        times.push(time);
        plan
    };

    let (mut right, mut scored, mut with_area) = (0, 0, 0);
    for row in rows(intents, &["sentence", "intent", "slots_json"])? {
        let slots: Value = serde_json::from_str(&row["slots_json"])?;
        if slots.get("area").is_some() {
            with_area += 1;
            continue;
        }
        scored += 1;
        match understand(&row) {
            Some(plan) if agrees(&plan, &row["intent"], &slots) => right += 1,
            plan => println!("wrong: {}: {plan:?}", row["sentence"]),
        }
    }

    // For unrelated and related requests: how many were taken, of how many.
    let mut counts = [(0, 0); 2];
    let mut deep = 0;
    for row in rows(requests, &["sentence", "intent"])? {
        if skills.language_data().needs_thought(&row["sentence"], "en") {
            deep += 1;
            println!("needs thought: {}", row["sentence"]);
        }
        let related = RELATED.iter().any(|prefix| row["intent"].starts_with(prefix));
        let (taken, total) = &mut counts[usize::from(related)];
        *total += 1;
        let kind = if related { "related" } else { "unrelated" };
        match understand(&row) {
            Some(plan) => {
                *taken += 1;
                println!("{kind}, taken: {}: {}", row["sentence"], plan.reply());
            }
            None if related => println!("related, left: {}", row["sentence"]),
            None => {}
        }
    }

    println!("intents: {right} of {scored} right; {with_area} left out for needing an area");
    println!("unrelated requests taken: {} of {}", counts[0].0, counts[0].1);
    println!("related requests taken: {} of {}", counts[1].0, counts[1].1);
    println!("requests that need thought: {deep} of {}", counts[0].1 + counts[1].1);
    times.sort();
    let at = |percent: usize| times.get(times.len().saturating_sub(1) * percent / 100).copied();
    let [median, p99, most] = [50, 99, 100].map(|percent| at(percent).unwrap_or(Duration::ZERO));
    println!("understand: median {median:.0?}, p99 {p99:.0?}, most {most:.0?}");
    Ok(())
}

fn rows(path: &str, columns: &[&str]) -> Result<Vec<Row>> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {path}"))?;
    let mut lines =
        text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().is_empty());
    let header = lines.next().unwrap_or_default();
    let row = |line: &str| {
        let cells = header.split('\t').zip(line.split('\t'));
        let row: Row = cells.map(|(column, cell)| (column.into(), cell.into())).collect();
        match columns.iter().find(|column| !row.contains_key(**column)) {
            Some(column) => bail!("{path} has a row with no `{column}` column"),
            None => Ok(row),
        }
    };
    lines.map(row).collect()
}

/// Whether the intent and every slot agree, with none to spare. Lengths are compared in seconds.
fn agrees(plan: &Plan, intent: &str, expected: &Value) -> bool {
    let slots = plan.slots();
    let heard = match plan.intent() {
        _ if slots.has("alarm") => return false,
        Intent::SetTimer => "HassStartTimer",
        Intent::Cancel if slots.has("all") => "HassCancelAllTimers",
        Intent::Cancel => "HassCancelTimer",
        Intent::Extend => "HassIncreaseTimer",
        Intent::Shorten => "HassDecreaseTimer",
        Intent::Pause => "HassPauseTimer",
        Intent::Resume => "HassUnpauseTimer",
        Intent::Status => "HassTimerStatus",
        Intent::Time => "HassGetCurrentTime",
        Intent::Date => "HassGetCurrentDate",
        Intent::NeverMind => "HassNevermind",
        _ => return false,
    };
    let seconds = |prefix: &str| {
        let units = [("hours", 3600.0), ("minutes", 60.0), ("seconds", 1.0)].into_iter();
        let parts =
            units.filter_map(|(unit, s)| Some(expected[format!("{prefix}{unit}")].as_f64()? * s));
        parts.reduce(|a, b| a + b)
    };
    let text = |key: &str| expected[key].as_str().or(expected[key][0].as_str()).map(str::trim);
    heard == intent
        && slots.seconds("duration") == seconds("")
        && slots.seconds("length") == seconds("start_")
        && slots.text("name") == text("name")
        && slots.text("task") == text("conversation_command")
}
