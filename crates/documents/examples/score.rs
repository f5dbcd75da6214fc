//! Scores a kiosk on its `questions.tsv`, and times retrieval among many passages.
//!
//! `cargo run --release -p riposte-documents --example score -- examples/kiosk EMBEDDER.gguf --llm LLM.gguf`

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use riposte_core::{
    Cancel, ConversationId, Embedder, EngineError, LanguageModel, Slot, Step, Task,
};
use riposte_documents::{Checked, Evidence, Finding, Library, Options};
use riposte_embed::Bert;
use riposte_llm::Llama;

/// Marks the passages that only add bulk.
const FILLER: &str = "Filler";

#[derive(Parser)]
struct Arguments {
    /// A folder with `documents/` and `questions.tsv`.
    kiosk: PathBuf,
    /// The embedding model's GGUF file.
    embedder: PathBuf,
    /// A chat model's GGUF file. Without one, answers are the documents' own words.
    #[arg(long)]
    llm: Option<PathBuf>,
    #[arg(long, default_value_t = 1)]
    threads: usize,
    /// How many passages to time retrieval among, or 0 not to.
    #[arg(long, default_value_t = 10_000)]
    passages: usize,
    /// Shows every answer, not only the wrong ones.
    #[arg(long)]
    all: bool,
}

/// A question with no source should be declined.
struct Case {
    question: String,
    source: String,
    fact: String,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let cases = cases(&arguments.kiosk.join("questions.tsv"))?;
    let embedder = Arc::new(Bert::load(&arguments.embedder, arguments.threads)?);
    let llm = arguments.llm.clone().map(|model| {
        Llama::load(&riposte_llm::Options {
            model,
            threads: arguments.threads,
            gpu: false,
            context_tokens: riposte_llm::DEFAULT_CONTEXT_TOKENS,
            max_reply_tokens: riposte_llm::DEFAULT_MAX_REPLY_TOKENS,
            temperature: riposte_llm::DEFAULT_TEMPERATURE,
            system_prompt: riposte_llm::DEFAULT_SYSTEM_PROMPT.into(),
        })
    });
    let documents = arguments.kiosk.join("documents");
    score(&open(&documents, embedder.clone())?, &cases, llm.transpose()?, arguments.all)?;
    if arguments.passages > 0 {
        time(&documents, embedder, &cases, arguments.passages)?;
    }
    Ok(())
}

fn cases(file: &Path) -> Result<Vec<Case>> {
    let bytes = fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
    let text = riposte_text::decode_file(&bytes).context("save the questions as UTF-8")?;
    let is_case =
        |line: &&str| !line.is_empty() && !line.starts_with('#') && !line.starts_with("question\t");
    let case = |line: &str| {
        let cell = |column| line.split('\t').nth(column).unwrap_or_default().to_owned();
        Case { question: cell(0), source: cell(1), fact: cell(2) }
    };
    let cases: Vec<_> = text.lines().filter(is_case).map(case).collect();
    ensure!(!cases.is_empty(), "{} has no questions", file.display());
    Ok(cases)
}

fn open(folder: &Path, embedder: Arc<dyn Embedder>) -> Result<Library> {
    let library = Library::open(Options::new(folder), embedder)?;
    ensure!(library.wait_until_ready(Duration::from_secs(3600)), "indexing did not finish");
    library.status().problems.iter().for_each(|problem| eprintln!("{problem}"));
    Ok(library)
}

fn score(library: &Library, cases: &[Case], mut llm: Option<Llama>, show_all: bool) -> Result<()> {
    let [mut sourced, mut right, mut right_unchecked, mut declined] = [0; 4];
    let [mut generated, mut retold, mut evidence_words] = [0; 3];
    for Case { question, source, fact } in cases {
        let (found, strict, unchecked) = match library.find(question)? {
            Finding::Nothing => Default::default(),
            Finding::Faq { answer, source } => (source, answer.clone(), answer),
            Finding::Passages(evidence) => {
                let (strict, unchecked) = match &mut llm {
                    Some(llm) => generate(llm, question, &evidence)?,
                    None => (evidence.quote().to_owned(), evidence.quote().to_owned()),
                };
                generated += 1;
                retold += usize::from(strict.trim() != evidence.quote());
                evidence_words += evidence.sentences().join(" ").split(' ').count();
                (evidence.sources()[0].clone(), strict, unchecked)
            }
        };
        let has_fact = |said: &str| said.to_lowercase().contains(&fact.to_lowercase());
        if source.is_empty() {
            declined += usize::from(found.is_empty());
        } else {
            sourced += usize::from(found == *source);
            right += usize::from(has_fact(&strict));
            right_unchecked += usize::from(has_fact(&unchecked));
        }
        let is_right = found == *source && has_fact(&strict);
        if show_all || !is_right {
            println!("{}\t{question}\t{found}\t{strict}", if is_right { "right" } else { "WRONG" });
        }
        if show_all && strict.trim() != unchecked.trim() {
            println!("\tunchecked: {}", riposte_text::printable(&unchecked));
        }
    }
    let answerable = cases.iter().filter(|case| !case.source.is_empty()).count();
    println!("right source first: {sourced} of {answerable}");
    println!("right fact spoken: {right} of {answerable}");
    println!("unanswerable declined: {declined} of {}", cases.len() - answerable);
    println!("mean words of evidence: {}", evidence_words / generated.max(1));
    if llm.is_some() {
        println!("right fact spoken with no guard: {right_unchecked} of {answerable}");
        println!("answers that the guard let differ from the quote: {retold} of {generated}");
    }
    Ok(())
}

/// What strict mode speaks, and all that the model wrote.
fn generate(llm: &mut Llama, question: &str, evidence: &Evidence) -> Result<(String, String)> {
    let (conversation, cancel) = (ConversationId(0), Cancel::new());
    LanguageModel::begin(
        llm,
        conversation,
        question,
        Task::AnswerFrom(evidence.sentences()),
        &cancel,
    )?;
    let mut guard = evidence.clone().guard(question);
    let (mut strict, mut unchecked) = (String::new(), String::new());
    loop {
        match LanguageModel::next(llm, conversation, Slot::Quick, &cancel)? {
            Step::Text(text) => {
                let (Checked::More(speech) | Checked::Last(speech)) = guard.push(&text);
                strict += &speech;
                unchecked += &text;
            }
            Step::End => return Ok((strict + &guard.finish(), unchecked)),
            Step::Waiting | Step::Call(_) => {}
        }
    }
}

/// Gives filler random vectors, which cost the same to search and save minutes of embedding.
struct Padded(Arc<Bert>, usize);

impl Embedder for Padded {
    fn id(&self) -> &str {
        self.0.id()
    }

    fn embed_query(&self, text: &str) -> Result<Vec<f32>, EngineError> {
        self.0.embed_query(text)
    }

    fn embed_queries(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, EngineError> {
        self.0.embed_queries(texts)
    }

    fn embed_passage(&self, text: &str) -> Result<Vec<f32>, EngineError> {
        if !text.starts_with(FILLER) {
            return self.0.embed_passage(text);
        }
        let size = (self.1 as f32).sqrt().recip();
        Ok((0..self.1).map(|_| if fastrand::bool() { size } else { -size }).collect())
    }
}

/// The filler is the questions' own words shuffled, so that keyword search has the most to do.
fn time(documents: &Path, model: Arc<Bert>, cases: &[Case], passages: usize) -> Result<()> {
    let words = cases.iter().flat_map(|case| case.question.split(|c: char| !c.is_alphabetic()));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let mut random = fastrand::Rng::with_seed(1);
    let mut sentence = || {
        let words: Vec<_> = (0..12).filter_map(|_| random.choice(&words).copied()).collect();
        format!("{FILLER} {}.\n\n", words.join(" "))
    };
    let folder = tempfile::tempdir()?;
    fs::write(
        folder.path().join("filler.md"),
        (0..passages).map(|_| sentence()).collect::<String>(),
    )?;
    std::os::unix::fs::symlink(documents.canonicalize()?, folder.path().join("kiosk"))?;

    let dimensions = model.embed_query(FILLER)?.len();
    let library = open(folder.path(), Arc::new(Padded(model, dimensions)))?;
    let mut times = Vec::new();
    for case in cases {
        let started = Instant::now();
        library.find(&case.question)?;
        times.push(started.elapsed());
    }
    times.sort();
    let [median, p95, most] = [50, 95, 100].map(|percent| times[(times.len() - 1) * percent / 100]);
    println!(
        "retrieval among {} passages, embedding included: median {median:.1?}, p95 {p95:.1?}, most {most:.1?}",
        library.status().passages
    );
    Ok(())
}
