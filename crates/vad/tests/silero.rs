//! Silero on its real weights.

use ort::value::Tensor;
use riposte_core::{FRAME, VoiceDetector};
use riposte_native::onnx;
use riposte_testkit::{model_file, onnx_runtime, pink_noise, silence, speech};
use riposte_vad::Silero;

fn silero() -> Silero {
    onnx::load_runtime(&onnx_runtime()).unwrap();
    Silero::load(&model_file("silero-vad", "model.onnx")).unwrap()
}

fn scores(silero: &mut Silero, audio: &[f32]) -> Vec<f32> {
    audio.as_chunks::<FRAME>().0.iter().map(|frame| silero.score(frame).unwrap()).collect()
}

/// The model run directly on overlapping windows of the whole clip.
fn reference(audio: &[f32], context: usize) -> Vec<f32> {
    let mut session =
        onnx::session(&std::fs::read(model_file("silero-vad", "model.onnx")).unwrap(), 1).unwrap();
    let mut state = vec![0.0f32; 256];
    let score = |window: &[f32]| {
        let inputs = ort::inputs![
            "input" => Tensor::from_array(([1, window.len()], window.to_vec())).unwrap(),
            "state" => Tensor::from_array(([2, 1, 128], state.clone())).unwrap(),
            "sr" => Tensor::from_array(((), vec![16_000i64])).unwrap(),
        ];
        let outputs = session.run(inputs).unwrap();
        state = outputs["stateN"].try_extract_tensor().unwrap().1.to_vec();
        outputs["output"].try_extract_tensor::<f32>().unwrap().1[0]
    };
    [&vec![0.0; context], audio]
        .concat()
        .windows(context + FRAME)
        .step_by(FRAME)
        .map(score)
        .collect()
}

#[test]
fn vad_missing_context_scores_match_those_from_576_sample_windows() {
    let quiet: Vec<f32> =
        speech("Turn on the kitchen light.").iter().map(|sample| sample * 0.05).collect();
    let audio = [silence(0.5), quiet, silence(0.5)].concat();
    let ours = scores(&mut silero(), &audio);
    let furthest = |other: Vec<f32>| {
        assert_eq!(other.len(), ours.len());
        ours.iter().zip(other).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
    };
    assert!(furthest(reference(&audio, 64)) < 1e-3);
    assert!(furthest(reference(&audio, 0)) > 0.05, "the clip must tell the two inputs apart");
    assert!(ours.iter().filter(|&&score| score > 0.5).count() > 20);
}

#[test]
fn noise_is_not_speech_and_a_reset_forgets_it() {
    let (mut silero, noise) = (silero(), pink_noise(3.0, -35.0));
    let first = scores(&mut silero, &noise);
    assert!(first.iter().all(|&score| score < 0.5));
    silero.reset();
    assert_eq!(scores(&mut silero, &noise), first);
}

#[test]
fn after_a_long_quiet_even_faint_speech_wakes_it_as_keen_as_new() {
    let word: Vec<f32> =
        speech("Turn on the kitchen light.").iter().map(|sample| sample * 0.05).collect();
    let (mut silero, clip) = (silero(), [vec![0.0; FRAME], word].concat());
    let fresh = scores(&mut silero, &clip);
    silero.reset();
    assert_eq!(scores(&mut silero, &vec![0.0; 600 * FRAME])[100..], [0.0; 500]);
    assert_eq!(scores(&mut silero, &clip)[1..], fresh[1..]);
    assert!(fresh.iter().filter(|&&score| score > 0.5).count() > 4);
}

#[test]
fn another_file_is_refused_with_the_fix() {
    onnx::load_runtime(&onnx_runtime()).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "not a model").unwrap();
    let message = Silero::load(file.path()).err().unwrap().to_string();
    assert!(message.contains("riposte models pull silero-vad"), "{message}");
}
