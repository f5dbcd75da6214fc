//! Times each stage by itself, on the test turn by which `auto` judges a model.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use riposte_core::{
    Cancel, EngineError, FRAME, LISTEN_RATE, Speech, Synthesizer, VoiceDetector, samples_in,
};

use super::report::{Finding, Grade, Report};
use crate::config::keys::Keys;
use crate::select::trial::{QUESTIONS, STAGE_BUDGET, open_reply, timed};
use crate::stages::VoiceFiles;
use crate::{speech, stages};

/// Those that have passed their checks.
#[derive(Default)]
pub(super) struct Files {
    pub(super) has_runtime: bool,
    pub(super) vad: Option<PathBuf>,
    pub(super) voice: Option<VoiceFiles>,
    pub(super) stt: Option<PathBuf>,
    pub(super) llm: Option<PathBuf>,
}

/// Of the two stages that a profile chooses.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Speed {
    KeepsUp,
    TooSlow,
    Unknown,
}

pub(super) fn check(keys: &Keys, files: &Files, report: &mut Report) -> Speed {
    let mut time = |check, what, time| {
        let finding = judge(what, time);
        let grade = finding.grade;
        report.add(check, finding);
        grade
    };
    let vad = files.vad.as_deref().filter(|_| files.has_runtime);
    let voice = files.voice.as_ref().filter(|_| files.has_runtime);
    let mut spoken = Vec::new();
    time("time: vad", "for a second of audio", vad.map(detection));
    time("time: voice", "to its first sound", voice.map(|it| speech(keys, it, &mut spoken)));
    let stt = files.stt.as_deref().filter(|_| !spoken.is_empty());
    let grades = [
        time("time: stt", "for a short question", stt.map(|file| hearing(keys, file, &spoken))),
        time(
            "time: llm",
            "to a reply's first words",
            files.llm.as_deref().map(|it| answering(keys, it)),
        ),
    ];
    match grades {
        [Grade::Ok, Grade::Ok] => Speed::KeepsUp,
        _ if grades.contains(&Grade::Warning) => Speed::TooSlow,
        _ => Speed::Unknown,
    }
}

fn judge(what: &str, time: Option<Result<Duration>>) -> Finding {
    match time {
        None => Finding::skipped("something that it needs has failed above"),
        Some(Err(error)) => {
            Finding::failed(error, "check this stage's settings, or choose another model for it")
        }
        Some(Ok(time)) if time <= STAGE_BUDGET => {
            Finding::ok(format!("{} ms {what}", time.as_millis()))
        }
        Some(Ok(time)) => Finding::warning(
            format!("{} ms {what}, where {} would do", time.as_millis(), STAGE_BUDGET.as_millis()),
            "choose a smaller model, or stop other busy programs",
        ),
    }
}

/// One slow moment on a busy machine does not count.
fn best(times: impl IntoIterator<Item = Result<Duration, EngineError>>) -> Result<Duration> {
    times.into_iter().try_fold(Duration::MAX, |best, time| Ok(best.min(time?)))
}

fn detection(file: &Path) -> Result<Duration> {
    let mut detector = stages::detector(file)?;
    // Noise that keeps swelling, as the detector sleeps through any that is steady.
    let frames: Vec<[f32; FRAME]> = (0..LISTEN_RATE as usize / FRAME)
        .map(|index| std::array::from_fn(|_| (fastrand::f32() - 0.5) * index as f32 / 100.0))
        .collect();
    best([(); 2].map(|()| {
        detector.reset();
        timed(|| frames.iter().try_for_each(|frame| detector.score(frame).map(drop)))
    }))
}

/// Leaves each question in `spoken`, as a microphone would hear it.
fn speech(keys: &Keys, files: &VoiceFiles, spoken: &mut Vec<Vec<f32>>) -> Result<Duration> {
    let mut voice = stages::voices(keys, files)?;
    let cancel = Cancel::new();
    let quiet = vec![0.0; samples_in(Duration::from_millis(200), LISTEN_RATE)];
    for question in QUESTIONS {
        spoken.push([&quiet[..], &speech::as_request(&mut voice, question)?, &quiet].concat());
    }
    let openings = ["The capital of France", "There are seven days"];
    best(openings.map(|words| {
        timed(|| voice.speak(words, Default::default(), &cancel)?.next(&cancel).map(drop))
    }))
}

fn answering(keys: &Keys, file: &Path) -> Result<Duration> {
    let mut model = stages::language_model(keys, file, &keys.llm.system_prompt)?;
    best(QUESTIONS.map(|question| timed(|| open_reply(&mut model, question))))
}

fn hearing(keys: &Keys, file: &Path, spoken: &[Vec<f32>]) -> Result<Duration> {
    let mut recognizer = stages::recognizer(keys, file, Default::default())?;
    let mut transcribe = |audio: &[f32]| {
        recognizer.open(Default::default()).transcribe(Speech::whole(audio), &Cancel::new())
    };
    best(spoken.iter().map(|audio| timed(|| transcribe(audio).map(drop))))
}
