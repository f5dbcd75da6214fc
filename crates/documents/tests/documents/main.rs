//! The library on real folders, with the real models.

mod conditions;
mod following;
mod kiosk;
mod mismatches;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use riposte_core::{Embedder, Reader};
use riposte_documents::{Earlier, Library, Options, READER_ID};
use riposte_embed::{Bert, T5Reader};

/// Only a hang takes this long.
const LONG: Duration = Duration::from_secs(300);

static ENGLISH: LazyLock<Arc<Bert>> = LazyLock::new(|| model("all-minilm-l6-v2"));

static T5: LazyLock<Arc<dyn Reader>> = LazyLock::new(|| {
    Arc::new(T5Reader::load(&riposte_testkit::model_file(READER_ID, "model.gguf"), 1).unwrap())
});

fn model(id: &str) -> Arc<Bert> {
    Arc::new(Bert::load(&riposte_testkit::model_file(id, "model.gguf"), 1).unwrap())
}

fn ready(options: Options, embedder: Arc<dyn Embedder>) -> Library {
    let library = Library::open(options, embedder, None, Some(T5.clone())).unwrap();
    assert!(library.wait_until_ready(LONG));
    library
}

/// The first source, and what is said. In English, `>>` separates a question from its follow-up.
fn answer(library: &Library, turns: &str) -> Option<(String, String)> {
    let mut turns = turns.split(" >> ");
    let mut finding = library.find(turns.next()?).unwrap();
    for turn in turns {
        let source = finding.answer.map(|answer| answer.sources[0].clone());
        let earlier = Earlier { question: finding.question, source };
        finding = library.find_after(&earlier, turn, &ENGLISH.embed_query(turn).unwrap()).unwrap();
    }
    finding.answer.map(|answer| (answer.sources[0].clone(), answer.text))
}

/// Each answer must hold its fact, or with an empty one be declined.
#[track_caller]
fn assert_all(library: &Library, cases: &[(&str, &str)]) {
    let said = cases.iter().map(|(turns, fact)| (turns, fact, answer(library, turns)));
    let wrong = said.filter(|(_, fact, said)| match said {
        Some((_, said)) => fact.is_empty() || !said.contains(**fact),
        None => !fact.is_empty(),
    });
    let wrong: Vec<_> = wrong.map(|case| format!("{case:?}")).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
