//! The machine against scripted speakers and engines, in virtual time.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use riposte_core::AttemptId;
use riposte_turn::{Action, Input, Machine, Outcome, Settings};

const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

const SETTINGS: Settings = Settings {
    min_silence: ms(200),
    max_silence: ms(1400),
    min_gap: ms(0),
    max_turn: ms(30_000),
    resume_window: ms(1000),
    speculate: true,
    preview_every: Some(ms(500)),
};

/// How long the segmenter takes to notice an edge.
const NOTICE: u64 = 64;

/// A stretch of speech, and how the turn reads when it ends there (`None`: no words).
#[derive(Clone, Copy)]
struct Said(u64, u64, Option<f32>);

const DONE: Option<f32> = Some(0.0);
const UNFINISHED: Option<f32> = Some(0.9);

/// A closed turn: its speech, and when each of its replies began. All in milliseconds.
#[derive(Debug, Default, PartialEq)]
struct Turn {
    from: u64,
    until: u64,
    plays: Vec<u64>,
    outcome: Option<Outcome>,
}

#[derive(Clone, Copy)]
enum Stage {
    Transcribe,
    Respond,
    Play,
}

/// Runs a script. Engines report even when cancelled, as real ones may.
fn converse(settings: Settings, script: &[Said], mut delay: impl FnMut(Stage) -> u64) -> Vec<Turn> {
    let start = Instant::now();
    let clock = |at: Instant| (at - start).as_millis() as u64;
    let mut queue = BTreeMap::new();
    let mut posted = 0;
    let mut post = |queue: &mut BTreeMap<_, _>, at: Instant, input| {
        posted += 1;
        queue.insert((at, posted), input);
    };
    for &Said(from, until, _) in script {
        post(&mut queue, start + ms(from + NOTICE), Input::Speech { since: start + ms(from) });
        post(&mut queue, start + ms(until + NOTICE), Input::Pause { since: start + ms(until) });
    }
    let mut machine = Machine::new(settings);
    let mut turns: Vec<Turn> = Vec::new();
    let mut live: Option<AttemptId> = None;
    loop {
        let next = queue.first_key_value().map(|(&(at, _), _)| at);
        let (now, input) = match machine.deadline() {
            Some(deadline) if next.is_none_or(|next| deadline < next) => (deadline, Input::Tick),
            _ => match queue.pop_first() {
                Some(((at, _), input)) => (at, input),
                None => break,
            },
        };
        for action in machine.handle(now, input) {
            if let Action::Open { turn, since } = action {
                assert!(
                    turns.last().is_none_or(|last| last.outcome.is_some()),
                    "two turns are open"
                );
                turns.push(Turn { from: clock(since), ..Turn::default() });
                assert_eq!(turn.0 as usize, turns.len());
            }
            let turn =
                turns.last_mut().filter(|turn| turn.outcome.is_none()).expect("a turn is open");
            match action {
                Action::Open { .. } | Action::Preview => {}
                Action::Transcribe { attempt, until } => {
                    assert_eq!(live.replace(attempt), None, "two attempts are live");
                    turn.until = clock(until);
                    let result = match script
                        .iter()
                        .rfind(|said| said.0 <= turn.until)
                        .and_then(|said| said.2)
                    {
                        Some(unfinished) => Input::Words { attempt, unfinished, grew: true },
                        None => Input::NoWords { attempt },
                    };
                    post(&mut queue, now + ms(delay(Stage::Transcribe)), result);
                }
                Action::Respond { attempt, .. } => {
                    assert_eq!(live, Some(attempt), "a cancelled attempt was answered");
                    post(&mut queue, now + ms(delay(Stage::Respond)), Input::Ready { attempt });
                }
                Action::Play { attempt } => {
                    assert_eq!(live, Some(attempt), "a cancelled attempt was played");
                    turn.plays.push(clock(now));
                    post(&mut queue, now + ms(delay(Stage::Play)), Input::Finished { attempt });
                }
                Action::Resume { .. } => live = None,
                Action::Close { outcome } => (live, turn.outcome) = (None, Some(outcome)),
            }
        }
    }
    assert!(machine.is_idle());
    turns
}

/// Engines that have a reply ready 300 ms after they start; it lasts 2 s.
fn steady(stage: Stage) -> u64 {
    match stage {
        Stage::Transcribe => 100,
        Stage::Respond => 200,
        Stage::Play => 2000,
    }
}

fn answered(from: u64, until: u64, plays: &[u64]) -> Turn {
    Turn { from, until, plays: plays.to_vec(), outcome: Some(Outcome::Answered) }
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
fn speech_just_after_a_reply_began_stops_it_and_joins_the_turn() {
    let turns = converse(SETTINGS, &[Said(0, 1000, DONE), Said(1600, 2500, DONE)], steady);
    assert_eq!((turns.len(), turns[0].from, turns[0].until, turns[0].plays.len()), (1, 0, 2500, 2));
}

#[test]
fn speech_late_in_a_reply_is_the_next_turn() {
    let turns = converse(SETTINGS, &[Said(0, 1000, DONE), Said(2500, 3000, DONE)], steady);
    assert_eq!(turns, [answered(0, 1000, &[1364]), answered(2500, 3000, &[3664])]);
}

#[test]
fn a_wordless_turn_gets_no_reply() {
    let turns = converse(SETTINGS, &[Said(0, 300, None)], steady);
    assert_eq!(
        turns,
        [Turn { from: 0, until: 300, plays: vec![], outcome: Some(Outcome::Wordless) }]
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
        machine.handle(now, Input::Pause { since: now });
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
                Said(from, clock, Some(random.f32()))
            })
            .collect();
        let settings = Settings {
            speculate: random.bool(),
            max_turn: ms(random.u64(3000..30_000)),
            ..SETTINGS
        };
        let turns = converse(settings, &script, |_| random.u64(1..2500));

        for turn in &turns {
            assert_eq!(turn.outcome, Some(Outcome::Answered), "seed {seed}");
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
