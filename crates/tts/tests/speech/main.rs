//! The installed voice, end to end.

mod kokoro;
mod voices;

use std::path::Path;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use riposte_core::{Cancel, EngineError, Prosody, Synthesizer};
use riposte_testkit::{model_file, onnx_runtime, rms};
use riposte_tts::{Options, Piper};

const RATE: usize = 22_050;
const BLOCK: usize = RATE / 200;

const STEADY: Prosody =
    Prosody { language: "", voice: "", speed: 1.0, is_steady: true, is_fixed: false };

fn options() -> Options {
    riposte_native::onnx::load_runtime(&onnx_runtime()).unwrap();
    let voice = model_file("en_US-ljspeech-medium", "voice.onnx");
    Options { voice, threads: 1, speaker: None }
}

fn piper() -> MutexGuard<'static, Piper> {
    static PIPER: LazyLock<Mutex<Piper>> =
        LazyLock::new(|| Mutex::new(Piper::load(&options()).unwrap()));
    PIPER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn say(text: &str) -> Vec<f32> {
    piper().synthesize(text, STEADY).unwrap()
}

fn decibels(audio: &[f32]) -> f32 {
    20.0 * rms(audio).log10()
}

/// The milliseconds of quiet before, between and after the audible blocks.
fn silences(audio: &[f32]) -> Vec<usize> {
    let audible: Vec<bool> = audio.chunks(BLOCK).map(|block| decibels(block) > -45.0).collect();
    audible.split(|audible| *audible).map(|quiet| quiet.len() * 5).collect()
}

#[test]
fn windows_join_into_the_samples_of_the_unsplit_voice() {
    let text = "First, boil the water; then add the pasta. Is it soft?";
    let whole = Piper::load_whole(&options()).unwrap().synthesize(text, STEADY).unwrap();
    let never = Cancel::new();
    assert!(piper().streams());
    let mut utterance = piper().speak(text, STEADY, &never).unwrap();
    let windows: Vec<_> = std::iter::from_fn(|| utterance.next(&never).unwrap()).collect();
    assert!(windows[0].len() < RATE / 6 && windows.iter().all(|window| window.len() < RATE));
    assert!(windows.iter().any(|window| window.len() > RATE / 3));
    let streamed = windows.concat();
    assert_eq!(streamed.len(), whole.len());
    assert!(streamed.iter().zip(&whole).all(|(ours, theirs)| (ours - theirs).abs() < 1e-4));
}

#[test]
fn a_chunk_starts_at_once_and_ends_with_the_pause_of_its_punctuation() {
    for (text, pause) in [("Fifty five of the", 20), ("However,", 110), ("That is all.", 200)] {
        let audio = say(text);
        let silences = silences(&audio);
        assert!(silences[0] <= 35, "{text}: {silences:?}");
        assert!(silences[silences.len() - 1].abs_diff(pause) <= 5, "{text}: {silences:?}");
        assert_eq!((audio[0], audio[audio.len() - 1]), (0.0, 0.0), "{text} would click");
    }
}

#[test]
fn chunks_in_a_row_keep_one_level_and_never_seem_to_stall() {
    let chunks =
        ["Yes.", "Well, now; the tower", "is made of iron,", "and it is very tall."].map(say);
    for chunk in &chunks {
        assert!((-27.0..-15.0).contains(&decibels(chunk)), "{} dBFS", decibels(chunk));
        assert!(chunk.iter().all(|sample| sample.abs() < 1.0));
    }
    assert!(silences(&chunks.concat()).iter().all(|silence| *silence < 250));
}

#[test]
fn phoneme_ids_are_those_of_the_piper_tts_package() {
    for line in include_str!("phoneme_ids.tsv").lines() {
        let (text, expected) = line.split_once('\t').unwrap();
        let expected: Vec<Vec<i64>> = serde_json::from_str(expected).unwrap();
        assert_eq!(piper().phoneme_ids(text).unwrap(), expected, "{text}");
    }
}

#[test]
fn a_long_sentence_is_cut_into_bounded_runs_that_lose_no_word() {
    let b = 15; // The id of the "b" in "rubber".
    for (phrase, times) in [("rubber ducks ", 400), ("rubber ducks, ", 100)] {
        let runs = piper().phoneme_ids(&phrase.repeat(times)).unwrap();
        assert!(runs.iter().all(|ids| ids.len() <= 503));
        assert_eq!(runs.concat().iter().filter(|id| **id == b).count(), times);
    }
}

#[test]
fn text_with_nothing_to_say_is_silent() {
    for text in ["", " \n", ". . . .", "\"\"", "\0"] {
        assert!(say(text).is_empty(), "{text:?}");
    }
}

#[test]
fn cancelling_stops_an_utterance_and_spares_the_voice() {
    let cancel = Cancel::new();
    let mut utterance = piper().speak("This will be cut short.", STEADY, &cancel).unwrap();
    assert!(utterance.next(&cancel).unwrap().is_some());
    cancel.cancel();
    assert!(matches!(utterance.next(&cancel), Err(EngineError::Cancelled)));
    assert!(matches!(piper().speak("Never said.", STEADY, &cancel), Err(EngineError::Cancelled)));
    assert!(!say("Still here.").is_empty());
}

#[test]
fn speed_shortens_the_speech() {
    let text = "The kettle is boiling now.";
    let fast = piper().synthesize(text, Prosody { speed: 1.5, ..STEADY }).unwrap();
    assert!(fast.len() < say(text).len() * 9 / 10);
}

#[test]
fn a_missing_or_damaged_voice_or_setting_names_the_cause() {
    let good = options();
    let folder = tempfile::tempdir().unwrap();
    let (voice, json) = (folder.path().join("v.onnx"), folder.path().join("v.onnx.json"));
    let refusal = |options: Options| Piper::load(&options).err().unwrap().to_string();
    let blames = |file: &Path| {
        let message = refusal(Options { voice: voice.clone(), ..good.clone() });
        let expected = format!("{}: ", file.display());
        assert!(message.contains(&expected) && message.contains("models pull"), "{message}");
    };
    blames(&voice);
    std::fs::write(&voice, &std::fs::read(&good.voice).unwrap()[..1_000_000]).unwrap();
    blames(&json);
    let config = std::fs::read_to_string(good.voice.with_added_extension("json")).unwrap();
    for damaged in ["{\"audio\":", &config.replace("22050", "0")] {
        std::fs::write(&json, damaged).unwrap();
        blames(&json);
    }
    std::fs::write(&json, &config).unwrap();
    blames(&voice);

    std::fs::write(&json, config.replace("\"espeak\",", "\"pinyin\",")).unwrap();
    assert!(refusal(Options { voice, ..good.clone() }).contains("phoneme type \"pinyin\""));
    assert!(refusal(Options { speaker: Some("ada".into()), ..good }).contains("only one"));
}

#[test]
fn a_voice_whose_weights_make_no_sound_is_called_damaged() {
    let (real, folder) = (options(), tempfile::tempdir().unwrap());
    let voice = folder.path().join("v.onnx");
    let mut bytes = std::fs::read(&real.voice).unwrap();
    let middle = bytes.len() * 3 / 5;
    bytes[middle..middle + 4096].fill(0xFF);
    std::fs::write(&voice, bytes).unwrap();
    let [from, to] = [&real.voice, &voice].map(|path| path.with_added_extension("json"));
    std::fs::copy(from, to).unwrap();
    let error = Piper::load(&Options { voice, ..real }).err().unwrap().to_string();
    assert!(error.contains("damaged"), "{error}");
}
