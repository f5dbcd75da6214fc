//! Opens the devices, listens to the room, and plays a sweep into it.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use riposte_audio::{AudioError, Microphone, Speaker};
use riposte_core::{Capture, Captured, LISTEN_RATE, Playback, samples_in};

use super::echo;
use super::report::{Finding, Report};
use crate::config::keys::Keys;
use crate::settings::device_options;

const ROOM: Duration = Duration::from_millis(1500);
/// Beyond a Bluetooth speaker's delay.
const TAIL: Duration = Duration::from_millis(700);
const POLL: Duration = Duration::from_millis(10);
/// A device that takes this long over either is not working.
const PATIENCE: Duration = Duration::from_secs(10);
/// -80 dBFS: the hiss of a working microphone peaks above it.
const SILENT: f32 = 1e-4;

const PLUG_IN: &str =
    "plug it in, stop whatever else has it, or name another from `riposte devices`";

pub(super) fn check(keys: &Keys, is_silent: bool, report: &mut Report) {
    let options = device_options(keys);
    let speaker = open("speaker", &options.output, || Speaker::open(&options), report);
    let microphone = open("microphone", &options.input, || Microphone::open(&options), report);
    let Some(mut microphone) = microphone else {
        report.add("level", Finding::skipped("there is no microphone"));
        return report.add("echo", Finding::skipped("there is no microphone"));
    };
    let mut room = Recording::default();
    if let Err(error) = room.extend(&mut microphone, ROOM) {
        report
            .add("level", Finding::failed(error, "plug it in again, or restart the sound server"));
        return report.add("echo", Finding::skipped("the microphone gives nothing"));
    }
    let mut heard = Recording::default();
    let room = room.samples;
    let echo = match speaker {
        _ if is_silent => Finding::skipped("no sound was played"),
        None => Finding::skipped("there is no speaker"),
        Some(mut speaker) => match heard.of_sweep(&mut microphone, &mut speaker) {
            Ok(_) if is_silence(&heard.samples) && is_silence(&room) => {
                Finding::skipped("the microphone is silent")
            }
            Ok(lead) => echo::judge(echo::find(&heard.samples, &room), lead, keys.audio.echo),
            Err(error) => Finding::failed(error, "plug it in again, or restart the sound server"),
        },
    };
    report.add("level", level(&room, &heard.samples));
    report.add("echo", echo);
}

fn open<T>(
    check: &str,
    name: &Option<String>,
    open: impl FnOnce() -> Result<T, AudioError>,
    report: &mut Report,
) -> Option<T> {
    let (finding, device) = match name.as_deref() {
        Some("none") => (Finding::skipped("the config does without one"), None),
        name => match open() {
            Ok(device) => (Finding::ok(name.unwrap_or("the default one")), Some(device)),
            Err(error) => (Finding::failed(error, PLUG_IN), None),
        },
    };
    report.add(check, finding);
    device
}

#[derive(Default)]
struct Recording {
    samples: Vec<f32>,
    /// When the first of them reached the microphone.
    began: Option<Instant>,
}

impl Recording {
    fn read(&mut self, microphone: &mut Microphone) -> Result<()> {
        if let Captured::Audio { until } = microphone.read(&mut self.samples, POLL)? {
            let length = self.samples.len() as f64 / f64::from(LISTEN_RATE);
            self.began = until.checked_sub(Duration::from_secs_f64(length));
        }
        Ok(())
    }

    fn extend(&mut self, microphone: &mut Microphone, by: Duration) -> Result<()> {
        let wanted = self.samples.len() + samples_in(by, LISTEN_RATE);
        let began = Instant::now();
        while self.samples.len() < wanted {
            ensure!(began.elapsed() < PATIENCE, "the microphone opens, but passes no audio");
            self.read(microphone)?;
        }
        Ok(())
    }

    /// Gives how far into the recording the sweep left the speaker.
    fn of_sweep(&mut self, microphone: &mut Microphone, speaker: &mut Speaker) -> Result<Duration> {
        speaker.begin(LISTEN_RATE)?;
        speaker.write(&echo::sweep())?;
        speaker.finish()?;
        let began = Instant::now();
        let mut progress = speaker.poll()?;
        while progress.finished.is_none() && began.elapsed() < PATIENCE {
            self.read(microphone)?;
            progress = speaker.poll()?;
        }
        let was_played = progress.finished.is_some() && speaker.health().is_flowing();
        ensure!(was_played, "the speaker opens, but takes no audio");
        self.extend(microphone, TAIL)?;
        speaker.close()?;
        Ok(progress.started.zip(self.began).map_or(Duration::ZERO, |(left, began)| left - began))
    }
}

fn is_silence(samples: &[f32]) -> bool {
    samples.iter().all(|sample| sample.abs() < SILENT)
}

/// A microphone with a noise gate may give nothing until the `sweep`.
fn level(room: &[f32], sweep: &[f32]) -> Finding {
    if is_silence(room) && is_silence(sweep) {
        return Finding::fault(
            "the microphone is silent",
            "unmute it and raise its gain (alsamixer, then F4), or check audio.input and \
             audio.input_channels. If it has a noise gate, speak while this runs",
        );
    }
    let peak = room.iter().fold(0.0, |peak, sample| sample.abs().max(peak));
    let [mean, peak] = [echo::power(room), peak * peak].map(echo::decibels);
    let text = format!("the room is at {mean:.0} dBFS, with peaks of {peak:.0}");
    if echo::clips(room) {
        Finding::fault(format!("the microphone is clipping: {text}"), "lower its gain")
    } else {
        Finding::ok(text)
    }
}

#[cfg(test)]
mod tests {
    use riposte_testkit::{pink_noise, silence};

    use super::super::report::Grade;
    use super::*;

    #[test]
    fn silence_and_clipping_fail_and_a_quiet_or_gated_room_does_not() {
        let clipped: Vec<_> = echo::sweep().iter().map(|it| (it * 20.0).clamp(-1.0, 1.0)).collect();
        let mut click = pink_noise(1.0, -50.0);
        click[9] = 1.0;
        for (room, sweep, grade, words) in [
            (silence(1.0), silence(1.0), Grade::Failed, "silent"),
            (clipped, Vec::new(), Grade::Failed, "clipping"),
            (pink_noise(1.0, -70.0), Vec::new(), Grade::Ok, "at -70 dBFS"),
            (click, Vec::new(), Grade::Ok, "peaks of 0"),
            (silence(1.0), echo::sweep(), Grade::Ok, "the room"),
        ] {
            let finding = level(&room, &sweep);
            assert!(finding.grade == grade && finding.text.contains(words), "{finding:?}");
        }
    }
}
