//! The CPU, the disks and the scheduler.

use std::path::{Path, PathBuf};

use riposte_native::cpu;
use riposte_os::paths::{self, NoHomeError};
use riposte_os::{file, memory, priority};

use super::report::{Finding, Report};
use crate::config::keys::Keys;

/// Room for Whisper's padding, the latency log and the timers.
const ENOUGH_BYTES: u64 = 200_000_000;

pub(super) fn check(keys: &Keys, report: &mut Report) {
    report.add("cpu", cpu());
    let store = keys.models.dir.clone().map_or_else(paths::models_dir, Ok);
    report.add("models folder", disk(store, false));
    report.add("state folder", disk(paths::state_dir(), true));
    report.add("cache folder", disk(paths::cache_dir(), true));
    report.add("priority", priority());
}

fn cpu() -> Finding {
    if let Err(error) = cpu::check() {
        let fix = "install a package, as in docs/install.md, or build it here";
        return Finding::failed(error, fix);
    }
    let features = cpu::kernel_features();
    let gibibytes = memory::total_bytes() as f64 / 1024f64.powi(3);
    let gpu = riposte_native::gpu().map(|gpu| format!(", {}", gpu.name)).unwrap_or_default();
    let text = format!(
        "{} cores, {gibibytes:.1} GiB{gpu}; kernels: {}",
        riposte_os::cpu::cores(),
        features.join(" ")
    );
    match unused_feature(&features) {
        None => Finding::ok(text),
        Some(feature) => Finding::warning(
            format!("{text}; this build leaves the CPU's {feature} unused"),
            "install a package, or build it here with scripts/run",
        ),
    }
}

/// The feature that matters most to speed, if the CPU has it and the kernels do not.
fn unused_feature(used: &[String]) -> Option<&'static str> {
    #[cfg(target_arch = "x86_64")]
    let best = is_x86_feature_detected!("avx2").then_some("AVX2");
    #[cfg(target_arch = "aarch64")]
    let best = std::arch::is_aarch64_feature_detected!("dotprod").then_some("DOTPROD");
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let best = None;
    best.filter(|best| !used.iter().any(|feature| feature == best))
}

/// A model store may be read-only, and even full, once its models are there.
fn disk(folder: Result<PathBuf, NoHomeError>, is_written: bool) -> Finding {
    let folder = match folder {
        Ok(folder) => folder,
        Err(error) => return Finding::failed(error, "set HOME"),
    };
    let name = folder.display();
    let nearest = folder.ancestors().find(|path| path.exists()).unwrap_or(Path::new("."));
    let free = match file::free_bytes(nearest, is_written) {
        Ok(free) if nearest.is_dir() => free,
        refused => {
            let cause = refused.err().map_or("a file is in its way".into(), |it| it.to_string());
            let fix =
                "make it a folder that this user owns, or name another; see docs/configuration.md";
            return Finding::fault(format!("cannot use {name}: {cause}"), fix);
        }
    };
    let text = format!("{name}, with {} MB free", free / 1_000_000);
    match free {
        ..1_000_000 if is_written => Finding::fault(text, "free some space: nothing can be saved"),
        ..ENOUGH_BYTES => Finding::warning(text, "free some space"),
        _ => Finding::ok(text),
    }
}

/// Takes what the daemon would, so the stages are timed as they would run.
fn priority() -> Finding {
    priority::raise();
    let is_real_time = std::thread::spawn(priority::promote_to_real_time).join().unwrap_or(false);
    let nice = priority::nice();
    let allowed = if is_real_time { "allowed" } else { "not allowed" };
    let text = format!("real-time audio is {allowed}, and the models run at nice {nice}");
    if is_real_time && (nice < 0 || !cfg!(target_os = "linux")) {
        return Finding::ok(text);
    }
    Finding::warning(
        text,
        "if it stutters on a busy machine, put `@audio - rtprio 5` and `@audio - nice -10` in \
         /etc/security/limits.d/riposte.conf, join that group and log in again. The system unit has both",
    )
}
