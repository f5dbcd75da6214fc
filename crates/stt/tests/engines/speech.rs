//! What every engine must do with speech, silence and cancelling.

use riposte_core::{Cancel, EngineError, Hearing, Transcriber};
use riposte_stt::Options;
use riposte_testkit::{silence, speech, speech_in};

use crate::{framed, hear, options, short_window, spoken, whisper_cpp, words};

fn engines(options: &Options) -> [Box<dyn Transcriber>; 2] {
    [Box::new(short_window(options)), Box::new(whisper_cpp(options))]
}

#[test]
fn a_question_is_transcribed_despite_samples_that_are_not_numbers() {
    let mut audio = spoken("What is the capital of France?");
    (audio[10], audio[20]) = (f32::NAN, f32::INFINITY);
    for mut engine in engines(&options()) {
        let heard = hear(&mut *engine, &audio);
        assert_eq!(heard.text, "What is the capital of France?");
        assert!(
            !heard.retried && heard.no_speech < Some(0.5) && heard.ending > Some(0.5),
            "{heard:?}"
        );
    }
}

#[test]
fn short_utterance_dropped_a_brief_no_is_heard() {
    let mut no = speech("No.");
    no.truncate(16 * 180);
    for mut engine in engines(&options()) {
        assert_eq!(words(&hear(&mut *engine, &framed(no.clone()))), "no");
        assert!(hear(&mut *engine, &no[1000..1002]).tokens.len() <= 16);
    }
}

#[test]
fn no_speech_score_broken_silence_gives_no_text() {
    for mut engine in engines(&Options { language: None, ..options() }) {
        for audio in [silence(3.0), silence(0.0), silence(100.0), vec![0.25; 16_000]] {
            let heard = hear(&mut *engine, &audio);
            assert_eq!((heard.text.as_str(), heard.no_speech), ("", Some(1.0)));
        }
    }
}

#[test]
fn the_language_is_detected() {
    let german = framed(speech_in("de", "Guten Morgen, wie ist das Wetter heute in Berlin?"));
    for mut engine in engines(&Options { language: None, ..options() }) {
        let heard = hear(&mut *engine, &german);
        assert!(heard.language == "de" && heard.text.contains("Berlin"), "{heard:?}");
    }
}

#[test]
fn a_hint_decides_the_spelling() {
    let audio = spoken("Please call Katherine now.");
    for mut engine in engines(&Options { vocabulary: "Kathryn, Geoff.".into(), ..options() }) {
        assert_eq!(words(&hear(&mut *engine, &audio)), "please call kathryn now");
    }
}

#[test]
fn audio_over_thirty_seconds_keeps_both_ends() {
    let audio =
        [spoken("What time is it?"), silence(29.0), spoken("Thank you very much.")].concat();
    for mut engine in engines(&options()) {
        assert_eq!(words(&hear(&mut *engine, &audio)), "what time is it thank you very much");
    }
}

#[test]
fn abort_callback_unsound_only_the_cancelled_call_stops() {
    let audio = spoken("What time is it?");
    for mut engine in engines(&options()) {
        for _ in 0..20 {
            assert_eq!(words(&hear(&mut *engine, &audio)), "what time is it");
        }
        // Ten minutes of audio, so that the flag is set while the call is under way.
        let (long, cancel) = (audio.repeat(400), Cancel::new());
        let result = std::thread::scope(|scope| {
            let call = scope.spawn(|| engine.transcribe(Hearing::of(&long), &cancel));
            std::thread::sleep(std::time::Duration::from_millis(200));
            cancel.cancel();
            call.join().unwrap()
        });
        assert!(matches!(result, Err(EngineError::Cancelled)));
        assert_eq!(words(&hear(&mut *engine, &audio)), "what time is it");
    }
}
