//! A tiny generated voice, for the kinds that the installed one is not: several speakers, letters
//! in place of phonemes, and a graph that cannot be split.

use riposte_core::Synthesizer;

use serde_json::json;
use tempfile::TempDir;

use super::onnx::field::*;
use super::onnx::{FLOAT, declare};
use super::split;
use super::wire::{bytes, integer};
use crate::{Options, Piper};

const INT64: u64 = 7;

fn node(op: &str, inputs: &[&str], output: &str, attributes: &[(&str, &[u64])]) -> Vec<u8> {
    let mut fields = vec![bytes(NODE_OP, op), bytes(NODE_OUTPUT, output)];
    fields.extend(inputs.iter().map(|name| bytes(NODE_INPUT, name)));
    for (name, values) in attributes {
        let list_of_integers = integer(20, 7);
        let mut attribute = vec![bytes(ATTRIBUTE_NAME, name), list_of_integers];
        attribute.extend(values.iter().map(|value| integer(ATTRIBUTE_INTEGERS, *value)));
        fields.push(bytes(NODE_ATTRIBUTE, attribute.concat()));
    }
    bytes(GRAPH_NODE, fields.concat())
}

fn weight(name: &str, shape: &[u64]) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(name.len() as u64);
    let values = (0..shape.iter().product()).flat_map(|_: u64| (random.f32() - 0.5).to_le_bytes());
    let (element, data) = (integer(2, FLOAT), bytes(9, values.collect::<Vec<u8>>()));
    let mut fields = vec![bytes(TENSOR_NAME, name), element, data];
    fields.extend(shape.iter().map(|size| integer(TENSOR_SHAPE, *size)));
    bytes(GRAPH_WEIGHT, fields.concat())
}

/// One frame for each id and 64 samples for each frame, with `activation` inside the vocoder.
fn model(activation: &str) -> Vec<u8> {
    let upsample: &[(&str, &[u64])] =
        &[("kernel_shape", &[16]), ("strides", &[8]), ("pads", &[4, 4])];
    let plain: &[(&str, &[u64])] = &[("kernel_shape", &[7]), ("pads", &[3, 3])];
    let dilated: &[(&str, &[u64])] =
        &[("kernel_shape", &[3]), ("dilations", &[9]), ("pads", &[9, 9])];
    let graph = [
        node("Gather", &["letters", "input"], "embedded", &[]),
        node("Transpose", &["embedded"], "latent", &[("perm", &[0, 2, 1])]),
        node("Gather", &["speakers", "sid"], "speaker", &[]),
        node("Conv", &["latent", "dec.conv_pre.weight"], "a", plain),
        node("Add", &["a", "speaker"], "b", &[]),
        node("ConvTranspose", &["b", "up"], "c", upsample),
        node("Conv", &["c", "residual"], "d", dilated),
        node("Add", &["c", "d"], "e", &[]),
        node(activation, &["e"], "f", &[]),
        node("ConvTranspose", &["f", "up"], "g", upsample),
        node("Conv", &["g", "post"], "h", plain),
        node("Tanh", &["h"], "output", &[]),
        weight("letters", &[16, 4]),
        weight("speakers", &[3, 4, 1]),
        weight("dec.conv_pre.weight", &[4, 4, 7]),
        weight("up", &[4, 4, 16]),
        weight("residual", &[4, 4, 3]),
        weight("post", &[1, 4, 7]),
        bytes(GRAPH_NAME, "toy"),
        bytes(GRAPH_INPUT, declare("input", INT64)),
        bytes(GRAPH_INPUT, declare("input_lengths", INT64)),
        bytes(GRAPH_INPUT, declare("scales", FLOAT)),
        bytes(GRAPH_INPUT, declare("sid", INT64)),
        bytes(GRAPH_OUTPUT, declare("output", FLOAT)),
    ];
    let (ir_version, operator_set) = (integer(1, 8), bytes(8, integer(2, 15)));
    [ir_version, operator_set, bytes(MODEL_GRAPH, graph.concat())].concat()
}

fn voice(activation: &str) -> (TempDir, Options) {
    riposte_native::onnx::load_runtime(&riposte_testkit::onnx_runtime()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let config = json!({
        "audio": { "sample_rate": 16000 },
        "phoneme_type": "text",
        "phoneme_id_map": {
            "_": [0], "^": [1], "$": [2], " ": [3], ".": [4], ",": [5],
            "a": [6], "b": [7], "e": [8], "\u{301}": [9], "ae": [10, 11],
        },
        "phoneme_map": { "x": ["b", "a"] },
        "vowel_clusters": [["a", "e"]],
        "num_speakers": 3,
        "speaker_id_map": { "ada": 0, "bo": 1, "cy": 2 },
    });
    let voice = folder.path().join("toy.onnx");
    std::fs::write(&voice, model(activation)).unwrap();
    std::fs::write(folder.path().join("toy.onnx.json"), config.to_string()).unwrap();
    (folder, Options { voice, threads: 1, speaker: None })
}

#[test]
fn margins_follow_from_the_layers() {
    let parts = split(&model("Tanh")).unwrap();
    // 3 frames become 3 * 8 + 4 steps, and 9 more make 37. Then 4 + 3 samples.
    assert_eq!((parts.coarse.reach.stretch, parts.coarse.reach.margin()), (8, 5));
    assert_eq!((parts.fine.reach.stretch, parts.fine.reach.margin()), (8, 1));
}

#[test]
fn each_speaker_streams_as_it_sounds_whole() {
    let (_folder, options) = voice("Tanh");
    let text = "abba babe ebb ".repeat(8);
    let [bo, one, two] = ["bo", "1", "2"].map(|speaker| {
        let options = Options { speaker: Some(speaker.into()), ..options.clone() };
        let mut piper = Piper::load(&options).unwrap();
        assert!(piper.streams());
        let streamed = piper.synthesize(&text, Default::default()).unwrap();
        let whole =
            Piper::load_whole(&options).unwrap().synthesize(&text, Default::default()).unwrap();
        assert!(streamed.len() == whole.len() && whole.len() > 10_000);
        assert!(streamed.iter().zip(&whole).all(|(ours, theirs)| (ours - theirs).abs() < 1e-5));
        streamed
    });
    assert!(bo == one && one != two);

    let error = Piper::load(&Options { speaker: Some("3".into()), ..options }).err().unwrap();
    assert!(error.to_string().contains("0 to 2, or a name such as ada, bo, cy"), "{error}");
}

#[test]
fn letters_are_folded_decomposed_mapped_and_clustered() {
    let (_folder, options) = voice("Tanh");
    let ids = Piper::load(&options).unwrap().phoneme_ids("É$x☃ae.").unwrap();
    assert_eq!(ids, [[1, 0, 8, 0, 9, 0, 7, 0, 6, 0, 10, 11, 0, 4, 0, 2]]);
}

#[test]
fn a_vocoder_that_sees_the_whole_chunk_runs_whole() {
    let (_folder, options) = voice("Softmax");
    let mut piper = Piper::load(&options).unwrap();
    assert!(!piper.streams());
    assert!(!piper.synthesize("abba babe.", Default::default()).unwrap().is_empty());
}

#[test]
fn a_damaged_file_never_panics_the_splitter() {
    let model = model("Tanh");
    let mut random = fastrand::Rng::with_seed(1);
    for index in 0..model.len() {
        assert!(split(&model[..index]).is_err());
        let mut damaged = model.clone();
        damaged[index] = random.u8(..);
        let _either_way = split(&damaged);
    }
}
