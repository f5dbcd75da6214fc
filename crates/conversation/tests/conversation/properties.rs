//! Every policy, over seeded random sounds, delays and cancellations. `RIPOSTE_TEST_SEEDS` sets how
//! many seeds are tried. The world itself checks that nothing cancelled is heard, and that
//! everything comes to an end.

use fastrand::Rng;
use riposte_conversation::{BargeIn, Delivery, Echo, Input, Mode, Policy};
use riposte_core::{Event, Request};

use crate::attention::waking;
use crate::clients::client;
use crate::queue::{ask, say};
use crate::world::{Outcome, Script, device, ms};

/// A sound is noticed this long after it starts, at the latest.
const NOTICING: u64 = 104;

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("RIPOSTE_TEST_SEEDS").map_or(100, |seeds| seeds.parse().unwrap())
}

/// Those under which every word is meant for the assistant.
fn open_policies() -> [Policy; 5] {
    [
        device(),
        Policy { barge_in: BargeIn::Wait, ..device() },
        Policy { speculate: false, partial_every: None, working_after: Some(ms(800)), ..device() },
        client(BargeIn::Cancel),
        client(BargeIn::Queue),
    ]
}

fn all_policies() -> Vec<Policy> {
    let others = [
        Policy { echo: Echo::Cancelled, ..waking() },
        Policy { echo: Echo::HalfDuplex, forget_after: Some(ms(3000)), ..device() },
        Policy { mode: Mode::PushToTalk, ..device() },
        Policy { auto_respond: false, ..client(BargeIn::Cancel) },
    ];
    [&open_policies()[..], &others].concat()
}

/// Each of `numbered` gets its sound's index, so that it can be followed.
fn script(policy: Policy, random: &mut Rng, numbered: &[&str], others: &[&str]) -> Script {
    let longest_delay = *random.choice(&[50, 400, 2500]).unwrap();
    let mut delays = random.fork();
    let mut script = Script::new(Policy { max_turn: ms(600_000), ..policy })
        .delays(move |_| delays.u64(..longest_delay));
    let mut clock = 300;
    for index in 0..random.usize(1..10) {
        let from = clock + random.u64(100..*random.clone().choice(&[1500, 5000]).unwrap());
        clock = from + random.u64(200..1500);
        let words = match random.u8(..4) {
            0 => random.choice(others).unwrap().to_string(),
            _ => format!("{}{index}", random.choice(numbered).unwrap()),
        };
        script = script.say(from, clock, &words);
    }
    script
}

fn numbered<'a>(messages: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let words = messages.into_iter().flat_map(str::split_whitespace);
    words.filter(|word| word.ends_with(|c: char| c.is_ascii_digit())).collect()
}

fn assert_nothing_twice(outcome: &Outcome) {
    for messages in [outcome.actions(), outcome.answered()] {
        let mut words = numbered(messages);
        words.sort_unstable();
        assert!(words.windows(2).all(|pair| pair[0] != pair[1]), "{words:?}");
    }
}

#[test]
fn every_word_is_answered_once_and_in_order() {
    for policy in open_policies() {
        for seed in seeds() {
            println!("seed {seed} of {policy:?}");
            let script =
                script(policy, &mut Rng::with_seed(seed), &["word", "story"], &["[cough]"]);
            let said = script.words.clone();
            assert_eq!(
                numbered(script.run().answered()),
                numbered(said.iter().map(String::as_str))
            );
        }
    }
}

#[test]
fn an_action_runs_once_and_only_on_a_final_turn() {
    for policy in open_policies() {
        for seed in seeds() {
            println!("seed {seed} of {policy:?}");
            let kinds = ["word", "light", "note", "think"];
            let script = script(policy, &mut Rng::with_seed(seed), &kinds, &["[cough]"]);
            let spans: Vec<_> = script.sounds.iter().map(|it| (it.from, it.until)).collect();
            let said = script.words.clone();
            let outcome = script.run();
            assert_nothing_twice(&outcome);
            let (mut answered, mut asked) =
                (numbered(outcome.answered()), numbered(said.iter().map(String::as_str)));
            answered.sort_unstable();
            asked.sort_unstable();
            assert_eq!(answered, asked);
            let acted = numbered(outcome.actions());
            let is_action = |word: &&str| word.starts_with("light") || word.starts_with("note");
            assert!(asked.into_iter().filter(is_action).all(|word| acted.contains(&word)));

            for (message, at) in &outcome.record.actions {
                let last = said.iter().rposition(|word| message.ends_with(word)).unwrap();
                let wait = if message.contains("note") { 1400 } else { 360 + 500 };
                let final_at = spans[last].1 + wait - 32;
                assert!(*at >= final_at, "{message} ran at {at}, before {final_at}");
                let next = (last + 1..said.len()).find(|&index| said[index] != "[cough]");
                assert!(
                    next.is_none_or(|next| spans[next].0 + NOTICING > final_at),
                    "{message} went on"
                );
            }
        }
    }
}

#[test]
fn under_cancellations_nothing_is_done_twice_and_every_turn_and_text_ends_once() {
    let mut actions = 0;
    for policy in all_policies() {
        for seed in seeds() {
            println!("seed {seed} of {policy:?}");
            let random = &mut Rng::with_seed(seed);
            let kinds = ["word", "light", "note", "think", "story", "fail"];
            let others = ["[cough]", "stop", "okay", "computer", "computer", "crash", "and"];
            let mut script = script(policy, random, &kinds, &others);
            let end = script.sounds.last().unwrap().until + 3000;
            let mut texts = 0;
            for id in 0..random.u64(..6) {
                let at = random.u64(..end);
                let typed = format!("light{}", 100 + id);
                let input = match (policy.delivery, random.u8(..5)) {
                    (Delivery::Client, 0) => Input::CancelReply,
                    (Delivery::Client, 1) => Input::ContextChanged,
                    (Delivery::Client, 2) => Input::Commit,
                    (Delivery::Client, 3) => Input::ClearAudio,
                    (Delivery::Client, _) => {
                        Input::Respond(Request { message: typed, ..Request::default() })
                    }
                    (Delivery::Speaker, 0) => Input::Stop,
                    (Delivery::Speaker, 1) => say(id, "Tea."),
                    (Delivery::Speaker, 2) => ask(id, &typed),
                    (Delivery::Speaker, _) => {
                        script = script.at(at + 8 + random.u64(..3000), Input::Release);
                        Input::Press
                    }
                };
                texts += usize::from(matches!(input, Input::Say(..) | Input::Ask(..)));
                script = script.at(at, input);
            }
            let outcome = script.run();
            assert_nothing_twice(&outcome);
            assert_eq!(outcome.receipts.len(), texts);
            actions += outcome.actions().len();
            if policy.delivery == Delivery::Speaker {
                assert_each_turn_ends_once(&outcome);
            }
        }
    }
    assert!(actions > seeds().count());
}

fn assert_each_turn_ends_once(outcome: &Outcome) {
    let (mut begun, mut ended) = (Vec::new(), Vec::new());
    for (_, event) in &outcome.events {
        match event {
            Event::SpeechStarted { turn, .. }
            | Event::Typed { turn, .. }
            | Event::Announcement { turn, .. } => {
                begun.push(*turn);
            }
            Event::ReplyFinished { turn, .. } | Event::Ignored { turn, .. } => ended.push(*turn),
            _ => {}
        }
    }
    ended.sort_unstable();
    assert_eq!(begun, ended);
}
