//! Failures of mock devices, in virtual time.

use std::sync::mpsc::{Sender, channel};
use std::sync::{Mutex, MutexGuard};

use cpal::ErrorKind;
use riposte_core::{Capture, Playback};

use super::*;
use crate::device::Microphone;
use crate::device::playback::{self, DevicePlayback};
use crate::device::status::StreamStatus;
use crate::input::{self, Reader};
use crate::played::{CurrentLoopback, Loopback};
use crate::player;
use crate::signals::{peak, tone};

const SECOND: Duration = Duration::from_secs(1);
/// Only turns a hang into a failure.
const AGES: Duration = Duration::from_secs(60);

/// Passes a tick's frames through a stream, and returns those that it played.
type Callback = Box<dyn FnMut(usize, Instant) -> Vec<f32> + Send>;

/// A sound card. As a microphone it hears a tone of 440 Hz.
#[derive(Default)]
struct Card {
    unplugged: bool,
    rate: u32,
    /// The rate that it claims, if that is not the real one.
    claim: Option<u32>,
    errors_a_tick: u32,
    superseded: bool,
    attempts: u32,
    stream: Option<(Callback, Arc<StreamStatus>)>,
    /// While this is here, closing blocks.
    jams: Option<Vec<Sender<()>>>,
}

struct Handle(Receiver<()>);

impl Drop for Handle {
    fn drop(&mut self) {
        _ = self.0.recv();
    }
}

struct Bench<Half> {
    card: Arc<Mutex<Card>>,
    supervisor: Supervisor<Half>,
    health: Health,
    now: Instant,
    wall: SystemTime,
    log: Vec<LogEntry>,
    played: Vec<f32>,
}

impl<Half: Send + 'static> Bench<Half> {
    fn new(direction: Direction, pair: fn(u32) -> (Half, Callback)) -> (Self, DeviceHandle<Half>) {
        let card = Arc::new(Mutex::new(Card { rate: 48_000, ..Card::default() }));
        let plugged = card.clone();
        let open = move |health: &Health| {
            let mut card = plugged.lock().unwrap();
            card.attempts += 1;
            if card.unplugged {
                return Err(AudioError::NoSession(direction));
            }
            let rate = card.claim.unwrap_or(card.rate);
            let (half, callback) = pair(rate);
            let status = Arc::new(StreamStatus::new(rate, health.clone()));
            card.stream = Some((callback, status.clone()));
            card.superseded = false;
            let (jam, jammed) = channel();
            if let Some(jams) = &mut card.jams {
                jams.push(jam);
            }
            let surveyed = plugged.clone();
            let is_superseded = Arc::new(move || surveyed.lock().unwrap().superseded);
            let stream = Stream { status, name: "mock".into(), is_converted: false, is_superseded };
            Ok((half, Running { stream, handle: Box::new(Handle(jammed)) }))
        };
        let (now, wall) = (Instant::now(), SystemTime::now());
        let (supervisor, handle, _) = Supervisor::new(direction, Arc::new(open), now);
        let health = handle.health().clone();
        let log = Vec::new();
        let played = Vec::new();
        (Self { card, supervisor, health, now, wall, log, played }, handle)
    }

    fn card(&self) -> MutexGuard<'_, Card> {
        self.card.lock().unwrap()
    }

    fn tick(&mut self) {
        self.now += TICK;
        self.wall += TICK;
        let mut card = self.card.lock().unwrap();
        let frames = card.rate as usize / 10;
        let errors = card.errors_a_tick;
        if card.unplugged {
            card.stream = card.stream.take().filter(|_| errors > 0);
        } else if let Some((callback, status)) = &mut card.stream {
            self.played.extend(callback(frames, self.now));
            status.called_back(frames, self.now);
        }
        if let Some((_, status)) = &card.stream {
            for _ in 0..errors {
                status.report(ErrorKind::BackendError.into());
            }
        }
        let jammed = card.jams.as_ref().map_or(0, Vec::len);
        drop(card);
        // No virtual time passes during a driver call.
        loop {
            self.log.extend(self.supervisor.step(self.now, self.wall));
            if !matches!(self.supervisor.state, State::Opening { .. }) {
                break self.supervisor.shared.threads.wait_for(jammed, AGES);
            }
            std::thread::yield_now();
        }
    }

    fn pass(&mut self, time: Duration) {
        for _ in 0..time.as_millis() / TICK.as_millis() {
            self.tick();
        }
    }

    fn warnings(&self) -> Vec<&str> {
        let warnings = self.log.iter().filter_map(|entry| match entry {
            LogEntry::Warning(message) => Some(&message[..]),
            LogEntry::Info(_) => None,
        });
        warnings.collect()
    }
}

fn microphone() -> (Bench<Reader>, Microphone) {
    let (bench, handle) = Bench::new(Direction::Input, |rate| {
        let (mut recorder, reader) = input::pair(rate, 1, &[]).unwrap();
        let callback = move |frames: usize, now| {
            recorder.record(&tone(frames, frames as u32 * 10), now);
            Vec::new()
        };
        (reader, Box::new(callback))
    });
    (bench, Microphone::on(Some(handle)))
}

fn speaker() -> (Bench<playback::Half>, DevicePlayback) {
    let (mut bench, handle) = Bench::new(Direction::Output, |rate| {
        let (player, mut renderer) = player::pair(rate, 1, Duration::ZERO);
        let half = (player, renderer.loopback());
        let callback = move |frames, _| {
            let mut block = vec![0.0; frames];
            renderer.render(&mut block, Instant::now() - TICK);
            block
        };
        (half, Box::new(callback))
    });
    bench.tick();
    (bench, DevicePlayback::new(handle, CurrentLoopback::new(Loopback::new(16_000))))
}

fn listen(bench: &mut Bench<Reader>, microphone: &mut Microphone, seconds: u32) -> Vec<f32> {
    let mut heard = Vec::new();
    for _ in 0..10 * seconds {
        bench.tick();
        microphone.read(&mut heard, Duration::ZERO).unwrap();
    }
    heard
}

/// Asserts that the next second is heard whole, and at its pitch.
fn assert_hears_the_tone(bench: &mut Bench<Reader>, microphone: &mut Microphone) {
    let heard = listen(bench, microphone, 1);
    let cycles = heard.windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count();
    assert!(heard.len().abs_diff(16_000) < 100, "{} samples", heard.len());
    assert!(cycles.abs_diff(440) <= 2, "{cycles} Hz");
    assert!(bench.health.is_flowing());
}

#[test]
fn mic_disappears_and_is_reported_in_two_seconds_then_reopened() {
    let (mut bench, mut microphone) = microphone();
    listen(&mut bench, &mut microphone, 2);
    bench.card().unplugged = true;
    listen(&mut bench, &mut microphone, 2);
    assert!(!bench.health.is_flowing());
    assert!(bench.warnings()[0].contains("microphone mock stopped (no audio is passing)"));
    assert!(listen(&mut bench, &mut microphone, 3).is_empty());
    bench.card().unplugged = false;
    listen(&mut bench, &mut microphone, 2);
    assert_hears_the_tone(&mut bench, &mut microphone);
    assert_eq!(bench.log[1..], [LogEntry::Info("the microphone mock is working".into())]);
    assert_eq!(bench.health.reopenings(), 1);
}

#[test]
fn usb_unplug_error_storm_is_retried_with_backoff_and_logged_once_a_minute() {
    for unplugged in [true, false] {
        let (mut bench, mut microphone) = microphone();
        listen(&mut bench, &mut microphone, 1);
        let status = bench.card().stream.as_ref().unwrap().1.clone();
        bench.card().errors_a_tick = 500;
        bench.card().unplugged = unplugged;
        bench.tick();
        assert!(status.is_abandoned() && !bench.health.is_flowing());
        bench.pass(50 * SECOND);
        assert!((40..60).contains(&bench.card().attempts));
        assert_eq!(bench.log.len(), 1, "{:?}", bench.log);
        assert!(bench.warnings()[0].contains("error after error"));
        bench.card().errors_a_tick = 0;
        bench.card().unplugged = false;
        listen(&mut bench, &mut microphone, 2);
        assert_hears_the_tone(&mut bench, &mut microphone);
    }
}

#[test]
fn suspend_resume_reopens_capture_and_exits_though_closing_blocks() {
    let (mut bench, mut microphone) = microphone();
    bench.card().jams = Some(Vec::new());
    listen(&mut bench, &mut microphone, 1);
    bench.wall += 8 * 3_600 * SECOND;
    listen(&mut bench, &mut microphone, 1);
    assert_hears_the_tone(&mut bench, &mut microphone);
    assert_eq!((bench.health.reopenings(), bench.warnings().len()), (1, 0));

    let threads = bench.supervisor.shared.threads.clone();
    drop((bench.supervisor, microphone));
    assert_eq!(threads.running(), 2, "both are still closing");
}

#[test]
fn a_driver_that_never_lets_go_cannot_take_every_thread() {
    let (mut bench, _microphone) = microphone();
    bench.card().jams = Some(Vec::new());
    bench.card().errors_a_tick = 500;
    bench.pass(130 * SECOND);
    assert!((MOST_THREADS - 1..=MOST_THREADS).contains(&(bench.card().attempts as usize)));
    assert!(bench.warnings()[1].contains("does not answer"), "{:?}", bench.log);
}

#[test]
fn xrun_is_counted_and_what_follows_is_heard() {
    let (mut bench, mut microphone) = microphone();
    listen(&mut bench, &mut microphone, 1);
    let stream = bench.card().stream.take().unwrap();
    bench.pass(2 * TICK);
    stream.1.report(ErrorKind::Xrun.into());
    bench.card().stream = Some(stream);
    listen(&mut bench, &mut microphone, 5);
    assert_hears_the_tone(&mut bench, &mut microphone);
    assert_eq!((microphone.overruns(), bench.health.xruns(), bench.health.reopenings()), (1, 1, 0));
}

#[test]
fn bluetooth_rate_switch_rebuilds_the_stream_and_keeps_the_pitch() {
    let (mut bench, mut microphone) = microphone();
    listen(&mut bench, &mut microphone, 1);
    for (reopenings, rate) in (1..).zip([24_000, 48_000, 44_100]) {
        bench.card().rate = rate;
        listen(&mut bench, &mut microphone, 5);
        assert_hears_the_tone(&mut bench, &mut microphone);
        assert_eq!(bench.health.reopenings(), reopenings);
    }
    assert!(bench.warnings()[0].contains("its sample rate has changed"));
}

#[test]
fn a_driver_that_misstates_its_rate_is_reopened_only_once() {
    let (mut bench, _microphone) = microphone();
    bench.card().claim = Some(44_100);
    bench.pass(60 * SECOND);
    assert_eq!((bench.health.reopenings(), bench.health.is_flowing()), (1, true));
}

#[test]
fn systemd_no_session_gives_one_message_and_works_once_there_is_a_device() {
    let (mut bench, mut microphone) = microphone();
    bench.card().unplugged = true;
    assert!(listen(&mut bench, &mut microphone, 10).is_empty());
    assert!((10..16).contains(&bench.card().attempts) && !bench.health.is_flowing());
    bench.pass(200 * SECOND);
    bench.card().unplugged = false;
    listen(&mut bench, &mut microphone, 2);
    assert_hears_the_tone(&mut bench, &mut microphone);
    assert!(matches!(bench.warnings()[..], [only] if only.contains("audio.input")));
}

#[test]
fn a_muted_microphone_is_not_missed_or_looked_for() {
    let (mut bench, mut microphone) = microphone();
    bench.card().unplugged = true;
    bench.tick();
    microphone.set_muted(true).unwrap();
    bench.pass(10 * SECOND);
    assert_eq!((bench.card().attempts, bench.health.is_flowing()), (1, true));
}

#[test]
fn a_lost_reply_finishes_and_none_of_it_is_played_late() {
    let (mut bench, mut speaker) = speaker();
    speaker.begin(48_000).unwrap();
    speaker.write(&[0.5; 480_000]).unwrap();
    bench.pass(SECOND);
    let (mut revived, _) = bench.card().stream.take().unwrap();
    bench.card().unplugged = true;
    bench.pass(2 * SECOND);
    let lost = speaker.poll().unwrap();
    assert_eq!((lost.played, lost.buffered), (SECOND, Duration::ZERO));
    assert!(lost.finished.is_some());
    assert_eq!(peak(&revived(48_000, bench.now)[480..]), 0.0, "more than a fade");

    speaker.begin(48_000).unwrap();
    assert!(matches!(speaker.poll().unwrap(), unheard if unheard.finished > unheard.started));
    bench.card().unplugged = false;
    bench.played.clear();
    bench.pass(2 * SECOND);
    speaker.prepare().unwrap();
    speaker.write(&[0.5; 4_800]).unwrap();
    speaker.finish().unwrap();
    bench.pass(SECOND);
    speaker.begin(48_000).unwrap();
    speaker.write(&[0.25; 4_800]).unwrap();
    bench.pass(SECOND);
    assert_eq!(bench.played.iter().sum::<f32>(), 1_200.0);
}

#[test]
fn a_new_default_is_followed_once_the_reply_is_over() {
    let (mut bench, mut speaker) = speaker();
    speaker.begin(48_000).unwrap();
    speaker.write(&[0.5; 4_800]).unwrap();
    bench.card().superseded = true;
    bench.pass(5 * SECOND);
    assert_eq!((speaker.poll().unwrap().finished, bench.health.reopenings()), (None, 0));
    speaker.finish().unwrap();
    bench.tick();
    assert!(speaker.poll().unwrap().finished.is_some());
    bench.pass(5 * SECOND);
    assert_eq!((bench.health.reopenings(), bench.health.is_flowing()), (1, true));
    assert_eq!(bench.log, [LogEntry::Info("the speaker is now mock".into())]);
}
