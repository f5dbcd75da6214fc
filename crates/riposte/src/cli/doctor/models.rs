//! The models, the libraries and programs that run them, and the profile to choose.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use riposte_models::{Kind, Profile};

use super::report::{Finding, Report};
use super::timing::{self, Files, Speed};
use crate::config::keys::{Keys, SttEngine};
use crate::loading::{self, Lasting};
use crate::select::Selector;
use crate::{Error, stages};

const PULL: &str = "`riposte models pull` with the same flags, or with no network import a bundle; \
                    if the config names this one, check that too";

pub(super) fn check(keys: &Keys, report: &mut Report) {
    let failures = report.failures();
    let has_espeak = espeak(report);
    report.add("whisper helper", helper(keys));
    // A running daemon's timers and tools are left alone.
    let keys = &Keys { mode: keys.mode, ..keys.for_a_rehearsal() };
    let Ok(mut selector) = Selector::new(keys).map(Selector::only_looking) else {
        return report.add("models", Finding::skipped("the CPU or a folder has failed above"));
    };
    let mut files = Files::default();
    for kind in selector.stages() {
        let file = model(&mut selector, kind, report, |selector| selector.file(kind));
        match kind {
            Kind::Runtime => files.has_runtime = file.is_some(),
            Kind::Vad => files.vad = file,
            Kind::Voice => files.voice = file.filter(|_| has_espeak),
            Kind::Stt => files.stt = file,
            Kind::Llm => files.llm = file,
            Kind::Embedder => {}
        }
    }
    for (kind, name) in selector.extras() {
        model(&mut selector, kind, report, |selector| selector.named(kind, name));
    }
    let speed = timing::check(keys, &files, report);
    report.add("profile", profile(&selector, speed));
    let whole = if report.failures() > failures {
        Finding::skipped("a model or a library has failed above")
    } else {
        match loading::load(&mut selector, Lasting::default(), |_| Ok(())) {
            Ok(_) => Finding::ok("the models, skills and documents load together"),
            Err(error) => Finding::failed(error, "correct the setting or the file that it names"),
        }
    };
    report.add("start", whole);
}

/// Finds a file and checks every byte of it. The runtime is loaded too.
fn model(
    selector: &mut Selector<'_>,
    kind: Kind,
    report: &mut Report,
    choose: impl FnOnce(&mut Selector<'_>) -> Result<PathBuf, Error>,
) -> Option<PathBuf> {
    let before = selector.in_use().len();
    let checked = choose(selector).and_then(|file| {
        let id = selector.in_use()[before..].last();
        id.map_or(Ok(()), |id| selector.verify(id)).map_err(Error::model)?;
        if kind == Kind::Runtime {
            stages::runtime(&file)?;
        }
        Ok((id.cloned().unwrap_or_else(|| file.display().to_string()), file))
    });
    let (finding, file) = match checked {
        Ok((name, file)) => (Finding::ok(name), Some(file)),
        Err(error) => (Finding::failed(error, PULL), None),
    };
    report.add(&kind.to_string(), finding);
    file
}

fn espeak(report: &mut Report) -> bool {
    const INSTALL: &str = "`sudo apt install espeak-ng`, or `brew install espeak-ng`";
    let output = Command::new("espeak-ng").arg("--version").stdin(Stdio::null()).output();
    let works = output.as_ref().is_ok_and(|output| output.status.success());
    let finding = match output {
        Ok(output) if works => Finding::ok(String::from_utf8_lossy(&output.stdout).trim()),
        Ok(output) => Finding::fault(format!("espeak-ng ended with {}", output.status), INSTALL),
        Err(error) => Finding::fault(format!("cannot run espeak-ng: {error}"), INSTALL),
    };
    report.add("espeak-ng", finding);
    works
}

fn helper(keys: &Keys) -> Finding {
    match riposte_stt::find_helper() {
        Ok(helper) => Finding::ok(helper.display().to_string()),
        Err(error) if keys.stt.engine == SttEngine::WhisperCpp => {
            Finding::failed(error, "install riposte-whisper, or set stt.engine = \"short-window\"")
        }
        Err(_) => Finding::skipped("not installed; only the whisper-cpp engine needs it"),
    }
}

fn profile(selector: &Selector<'_>, speed: Speed) -> Finding {
    let (used, automatic) =
        (selector.profile(), Keys { profile: "auto".into(), ..selector.keys().clone() });
    let suited = Selector::new(&automatic).map_or(used, |selector| selector.profile());
    let are_its_own = [used.stt, used.llm].map(|id| selector.in_use().contains(&id.into()));
    let speed =
        if speed == Speed::KeepsUp && are_its_own != [true; 2] { Speed::Unknown } else { speed };
    let best = recommend(used, suited, speed).name;
    let (used, set) =
        (used.name, format!("set profile = \"{best}\" and run `riposte models pull`"));
    match speed {
        Speed::TooSlow if best == used => Finding::warning(
            format!("{used} is recommended, as none is lighter, but replies will be slow"),
            "stop other busy programs, and check the cooling and the power supply",
        ),
        Speed::TooSlow => {
            Finding::warning(format!("{best} is recommended, as {used} is slow here"), set)
        }
        _ if best == used => Finding::ok(format!("{best} is recommended, and is in use")),
        _ => Finding::ok(format!("{best} is recommended for this hardware; {used} is in use")),
    }
}

/// What was measured of the profile that is `used` outranks what the hardware suggests.
fn recommend(used: &Profile, suited: &Profile, speed: Speed) -> &'static Profile {
    let lightest_first = riposte_models::profiles();
    let [used, suited] =
        [used, suited].map(|it| lightest_first.iter().position(|other| other == it).unwrap_or(0));
    &lightest_first[match speed {
        Speed::KeepsUp => suited.max(used),
        Speed::Unknown => suited,
        Speed::TooSlow => suited.min(used.saturating_sub(1)),
    }]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_measurement_outranks_the_hardware() {
        for (used, suited, speed, best) in [
            ("reference", "edge", Speed::KeepsUp, "edge"),
            ("desktop", "edge", Speed::KeepsUp, "desktop"),
            ("desktop", "edge", Speed::Unknown, "edge"),
            ("edge", "edge", Speed::TooSlow, "lite"),
            ("turbo", "lite", Speed::TooSlow, "lite"),
            ("reference", "desktop", Speed::TooSlow, "reference"),
        ] {
            let [used, suited] = [used, suited].map(|name| riposte_models::profile(name).unwrap());
            assert_eq!(recommend(used, suited, speed).name, best);
        }
    }
}
