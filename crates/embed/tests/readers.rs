//! The catalogue's readers. The expected logits are from a float32 forward pass in NumPy or PyTorch.

use std::sync::Arc;

use riposte_core::Reader;
use riposte_embed::{Bert, CrossEncoder, Examiner, load_reader};
use riposte_testkit::model_file;

const ELECTRA: &str = "qnli-electra-base";
const ROBERTA: &str = "nli-minilm2-l6-h768";
const T5: &str = "flan-t5-base";

fn load(id: &str) -> Arc<dyn Reader> {
    load_reader(&model_file(id, "model.gguf"), 1).unwrap()
}

#[test]
fn logits_are_those_of_the_original_weights() {
    let cases: [(_, _, _, &[f32]); 6] = [
        (
            ELECTRA,
            "How much is breakfast?",
            "Breakfast: Gluten-free bread is available on request.",
            &[-7.65],
        ),
        (
            ELECTRA,
            "How deep is the small pool?",
            "Pool rules: Diving is allowed only at the deep end.",
            &[-7.71],
        ),
        (ROBERTA, "When does the sauna open?", "When does the sauna close?", &[4.21, -2.5, -1.52]),
        (
            T5,
            "How much is breakfast?",
            "Breakfast: Gluten-free bread is available on request.",
            &[-4.86],
        ),
        (T5, "How deep is the small pool?", "Pools: The small pool is 90 cm deep.", &[4.05]),
        (
            T5,
            "What does a map cost?",
            "Tours: The guided tour leaves the main hall at 11:30, \
             takes in the cellars, the chapel, the long gallery and \
             the walled garden, pauses for tea in the orangery, and ends at \
             the gift shop, where a map of the grounds costs $4.",
            &[4.56],
        ),
    ];
    for (id, question, text, expected) in cases {
        let logits = load(id).read(question, text).unwrap();
        let is_near = logits.iter().zip(expected).all(|(ours, theirs)| (ours - theirs).abs() < 0.3);
        assert!(is_near && logits.len() == expected.len(), "{question}: {logits:?}");
    }
}

#[test]
fn empty_and_endless_texts_get_a_score() {
    let long = "𒀀word ".repeat(5000);
    for reader in [ELECTRA, ROBERTA, T5].map(load) {
        for (question, text) in [("", ""), ("", &long[..]), (&long, &long)] {
            assert!(!reader.read(question, text).unwrap().is_empty());
        }
    }
}

#[test]
fn a_reader_and_an_embedder_are_not_taken_for_each_other() {
    let as_reader = CrossEncoder::load(&model_file("all-minilm-l6-v2", "model.gguf"), 1);
    assert!(as_reader.err().unwrap().to_string().contains("not a cross-encoder"));
    let as_embedder = Bert::load(&model_file(ELECTRA, "model.gguf"), 1);
    assert!(as_embedder.err().unwrap().to_string().contains("a reranker or a classifier"));
    let as_examiner = Examiner::load(&model_file(ELECTRA, "model.gguf"), 1);
    assert!(as_examiner.err().unwrap().to_string().contains("not T5"));
}
