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
    let keys = &Keys { mode: keys.mode, ..keys.for_simulation() };
    let Ok(mut selector) = Selector::new(keys).map(Selector::only_looking) else {
        return report.add("models", Finding::skipped("the CPU or a folder has failed above"));
    };
    let mut files = Files::default();
    for kind in selector.stages() {
        if kind == Kind::Embedder && keys.documents.dir.is_none() && lacks_embedder(&selector) {
            let finding = "not installed, so requests are told apart by their words alone";
            report.add("embedder", Finding::warning(finding, PULL));
            continue;
        }
        let file = model(&mut selector, kind, report, |selector| selector.file(kind));
        match kind {
            Kind::Runtime => files.has_runtime = file.is_some(),
            Kind::Vad => files.vad = file,
            Kind::Voice => {
                if file.as_deref().is_some_and(riposte_tts::is_kokoro) {
                    let network = Kind::Synthesizer;
                    model(&mut selector, network, report, |selector| selector.file(network));
                }
                let file = file.filter(|_| has_espeak);
                files.voice = file.and_then(|file| selector.with_kokoro(vec![file]).ok());
            }
            Kind::Stt => files.stt = file,
            Kind::Llm => files.llm = file,
            Kind::Embedder | Kind::Reader | Kind::Synthesizer => {}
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

fn lacks_embedder(selector: &Selector<'_>) -> bool {
    matches!(selector.store().installed(selector.keys().usual_embedder()), Ok(None))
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
    let Profile { name, stt, llm, .. } = selector.profile();
    let is_auto = selector.keys().profile == "auto";
    match speed {
        Speed::TooSlow if is_auto => Finding::warning(
            "the models that auto chose are slow now",
            "stop other busy programs, and check the cooling and the power supply",
        ),
        Speed::TooSlow => Finding::warning(
            format!("{name} is slow here"),
            "set profile = \"auto\" and run `riposte models pull`",
        ),
        _ if is_auto => Finding::ok(format!("auto, with {stt} and {llm}")),
        _ => Finding::ok(format!("{name} is in use; auto would find the best for this machine")),
    }
}
