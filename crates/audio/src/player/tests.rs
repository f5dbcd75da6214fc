//! The player and the renderer against a sink that is stepped by hand.

use cpal::Sample;

use super::*;
use crate::device::LEAD_IN;
use crate::signals::{peak, tone};

const MS: Duration = Duration::from_millis(1);
const RATE: u32 = 48_000;
const LATENCY: Duration = Duration::from_millis(300);

/// A mono sink that takes 2 ms at a time, fewer than a fade lasts, and plays it `LATENCY` later.
struct Sink {
    player: Player,
    renderer: Renderer,
    now: Instant,
    recording: Vec<f32>,
}

impl Sink {
    fn speaking(lead_in: Duration, rate: u32, samples: &[f32]) -> Self {
        let (mut player, renderer) = pair(RATE, 1, lead_in);
        player.begin(rate).unwrap();
        player.write(samples).unwrap();
        Self { player, renderer, now: Instant::now(), recording: Vec::new() }
    }

    fn run(&mut self, milliseconds: u32) -> Progress {
        for _ in 0..milliseconds / 2 {
            let mut block = [f32::NAN; 96];
            self.player.feed();
            self.renderer.render(&mut block, self.now + LATENCY);
            self.recording.extend(block);
            self.now += 2 * MS;
        }
        self.player.progress(self.now)
    }
}

fn audible(samples: &[f32]) -> usize {
    samples.iter().filter(|sample| sample.abs() > 0.25).count()
}

#[test]
fn multichannel_output_fills_every_channel() {
    let (mut player, mut renderer) = pair(RATE, 8, Duration::ZERO);
    player.begin(RATE).unwrap();
    player.write(&[0.5, f32::NAN, -0.25]).unwrap();
    let mut block = [1u16; 32];
    renderer.render(&mut block, Instant::now());
    assert_eq!(block[..], [[49_152; 8], [32_768; 8], [24_576; 8], [32_768; 8]].concat());
}

#[test]
fn full_scale_does_not_wrap_around() {
    let (mut player, mut renderer) = pair(RATE, 1, Duration::ZERO);
    player.begin(RATE).unwrap();
    player.write(&[7.0, -7.0]).unwrap();
    let mut block = [cpal::I24::EQUILIBRIUM; 2];
    renderer.render(&mut block, Instant::now());
    assert_eq!(block.map(|sample| sample.inner()), [8_388_607, -8_388_608]);
}

#[test]
fn tts_start_clipped_is_prevented_by_one_lead_in() {
    let word = [0.5; 14_400];
    let mut sink = Sink::speaking(LEAD_IN, RATE, &word);
    let opened = sink.now;
    sink.player.finish().unwrap();
    assert_eq!(sink.run(2_000).started, Some(opened + LEAD_IN + LATENCY));
    assert_eq!(audible(&sink.recording[400 * 48..]), word.len());

    let asked = sink.now;
    sink.player.begin(RATE).unwrap();
    sink.player.write(&word).unwrap();
    assert_eq!(sink.run(2).started, Some(asked + LATENCY));
}

#[test]
fn tts_end_clipped_is_prevented_by_flushing_and_draining() {
    let sentence = [0.5; 33_075];
    let mut sink = Sink::speaking(Duration::ZERO, 22_050, &sentence);
    sink.player.write(&sentence).unwrap();
    sink.player.finish().unwrap();
    while sink.run(2).finished.is_none() {}
    let out_of_the_speaker = &sink.recording[..sink.recording.len() - 300 * 48];
    assert!(audible(out_of_the_speaker).abs_diff(3 * 48_000) <= 2);
}

#[test]
fn done_event_early_cannot_happen() {
    let mut sink = Sink::speaking(Duration::ZERO, RATE, &tone(3 * 48_000, RATE));
    let began = sink.now;
    sink.player.finish().unwrap();
    let early = sink.run(100);
    assert_eq!((early.played, early.buffered, early.finished), (100 * MS, 2_900 * MS, None));
    let all_taken = sink.run(3_198);
    assert_eq!((all_taken.played, all_taken.finished), (3_000 * MS, None));
    let done = sink.run(2);
    assert_eq!((done.finished, done.underruns), (Some(began + 3_300 * MS), 0));
}

#[test]
fn each_dry_spell_within_a_reply_is_one_underrun() {
    let mut sink = Sink::speaking(Duration::ZERO, RATE, &[]);
    assert_eq!(sink.run(50), Progress::default());
    for (spell, length) in [(1, 960), (2, 10)] {
        sink.player.write(&vec![0.5; length]).unwrap();
        assert_eq!(sink.run(100).underruns, spell);
    }
    sink.player.write(&[0.5; 100]).unwrap();
    sink.player.finish().unwrap();
    assert_eq!(sink.run(400).underruns, 2);
}

#[test]
fn stopping_fades_and_leaves_nothing_for_the_next_reply() {
    let mut sink = Sink::speaking(Duration::ZERO, RATE, &vec![0.5; 5 * 48_000]);
    sink.run(100);
    sink.player.stop();
    sink.player.write(&[0.5; 100]).unwrap();
    let stopped = sink.run(400);
    assert_eq!((stopped.played, stopped.buffered), (105 * MS, Duration::ZERO));
    assert!(stopped.finished.is_some());
    assert!(sink.recording.windows(2).all(|pair| (pair[0] - pair[1]).abs() < 0.003));

    sink.recording.clear();
    sink.player.begin(RATE).unwrap();
    sink.player.write(&[0.125; 96]).unwrap();
    sink.run(20);
    assert_eq!((sink.recording[0], peak(&sink.recording)), (0.125, 0.125));
}

#[test]
fn a_reply_that_is_empty_or_stopped_early_finishes_unheard() {
    let mut stopped = Sink::speaking(Duration::ZERO, RATE, &[0.5; 960]);
    stopped.player.stop();
    let mut empty = Sink::speaking(LEAD_IN, 22_050, &[]);
    empty.player.finish().unwrap();
    for mut sink in [stopped, empty] {
        let progress = sink.run(2);
        assert_eq!(
            (progress.started, progress.finished, peak(&sink.recording)),
            (None, Some(sink.now), 0.0)
        );
    }
}

#[test]
fn replies_cannot_overlap() {
    assert!(Sink::speaking(Duration::ZERO, RATE, &[0.5]).player.begin(RATE).is_err());
}
