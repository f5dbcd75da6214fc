//! The machine against scripted speakers and engines, in virtual time.

mod attention;
mod barge_in;
mod slow;
mod world;

use std::time::Instant;

use riposte_core::AttemptId;
use riposte_turn::{Action, Input, Machine, Mode, Outcome, Settings};
use world::{DONE, Reads, SETTINGS, Said, Stage, Timed, Turn, UNFINISHED, answered, ms, steady};

fn converse(settings: Settings, script: &[Said], delay: impl FnMut(Stage) -> u64) -> Vec<Turn> {
    world::converse(settings, script, &[], delay).turns
}

#[test]
fn the_wait_for_silence_hides_behind_the_work() {
    assert_eq!(converse(SETTINGS, &[Said(0, 1000, DONE)], steady), [answered(0, 1000, &[1364])]);
}

#[test]
fn without_speculation_the_work_follows_the_wait() {
    let settings = Settings { speculate: false, ..SETTINGS };
    assert_eq!(converse(settings, &[Said(0, 1000, DONE)], steady), [answered(0, 1000, &[1600])]);
}

#[test]
fn only_the_first_turn_waits_longer_for_a_canceller() {
    let settings = Settings { first_silence: ms(600), ..SETTINGS };
    let turns = converse(settings, &[Said(0, 1000, DONE), Said(9000, 10_000, DONE)], steady);
    assert_eq!(turns, [answered(0, 1000, &[1600]), answered(9000, 10_000, &[10_364])]);
}

#[test]
fn the_last_words_fading_counts_as_silence() {
    let (now, mut machine) = (Instant::now(), Machine::new(SETTINGS));
    machine.handle(now, Input::Speech { since: now });
    machine.handle(now, Input::Pause { since: now, fade: ms(64) });
    let attempt = AttemptId(1);
    let actions = machine.handle(now, Input::Words { attempt, unfinished: 0.0, grew: true });
    assert_eq!(actions, [Action::Respond { attempt, silence: ms(136) }]);
}

#[test]
fn a_minimum_gap_holds_a_ready_reply() {
    let settings = Settings { min_gap: ms(700), ..SETTINGS };
    assert_eq!(converse(settings, &[Said(0, 1000, DONE)], steady), [answered(0, 1000, &[1700])]);
}

#[test]
fn cut_off_mid_sentence_a_long_pause_after_unfinished_words_is_waited_out() {
    let turns = converse(SETTINGS, &[Said(0, 1000, UNFINISHED), Said(1900, 2500, DONE)], steady);
    assert_eq!((turns.len(), turns[0].until, turns[0].plays.len()), (1, 2500, 1));
    assert!(turns[0].plays[0] > 2500);
}

#[test]
fn a_sign_of_more_speech_holds_a_reply_back_but_only_briefly() {
    let settings = Settings { min_silence: ms(400), ..SETTINGS };
    let play = |stirs: &[u64]| {
        let stirs: Vec<Timed> = stirs.iter().map(|&at| (at, (|_| Input::Stir) as _)).collect();
        world::converse(settings, &[Said(0, 1000, DONE)], &stirs, steady).turns[0].plays[0]
    };
    assert_eq!([play(&[1300]), play(&[1390]), play(&[1390, 1420, 1450, 1480])], [1400, 1435, 1500]);
}

#[test]
fn a_wordless_turn_gets_no_reply() {
    let turns = converse(SETTINGS, &[Said(0, 300, Reads::Cough)], steady);
    assert_eq!(
        turns,
        [Turn { from: 0, until: 300, plays: vec![], unanswered: Some(Outcome::Wordless) }]
    );
}

#[test]
fn never_ends_with_tv_turns_close_at_the_cap() {
    let turns = converse(SETTINGS, &[Said(0, 120_000, UNFINISHED)], steady);
    assert_eq!(turns[0], answered(0, 30_000, &[30_300]));
    assert!(turns.iter().all(|turn| turn.until - turn.from <= 30_000));
}

#[test]
fn a_failed_attempt_closes_its_turn_and_a_stale_failure_does_not() {
    let (now, mut machine) = (Instant::now(), Machine::new(SETTINGS));
    for _ in 0..2 {
        machine.handle(now, Input::Speech { since: now });
        machine.handle(now, Input::Pause { since: now, fade: ms(0) });
    }
    assert_eq!(machine.handle(now, Input::Failed { attempt: AttemptId(1) }), []);
    let actions = machine.handle(now, Input::Failed { attempt: AttemptId(2) });
    assert_eq!(actions, [Action::Close { outcome: Outcome::Failed }]);
}

#[test]
fn whatever_the_delays_all_speech_is_answered_once_and_in_order() {
    for seed in 0..2000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut clock = 0;
        let script: Vec<Said> = (0..random.usize(1..12))
            .map(|_| {
                let longest_pause = if random.bool() { 1500 } else { 8000 };
                let from = clock + random.u64(70..longest_pause);
                clock = from + random.u64(100..4000);
                Said(from, clock, Reads::Request(random.f32()))
            })
            .collect();
        let settings = Settings {
            speculate: random.bool(),
            barge_in: random.bool(),
            max_turn: ms(random.u64(3000..30_000)),
            ..SETTINGS
        };
        let turns = converse(settings, &script, |_| random.u64(1..2500));

        for turn in &turns {
            assert_eq!(turn.unanswered, None, "seed {seed}");
            assert!(turn.plays.last().is_some_and(|&play| play >= turn.until), "seed {seed}");
        }
        assert!(
            turns.windows(2).all(|pair| pair[0].until <= pair[1].from),
            "seed {seed}: speech answered twice"
        );
        for &Said(from, until, _) in &script {
            let shared = |turn: &Turn| turn.until.min(until).saturating_sub(turn.from.max(from));
            assert_eq!(
                turns.iter().map(shared).sum::<u64>(),
                until - from,
                "seed {seed}: speech was lost"
            );
        }
    }
}

/// The world checks each action as it comes, and that the machine ends up idle.
#[test]
fn in_any_mode_nothing_cancelled_is_played_and_nothing_is_left_hanging() {
    let wake = Mode::Wake { span: ms(1300), follow_up: ms(2000) };
    let kinds =
        [DONE, UNFINISHED, Reads::Cough, Reads::Stop, Reads::Phrase, Reads::PhraseAndRequest];
    let mut replies = 0;
    for seed in 0..3000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut clock = 0;
        let script: Vec<Said> = (0..random.usize(1..12))
            .map(|_| {
                let from = clock + random.u64(70..3000);
                clock = from + random.u64(100..3000);
                Said(from, clock, kinds[random.usize(..kinds.len())])
            })
            .collect();
        let mut others: Vec<Timed> = Vec::new();
        for _ in 0..random.usize(0..3) {
            let down = random.u64(..clock);
            others.push((down, |_| Input::Press));
            others.push((down + random.u64(..3000), |_| Input::Release));
            others.push((random.u64(..clock), |_| Input::Announce));
            others.push((random.u64(..clock), |since| Input::Louder { since }));
        }
        let settings = Settings {
            mode: [Mode::Open, wake, Mode::PushToTalk][random.usize(..3)],
            speculate: random.bool(),
            barge_in: random.bool(),
            max_turn: ms(random.u64(3000..30_000)),
            ..SETTINGS
        };
        for turn in world::converse(settings, &script, &others, |_| random.u64(1..2500)).turns {
            assert!(!turn.plays.is_empty() || turn.unanswered.is_some(), "seed {seed}");
            replies += turn.plays.len();
        }
    }
    assert!(replies > 2000);
}
