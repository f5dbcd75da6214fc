//! When a turn ends, and what it holds. The first request of most scripts ends at 1,024 ms.

use riposte_conversation::{Input, Policy};
use riposte_core::{Event, LISTEN_RATE};

use crate::engines::{Stage, steady};
use crate::world::{Script, device, ms};

fn question(policy: Policy) -> Script {
    Script::new(policy).say(320, 1024, "hello")
}

#[test]
fn the_work_hides_behind_the_silence_unless_speculation_is_off() {
    assert_eq!(question(device()).run().first_play(), 1024 + 360);
    assert_eq!(
        question(Policy { speculate: false, ..device() }).run().first_play(),
        1024 + 360 + 240
    );
    assert_eq!(question(Policy { min_gap: ms(704), ..device() }).run().first_play(), 1024 + 704);
}

#[test]
fn the_stages_of_the_reported_gap_add_up() {
    let outcome = question(device()).run();
    let latency = outcome.events.iter().find_map(|(_, event)| match event {
        Event::ReplyStarted { latency, .. } => Some(*latency),
        _ => None,
    });
    let latency = latency.unwrap();
    assert_eq!((latency.gap_ms, latency.stt_ms, latency.device_ms), (368.0, 80.0, 8.0));
    assert_eq!(latency.stages().map(|(_, ms)| ms).sum::<f64>(), latency.gap_ms);
    assert_eq!(outcome.times("ReplyFinished"), [outcome.first_play() + 1000]);
}

#[test]
fn a_verdict_on_the_end_may_come_after_the_reply_is_ready_or_never() {
    let play = |delay| {
        let delays = move |stage| if stage == Stage::Predict { delay } else { steady(stage) };
        question(device()).delays(delays).run().first_play()
    };
    assert_eq!([play(600), play(9000)], [1024 + 32 + 80 + 600, 1024 + 1400]);
}

#[test]
fn a_long_pause_after_unfinished_words_is_waited_out() {
    let outcome = Script::new(device()).say(320, 1024, "salt and").say(2200, 2800, "pepper").run();
    assert_eq!((outcome.answered(), outcome.plays.len()), (vec!["salt and pepper"], 1));
}

#[test]
fn the_last_words_fading_counts_as_silence() {
    let fading = Script::new(Policy { min_silence: ms(600), ..device() }).say(320, 960, "hello");
    let policy = Policy { min_silence: ms(600), ..device() };
    assert_eq!(fading.fade(960, 1024).run().first_play(), question(policy).run().first_play() - 64);
}

#[test]
fn a_sign_of_more_speech_holds_a_reply_back_but_only_briefly() {
    let delay = |from, until| question(device()).breathe(from, until).run().first_play() - 1384;
    assert_eq!([delay(1200, 1250), delay(1350, 1380), delay(1350, 3000)], [0, 40, 104]);
}

#[test]
fn a_cough_gets_no_reply_and_does_not_erase_a_question() {
    let outcome = Script::new(device()).say(320, 700, "[cough]").run();
    assert_eq!(outcome.counts(["SpeechStarted", "Ignored", "ReplyStarted"]), [1, 1, 0]);
    assert!(outcome.record.requests.is_empty() && outcome.record.anticipated.is_empty());
    let patient = device().with_silence(ms(1000));
    assert_eq!(question(patient).say(1500, 1700, "[cough]").run().answered(), ["hello"]);
}

#[test]
fn the_recogniser_hears_a_soft_start_that_the_detector_missed() {
    let outcome = Script::new(device()).whisper(400, 640, "set").say(640, 1200, "ten").run();
    assert_eq!(outcome.answered(), ["set ten"]);
}

#[test]
fn a_long_turn_is_settled_at_its_pauses_and_read_ahead() {
    let script = Script::new(device().with_silence(ms(2000))).say(320, 2400, "set it");
    let outcome = script.say(2400, 5000, "for").say(5600, 6600, "ten").run();
    assert_eq!(outcome.answered(), ["set it for ten"]);
    assert!(outcome.record.passes.last().unwrap().audio.len() < 2 * LISTEN_RATE as usize);
    assert!(outcome.record.anticipated.iter().any(|words| words.starts_with("set")));
    assert!(!outcome.times("Partial").is_empty());
}

#[test]
fn talk_that_never_ends_is_cut_into_turns_at_the_limit() {
    let mut script = Script::new(Policy { max_turn: ms(3000), ..device() });
    for second in 0..9 {
        script = script.say(320 + second * 1000, 1320 + second * 1000, &format!("news{second}"));
    }
    let outcome = script.run();
    assert!(outcome.answered().len() >= 3);
    assert!(outcome.record.passes.iter().all(|pass| pass.audio.len() < 6 * LISTEN_RATE as usize));
}

#[test]
fn audio_that_stops_in_mid_speech_ends_the_turn_and_later_speech_works() {
    let script = Script::new(device()).say(320, 3000, "hello").stall(1000, 4000);
    assert_eq!(script.say(5000, 5600, "again").run().answered(), ["hello", "again"]);
}

#[test]
fn a_failed_recogniser_gets_an_apology_and_a_failed_voice_a_sound() {
    let outcome = Script::new(device()).say(320, 1024, "crash").say(6000, 6600, "fail").run();
    assert_eq!(outcome.replies(), ["NoAnswer.", ""]);
    assert_eq!((outcome.counts(["Error", "Transcript"]), outcome.plays.len()), ([2, 1], 2));
}

#[test]
fn a_new_policy_applies_from_the_next_turn_and_turns_go_on_counting() {
    let patient = Input::SetPolicy(Box::new(device().with_silence(ms(3000))));
    let script = question(device()).at(500, patient).say(4000, 4500, "set").say(6500, 7000, "ten");
    let outcome = script.run();
    assert_eq!((outcome.first_play(), outcome.answered()), (1384, vec!["hello", "set ten"]));
    assert!(
        matches!(outcome.events.last().unwrap().1, Event::ReplyFinished { turn, .. } if turn.0 == 2)
    );
}

#[test]
fn a_reply_whose_speaker_is_lost_counts_only_as_far_as_it_was_played() {
    let outcome = Script::new(device()).say(320, 1024, "story").lose_speaker(2400).run();
    assert_eq!(
        (outcome.replies(), outcome.counts(["Interrupted"])),
        (vec!["Once a bus woke."], [1])
    );
    let outcome = Script::new(device()).say(320, 1024, "light").lose_speaker(0).run();
    assert_eq!((outcome.actions(), outcome.replies()), (vec!["light"], vec![""]));
}
