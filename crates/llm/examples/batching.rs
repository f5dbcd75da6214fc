//! Reports how fast a model writes for the device's own conversation, and for eight clients at
//! each size of batch.
//!
//! `cargo run --release -p riposte-llm --example batching -- MODEL.gguf [THREADS]`

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use riposte_core::{Cancel, ConversationId, LanguageModel, Slot, Step, Task};
use riposte_llm::{DEFAULT_CONTEXT_TOKENS, Llama, Options};

const SUBJECTS: [&str; 8] =
    ["the sea", "volcanoes", "the moon", "bees", "trains", "Egypt", "coffee", "the piano"];
const MAX_REPLY_TOKENS: u32 = 32;
const ROUNDS: usize = 4;
const LOCAL: ConversationId = ConversationId(0);

#[derive(Default)]
struct Timing {
    /// Steps until every conversation had its first words.
    reading: Vec<Duration>,
    /// The rest, without those that only handed over what was already written.
    writing: Vec<Duration>,
    /// Pieces of text after each reply's first: one a token.
    tokens: usize,
}

/// Has each of `conversations` read its prompt, and then asks them for a step in turn.
fn time(llama: &mut Llama, conversations: &[ConversationId], batch: usize) -> Result<Timing> {
    let never = Cancel::new();
    let mut timing = Timing::default();
    let mut step = |llama: &mut Llama, id, is_reading: bool| -> Result<Step> {
        let began = Instant::now();
        let step = llama.next(id, Slot::Quick, &never)?;
        let took = Some(began.elapsed()).filter(|took| took.as_micros() > 500);
        timing.tokens += usize::from(!is_reading && matches!(step, Step::Text(_)));
        if is_reading { &mut timing.reading } else { &mut timing.writing }.extend(took);
        Ok(step)
    };
    // Otherwise the first would write their replies along with the later ones' prompts.
    llama.set_batch(1);
    for (&id, subject) in conversations.iter().zip(SUBJECTS) {
        if id != LOCAL {
            llama.admit(id);
        }
        llama.begin(id, &format!("Tell me all about {subject}."), Task::Chat, &never)?;
        while step(llama, id, true)? == Step::Text(String::new()) {}
    }
    llama.set_batch(batch);
    let mut going = true;
    while std::mem::take(&mut going) {
        for &id in conversations {
            going |= step(llama, id, false)? != Step::End;
        }
    }
    for &id in conversations.iter() {
        llama.forget(id);
    }
    Ok(timing)
}

/// Prints the best of a few rounds, which is the one that other programs disturbed least.
fn report(name: &str, mut round: impl FnMut() -> Result<Timing>) -> Result<()> {
    let rate = |timing: &Timing| {
        timing.tokens as f64 / timing.writing.iter().sum::<Duration>().as_secs_f64()
    };
    let mut best = round()?;
    for _ in 1..ROUNDS {
        best = std::cmp::max_by(best, round()?, |a, b| rate(a).total_cmp(&rate(b)));
    }
    print!("{name}: {:.0} tokens/s", rate(&best));
    for (kind, mut steps) in [("writing", best.writing), ("reading", best.reading)] {
        steps.sort();
        if let Some(median) = steps.get(steps.len() / 2) {
            print!(", {median:.1?} a step of {kind}");
        }
    }
    println!();
    Ok(())
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let mut llama = Llama::load(&Options {
        model: arguments.next().context("give the path of a GGUF file")?.into(),
        threads: arguments.next().map_or(Ok(1), |threads| threads.parse())?,
        gpu: true,
        context_tokens: DEFAULT_CONTEXT_TOKENS,
        max_reply_tokens: MAX_REPLY_TOKENS,
        temperature: None,
        system_prompt: "Answer at length, in one long sentence.".into(),
    })?;
    let clients = Vec::from_iter((1..=8).map(ConversationId));
    report("local", || time(&mut llama, &[LOCAL], 1))?;
    // The clients' context is made, and learns how much it can read in a step.
    let first = time(&mut llama, &clients, 1)?.reading.first().copied().unwrap_or_default();
    println!("the first client's first step: {first:.0?}");
    for batch in [1, 2, 4, 8] {
        report(&format!("batch {batch}"), || time(&mut llama, &clients, batch))?;
    }
    report("local, after clients", || time(&mut llama, &[LOCAL], 1))
}
