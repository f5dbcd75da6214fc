//! Kokoro's voices, end to end.

use riposte_core::{Cancel, Prosody, Synthesizer};
use riposte_testkit::{kokoro_voice, model_file, onnx_runtime};
use riposte_tts::Kokoro;

use crate::{STEADY, decibels};

const RATE: usize = 24_000;

#[test]
fn each_voice_streams_at_one_level_with_no_silence_around_its_words() {
    riposte_native::onnx::load_runtime(&onnx_runtime()).unwrap();
    let model = model_file("kokoro-82m", "model.onnx");
    let files = ["am_michael", "bf_emma"].map(kokoro_voice);
    let (mut voices, never) = (Kokoro::load(&model, &files, 1).unwrap(), Cancel::new());
    assert_eq!(voices.iter().map(Kokoro::name).collect::<Vec<_>>(), ["am_michael", "bf_emma"]);
    for voice in &mut voices {
        for text in ["Yes.", "The tower", "is made of iron."] {
            let mut utterance = voice.speak(text, STEADY, &never).unwrap();
            let windows: Vec<_> = std::iter::from_fn(|| utterance.next(&never).unwrap()).collect();
            assert!(windows.len() > 1 && windows[0].len() <= RATE / 2, "{text}");
            let audio = windows.concat();
            let level = decibels(&audio);
            assert!((-27.0..-15.0).contains(&level), "{text}: {level} dBFS");
            assert!(decibels(&audio[..RATE / 10]) > -45.0, "{text} starts late");
            assert_eq!((audio[0], audio[audio.len() - 1]), (0.0, 0.0), "{text} would click");
        }
    }
    let mut length =
        |text, speed| voices[0].synthesize(text, Prosody { speed, ..STEADY }).unwrap().len();
    assert!(length("It is boiling.", 1.5) < length("It is boiling.", 1.0) * 9 / 10);
    assert_eq!(length(". . .", 1.0), 0);
}

#[test]
fn a_wrong_file_is_named_with_its_fix() {
    riposte_native::onnx::load_runtime(&onnx_runtime()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let [model, voice] = ["model.onnx", "af_short.bin"].map(|name| folder.path().join(name));
    std::fs::write(&voice, [0; 100]).unwrap();
    let voices = [voice];
    let refusal = |model| Kokoro::load(model, &voices, 1).err().unwrap().to_string();
    assert!(refusal(&model).contains("tokenizer.json"));

    let tokenizer = model_file("kokoro-82m", "tokenizer.json");
    std::fs::copy(tokenizer, folder.path().join("tokenizer.json")).unwrap();
    std::fs::copy(model_file("en_US-ljspeech-medium", "voice.onnx"), &model).unwrap();
    assert!(refusal(&model).contains("not Kokoro-82M"));
    let real = model_file("kokoro-82m", "model.onnx");
    assert!(refusal(&real).contains("af_short.bin: it has 100 bytes"));
}
