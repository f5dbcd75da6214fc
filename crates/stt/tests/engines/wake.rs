//! Wake phrases on the real model.

use riposte_core::{Cancel, Hearing, Transcriber, Transcript, Wake, WakeCheck};
use riposte_stt::{Options, ShortWindow};
use riposte_testkit::{RATE, pink_noise, speech, speech_in};

use crate::{framed, options, short_window, spoken, whisper_cpp, words};

fn waking(phrases: &[&str]) -> Options {
    Options { wake_phrases: phrases.iter().map(ToString::to_string).collect(), ..options() }
}

fn check(engine: &mut dyn Transcriber, audio: &[f32], wake: WakeCheck) -> Transcript {
    engine.transcribe(Hearing { wake, ..Hearing::of(audio) }, &Cancel::new()).unwrap()
}

fn phrase(heard: &Transcript) -> Option<&str> {
    heard.wake.as_ref().map(|wake| wake.phrase.as_str())
}

#[test]
fn gap_after_wake_word_the_request_is_whole_and_the_phrase_is_removed() {
    let options = waking(&["computer"]);
    let audio = spoken("Computer how many people live in London?");
    let engines: [Box<dyn Transcriber>; 2] =
        [Box::new(short_window(&options)), Box::new(whisper_cpp(&options))];
    for mut engine in engines {
        let early = Hearing::of(&audio[..RATE as usize * 13 / 10]);
        let early = Hearing { partial: true, wake: WakeCheck::Required, ..early };
        let draft = engine.transcribe(early, &Cancel::new()).unwrap();
        let whole = Hearing { draft: Some(&draft), ..Hearing::of(&audio) };
        let heard = engine.transcribe(whole, &Cancel::new()).unwrap();
        assert_eq!(
            (phrase(&heard), &*words(&heard)),
            (Some("computer"), "how many people live in london")
        );
        assert!(heard.text.starts_with(char::is_alphabetic), "{heard:?}");
    }
}

#[test]
fn each_phrase_alone_wakes_with_no_text_and_no_retry() {
    let mut engine = short_window(&waking(&["computer", "Jarvis", "good morning house"]));
    for (said, expected) in [
        ("Jarvis.", "Jarvis"),
        ("Hey, computer.", "computer"),
        ("Good morning, house.", "good morning house"),
    ] {
        let heard = check(&mut engine, &spoken(said), WakeCheck::Required);
        assert_eq!((phrase(&heard), &*heard.text, heard.retried), (Some(expected), "", false));
    }
}

#[test]
fn other_sounds_give_nothing_at_all() {
    let mut engine = short_window(&waking(&["computer"]));
    for said in
        ["Computers can do many things.", "Computing is hard.", "The computer is slow.", "Hey you."]
    {
        let heard = check(&mut engine, &spoken(said), WakeCheck::Required);
        assert_eq!(heard, Transcript::default(), "{said}");
    }
    let noise = pink_noise(1.0, -20.0);
    assert_eq!(check(&mut engine, &noise, WakeCheck::Required), Transcript::default());
}

#[test]
fn an_optional_phrase_is_removed_and_otherwise_changes_nothing() {
    let mut engine = short_window(&waking(&["computer"]));
    let plain = spoken("Come and see the garden.");
    let skipped = check(&mut engine, &plain, WakeCheck::Skip);
    assert_eq!(check(&mut engine, &plain, WakeCheck::Optional), skipped);
    let addressed = spoken("Computer, what is the capital of France?");
    let [optional, skipped] = [WakeCheck::Optional, WakeCheck::Skip]
        .map(|wake| words(&check(&mut engine, &addressed, wake)));
    assert_eq!(optional, "what is the capital of france");
    assert_eq!(skipped, format!("computer {optional}"));
}

#[test]
fn a_phrase_wakes_in_a_set_or_a_detected_language() {
    let audio =
        framed(speech_in("es", "Buenos días, ¿dónde está la biblioteca de la universidad?"));
    for language in [Some("es".into()), None] {
        let mut engine = short_window(&Options { language, ..waking(&["buenos días"]) });
        let heard = check(&mut engine, &audio, WakeCheck::Required);
        assert_eq!((phrase(&heard), &*heard.language), (Some("buenos días"), "es"));
        assert!(heard.text.contains("nde est") && !heard.text.contains("días"), "{heard:?}");
    }
}

#[test]
fn unusable_phrases_sensitivities_and_drafts_are_refused() {
    let refusal = |options: Options| {
        let folder = env!("CARGO_TARGET_TMPDIR").as_ref();
        ShortWindow::load(&options, folder).err().unwrap().to_string()
    };
    assert!(refusal(waking(&["computer", " ?! "])).contains("phrase 2 has no letters"));
    assert!(refusal(waking(&["a b c d e f g"])).contains("at most 6 words"));
    assert!(refusal(waking(&[&"a".repeat(100_000)])).contains("48 characters"));
    assert!(refusal(waking(&["computer"; 9])).contains("over 8 wake phrases"));
    for wake_sensitivity in [-0.1, 1.1, f32::NAN] {
        assert!(refusal(Options { wake_sensitivity, ..options() }).contains("between 0 and 1"));
    }
    let wake = Some(Wake { phrase: "computer".into(), tokens: vec![-1] });
    let (draft, audio) = (Transcript { wake, ..Transcript::default() }, speech("Yes."));
    let hearing = Hearing { draft: Some(&draft), ..Hearing::of(&audio) };
    assert!(short_window(&options()).transcribe(hearing, &Cancel::new()).is_err());
}
