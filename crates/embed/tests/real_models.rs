//! Both of the catalogue's embedding models, and files that are not such models.

use std::fs::{self, OpenOptions};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::thread;

use llama_cpp_2::context::params::LlamaContextParams;
use llama_cpp_2::llama_batch::LlamaBatch;
use llama_cpp_2::model::LlamaModel;
use llama_cpp_2::model::params::LlamaModelParams;
use riposte_core::Embedder;
use riposte_embed::Bert;
use riposte_native::llama_backend;
use riposte_testkit::model_file;
use tempfile::TempDir;

const ENGLISH_ID: &str = "all-minilm-l6-v2";
const MULTILINGUAL_ID: &str = "multilingual-minilm-l12-v2";

static ENGLISH: LazyLock<Bert> = LazyLock::new(|| Bert::load(&file(ENGLISH_ID), 1).unwrap());
static MULTILINGUAL: LazyLock<Bert> =
    LazyLock::new(|| Bert::load(&file(MULTILINGUAL_ID), 1).unwrap());

const PASSAGES: [&str; 4] = [
    "The museum closes at six in the evening.",
    "Restrooms are on the ground floor, beside the lifts.",
    "Admission is twelve dollars for adults.",
    "Dogs and other animals must stay outside.",
];

fn file(id: &str) -> PathBuf {
    model_file(id, "model.gguf")
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The index of the passage that lies nearest to each query.
fn nearest(model: &Bert, queries: [&str; 4]) -> [usize; 4] {
    let passages = PASSAGES.map(|text| model.embed_passage(text).unwrap());
    queries.map(|text| {
        let query = model.embed_query(text).unwrap();
        let score = |index: &usize| dot(&query, &passages[*index]);
        (0..passages.len()).max_by(|a, b| score(a).total_cmp(&score(b))).unwrap()
    })
}

/// A copy of the English model that may be damaged.
fn copy(folder: &TempDir) -> (PathBuf, fs::File) {
    let path = folder.path().join("model.gguf");
    fs::copy(file(ENGLISH_ID), &path).unwrap();
    let handle = OpenOptions::new().write(true).open(&path).unwrap();
    (path, handle)
}

#[track_caller]
fn assert_refused(path: &Path, words: &str) {
    let message = Bert::load(path, 1).err().expect("it is refused").to_string();
    assert!(message.contains(words) && message.contains(path.to_str().unwrap()), "{message}");
}

#[test]
fn a_question_lies_nearest_to_its_answer() {
    let english = [
        "How late are you open?",
        "Where is the toilet?",
        "What does a ticket cost?",
        "Can I bring my puppy?",
    ];
    let korean = [
        "박물관은 몇 시에 문을 닫나요?",
        "화장실이 어디예요?",
        "입장료는 얼마예요?",
        "강아지를 데려가도 되나요?",
    ];
    assert_eq!(nearest(&ENGLISH, english), [0, 1, 2, 3]);
    assert_eq!(nearest(&MULTILINGUAL, english), [0, 1, 2, 3]);
    assert_eq!(nearest(&MULTILINGUAL, korean), [0, 1, 2, 3]);
}

#[test]
fn vectors_agree_with_those_of_llama_cpp() {
    // Over 64 tokens, from which ggml's attention takes another path.
    let long = PASSAGES.join(" ").repeat(2);
    for (id, model, foreign) in [
        (ENGLISH_ID, &ENGLISH, "Crème brûlée, s'il vous plaît!"),
        (MULTILINGUAL_ID, &MULTILINGUAL, "카페는 2층에 있습니다."),
    ] {
        let params = LlamaModelParams::default().with_n_gpu_layers(0);
        let reference = LlamaModel::load_from_file(llama_backend(), file(id), &params).unwrap();
        let params = LlamaContextParams::default().with_n_threads(1).with_n_threads_batch(1);
        let mut context =
            reference.new_context(llama_backend(), params.with_embeddings(true)).unwrap();
        for text in [PASSAGES[1], foreign, &long] {
            let tokens = reference.vocab().tokenize(text.as_bytes(), true, false);
            let mut batch = LlamaBatch::new(tokens.len(), 1);
            batch.add_sequence(&tokens, 0, true).unwrap();
            context.encode(&mut batch).unwrap();
            let expected = context.embeddings_seq_ith(0).unwrap();
            let cosine =
                dot(&model.embed_passage(text).unwrap(), expected) / dot(expected, expected).sqrt();
            assert!(cosine > 0.997, "{id}: {cosine} for {text}");
        }
    }
}

#[test]
fn any_text_gives_a_unit_vector() {
    let odd =
        ["", " \n\t", "\0\u{1b}\u{7f}\u{200b}\u{feff}", "[SEP] </s> <mask>", "▁▁", "\u{301}😀"];
    let huge = ["x", "시", "\u{301}", "ﷺ", "? "].map(|text| text.repeat(1 << 20));
    for model in [&ENGLISH, &MULTILINGUAL] {
        for text in odd.into_iter().chain(huge.iter().map(String::as_str)) {
            for vector in [model.embed_query(text).unwrap(), model.embed_passage(text).unwrap()] {
                assert!(vector.len() == 384 && (dot(&vector, &vector) - 1.0).abs() < 1e-4);
            }
        }
    }
}

#[test]
fn only_the_start_of_a_long_text_counts_and_a_passage_has_more_of_it() {
    let ending = |words: usize, end: &str| format!("{}{end}", "day ".repeat(words));
    let query = |words, end| ENGLISH.embed_query(&ending(words, end)).unwrap();
    let passage = |words, end| ENGLISH.embed_passage(&ending(words, end)).unwrap();
    assert_ne!(query(61, "cat"), query(61, "dog"));
    assert_eq!(query(62, "cat"), query(62, "dog"));
    assert_ne!(passage(253, "cat"), passage(253, "dog"));
    assert_eq!(passage(254, "cat"), passage(254, "dog"));
}

#[test]
fn queries_on_two_threads_and_passages_at_the_same_time_agree() {
    let model = Bert::load(&file(ENGLISH_ID), 2).unwrap();
    let (queries, passages) = thread::scope(|scope| {
        let passages = scope.spawn(|| PASSAGES.map(|text| model.embed_passage(text).unwrap()));
        (PASSAGES.map(|text| model.embed_query(text).unwrap()), passages.join().unwrap())
    });
    assert!(queries.iter().zip(&passages).all(|(query, passage)| dot(query, passage) > 0.999));
}

#[test]
fn queries_that_share_a_pass_do_not_see_each_other() {
    // The long one fills a pass, and the last two fill one exactly.
    let (long, half) = ("day ".repeat(100), "day ".repeat(30));
    let texts = ["cat", PASSAGES[0], "", PASSAGES[3], &long, &half, &half.replace("day", "dog")];
    for model in [&ENGLISH, &MULTILINGUAL] {
        let together = model.embed_queries(&texts).unwrap();
        assert_eq!(together.len(), texts.len());
        for (text, vector) in texts.iter().zip(together) {
            assert!(dot(&vector, &model.embed_query(text).unwrap()) > 0.999, "{text}");
        }
        assert!(model.embed_queries(&[]).unwrap().is_empty());
    }
}

#[test]
fn the_id_follows_the_weights_and_not_the_path() {
    let folder = TempDir::new().unwrap();
    let (path, handle) = copy(&folder);
    assert_eq!(Bert::load(&path, 1).unwrap().id(), ENGLISH.id());
    // Among the words' vectors.
    handle.write_all_at(&[0; 64], 8 << 20).unwrap();
    assert_ne!(Bert::load(&path, 1).unwrap().id(), ENGLISH.id());
}

#[test]
fn other_files_are_refused_with_the_reason() {
    let folder = TempDir::new().unwrap();
    assert_refused(&folder.path().join("absent.gguf"), "check the path");
    assert_refused(folder.path(), "not a file");
    assert_refused(&model_file("whisper-base", "model.bin"), "GGUF format");
    assert_refused(&file("smollm2-135m"), "not BERT");
}

#[test]
fn a_damaged_header_is_an_error_and_never_an_abort() {
    let folder = TempDir::new().unwrap();
    let (path, handle) = copy(&folder);
    let original = fs::read(&path).unwrap();
    for (key, value, says) in [
        ("bert.block_count", 7, "blk.6.attn_q.weight"),
        ("bert.block_count", u32::MAX, "bert.block_count"),
        ("bert.context_length", 1, "bert.context_length"),
        ("bert.context_length", u32::MAX, "position_embd.weight"),
        ("bert.embedding_length", 0, "bert.embedding_length"),
        ("bert.feed_forward_length", 32, "blk.0.ffn_up.weight"),
        ("bert.attention.head_count", 5, "head_count"),
        ("bert.attention.layer_norm_epsilon", (-1f32).to_bits(), "epsilon"),
        ("bert.pooling_type", 4, "pools by neither"),
        ("tokenizer.ggml.bos_token_id", 30_522, "bos_token_id"),
        ("tokenizer.ggml.tokens", 99, "header is corrupt"),
    ] {
        // The value follows its key and four bytes of type.
        let found = original.windows(key.len()).position(|bytes| bytes == key.as_bytes());
        let at = found.unwrap() + key.len() + 4;
        handle.write_all_at(&value.to_le_bytes(), at as u64).unwrap();
        assert_refused(&path, says);
        handle.write_all_at(&original[at..at + 4], at as u64).unwrap();
    }
    handle.write_all_at(&[0xFF; 64], original.len() as u64 - 64).unwrap();
    assert_refused(&path, "give no vector");
}

#[test]
fn a_file_cut_short_is_an_error_even_after_loading() {
    let folder = TempDir::new().unwrap();
    let (path, handle) = copy(&folder);
    let model = Bert::load(&path, 1).unwrap();
    for length in [handle.metadata().unwrap().len() - 1, 1 << 20, 100_000, 10, 0] {
        handle.set_len(length).unwrap();
        assert_refused(&path, "cut short");
    }
    let message = model.embed_query("my secret").unwrap_err().to_string();
    assert!(message.contains("cut short") && !message.contains("secret"), "{message}");
}
