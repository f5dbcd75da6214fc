//! The catalogue's reader. The expected log-odds are from `crates/documents/fit/reader.py`.

use riposte_core::Reader;
use riposte_embed::{Bert, T5Reader};
use riposte_testkit::model_file;

const READER: &str = "flan-t5-reader-1";

fn load() -> T5Reader {
    T5Reader::load(&model_file(READER, "model.gguf"), 1).unwrap()
}

#[test]
fn log_odds_are_those_of_the_fitted_weights() {
    let cases = [
        ("How much is breakfast?", "Breakfast: Gluten-free bread is available on request.", -15.4),
        ("How deep is the small pool?", "Pools: The small pool is 90 cm deep.", 10.8),
        (
            "What does a map cost?",
            "Tours: The guided tour leaves the main hall at 11:30, \
             takes in the cellars, the chapel, the long gallery and \
             the walled garden, pauses for tea in the orangery, and ends at \
             the gift shop, where a map of the grounds costs $4.",
            9.0,
        ),
    ];
    let reader = load();
    for (question, passage, expected) in cases {
        let log_odds = reader.read(question, passage).unwrap();
        assert!((log_odds - expected).abs() < 0.8, "{question}: {log_odds}");
    }
}

#[test]
fn empty_and_endless_texts_get_a_score() {
    let (reader, long) = (load(), "𒀀word ".repeat(5000));
    for (question, passage) in [("", ""), ("", &long[..]), (&long, &long)] {
        assert!(reader.read(question, passage).unwrap().is_finite());
    }
}

#[test]
fn a_reader_and_an_embedder_are_not_taken_for_each_other() {
    let as_reader = T5Reader::load(&model_file("all-minilm-l6-v2", "model.gguf"), 1);
    assert!(as_reader.err().unwrap().to_string().contains("not T5"));
    let as_embedder = Bert::load(&model_file(READER, "model.gguf"), 1);
    assert!(as_embedder.err().unwrap().to_string().contains("not BERT"));
}
