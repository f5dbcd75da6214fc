//! Several voices as one, and espeak-ng's own.

use riposte_core::{Cancel, EngineError, Prosody, Synthesizer};
use riposte_tts::{Options, Piper, Voices};

use crate::{RATE, STEADY, decibels, options, say, silences};

const KOREAN: &str = "3분 타이머를 맞췄어요.";

fn without_piper(language: &str) -> Voices {
    let mut voices = Voices::new(Vec::new(), 1.0).unwrap();
    voices.set_usual_language(language);
    voices
}

/// The installed voice, claiming another language and sample rate.
fn disguised(language: &str, rate: &str) -> Piper {
    let (real, folder) = (options(), tempfile::tempdir().unwrap());
    let json = std::fs::read(real.voice.with_added_extension("json")).unwrap();
    let mut config: serde_json::Value = serde_json::from_slice(&json).unwrap();
    config["espeak"]["voice"] = language.into();
    config["audio"]["sample_rate"] = rate.parse().unwrap();
    let voice = folder.path().join("v.onnx");
    std::os::unix::fs::symlink(&real.voice, &voice).unwrap();
    std::fs::write(voice.with_added_extension("json"), config.to_string()).unwrap();
    Piper::load(&Options { voice, ..real }).unwrap()
}

#[test]
fn each_language_and_script_gets_its_voice_at_the_main_rate() {
    let english = Piper::load(&options()).unwrap();
    let mut voices =
        Voices::new(vec![disguised("nb", "44100").into(), english.into()], 1.0).unwrap();
    assert_eq!(voices.sample_rate(), 44_100);
    assert_eq!(voices.languages(), ["no", "en"]);
    voices.set_usual_language("en");
    assert_eq!(voices.synthesize("Hello.", STEADY).unwrap().len(), 2 * say("Hello.").len());

    let korean = without_piper("ko").synthesize(KOREAN, STEADY).unwrap();
    assert_eq!(voices.synthesize(KOREAN, STEADY).unwrap().len(), 2 * korean.len());
    let greeting = without_piper("ko").synthesize("안녕 ", STEADY).unwrap();
    let parts = say("Say ").len() + greeting.len() + say("now.").len();
    assert_eq!(voices.synthesize("Say 안녕 now.", STEADY).unwrap().len(), 2 * parts);
}

#[test]
fn a_named_voice_speaks_its_own_language_and_any_other_name_is_passed_over() {
    let (usual, main) = (say("Hello.").len(), || Piper::load(&options()).unwrap());
    assert_eq!(main().name(), "en_US-ljspeech-medium");
    let length = |voices: &mut Voices, language, voice| {
        voices.synthesize("Hello.", Prosody { language, voice, ..STEADY }).unwrap().len()
    };
    // At half the rate it takes longer, which tells the two apart.
    let mut slow = disguised("en", "11025");
    let longer = 2 * slow.synthesize("Hello.", STEADY).unwrap().len();
    assert!(longer > usual);
    let mut voices = Voices::new(vec![main().into(), slow.into()], 1.0).unwrap();
    assert_eq!(length(&mut voices, "en", "v"), longer);
    assert_eq!(length(&mut voices, "en", "alloy"), usual);

    let mut voices =
        Voices::new(vec![main().into(), disguised("de", "11025").into()], 1.0).unwrap();
    assert_eq!(length(&mut voices, "en", "v"), usual);
    assert_eq!(length(&mut voices, "", "v"), length(&mut voices, "de", ""));
}

#[test]
fn the_fallback_is_levelled_and_trimmed_like_piper() {
    for (language, text, pause) in
        [("ko", KOREAN, 200), ("zh", "今天天气很好，", 110), ("fr", "Il est midi", 20)]
    {
        let audio = without_piper(language).synthesize(text, STEADY).unwrap();
        assert!((-27.0..-19.0).contains(&decibels(&audio)), "{text}: {} dBFS", decibels(&audio));
        let silences = silences(&audio);
        assert!(silences[0] <= 35 && silences.iter().all(|ms| *ms < 250), "{text}: {silences:?}");
        assert!(silences[silences.len() - 1].abs_diff(pause) <= 5, "{text}: {silences:?}");
    }
}

#[test]
fn the_fallback_words_numbers_and_takes_text_only_as_text() {
    for (language, text, like) in [
        ("ko", "사과 3개", "사과 세 개"),
        ("en", "5 p.m.", "five PM."),
        ("en", "[[h@loU]]", "((h@loU))"),
        ("fr", "un \u{1}50S deux\0trois", "un  50S deux trois"),
        ("en", ". . .", ""),
    ] {
        let mut voices = without_piper(language);
        let [spoken, expected] = [text, like].map(|it| voices.synthesize(it, STEADY).unwrap());
        assert!(spoken == expected, "{text}");
    }
}

#[test]
fn the_fallback_streams_changes_speed_and_can_be_cancelled() {
    let (mut voices, cancel) = (without_piper("ko"), Cancel::new());
    let mut utterance = voices.speak(&KOREAN.repeat(100), STEADY, &cancel).unwrap();
    assert!(utterance.next(&cancel).unwrap().unwrap().len() < RATE / 2);
    cancel.cancel();
    assert!(matches!(utterance.next(&cancel), Err(EngineError::Cancelled)));
    let usual = voices.synthesize(KOREAN, STEADY).unwrap().len();
    assert!(
        voices.synthesize(KOREAN, Prosody { speed: 1.5, ..STEADY }).unwrap().len() < usual * 8 / 10
    );
}

#[test]
fn a_language_that_nothing_speaks_names_the_fix() {
    for language in ["zz", "../en", "en us"] {
        let mut voices = without_piper(language);
        assert!(voices.prepare(language).unwrap_err().to_string().contains("`tts.voices`"));
        assert!(voices.synthesize("Secret.", STEADY).unwrap_err().to_string().contains("no voice"));
        voices.set_usual_language("en");
        assert!(!voices.synthesize("Still here.", STEADY).unwrap().is_empty());
    }
    for speed in [0.0, f32::NAN] {
        let refusal = Voices::new(Vec::new(), speed).err().unwrap();
        assert!(refusal.to_string().contains("between 0.25 and 4"));
    }
}

#[test]
fn a_fixed_sentence_is_synthesised_once_for_each_speed() {
    let mut voices = Voices::new(vec![Piper::load(&options()).unwrap().into()], 1.0).unwrap();
    let mut say = |prosody| voices.synthesize("Your timer is done.", prosody).unwrap();
    // Piper never says a sentence the same way twice.
    let fixed = Prosody { is_fixed: true, ..Prosody::default() };
    let first = say(fixed);
    assert!(say(fixed) == first);
    assert!(say(Prosody::default()) != first && say(Prosody { speed: 1.5, ..fixed }) != first);
}
