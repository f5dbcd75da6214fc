//! Progress on stderr: a bar on a terminal, and a line for each step elsewhere.

use std::path::Path;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use riposte_core::{LISTEN_RATE, samples_in};
use riposte_models::Progress;
use riposte_text::printable;

/// A shorter recording is transcribed before a bar could be read.
const LONG_RECORDING: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Bar {
    step: Option<(String, ProgressBar)>,
}

impl Bar {
    /// Shows how far model `id` has got. `None` clears the bar.
    pub(super) fn show(&mut self, id: &str, progress: Option<Progress<'_>>) {
        let name = progress.map(|progress| format!("{id}: {}", progress.label));
        if let Some((_, bar)) = self.step.take_if(|(shown, _)| Some(&*shown) != name.as_ref()) {
            bar.finish_and_clear();
        }
        let (Some(name), Some(progress)) = (name, progress) else { return };
        let (_, bar) =
            self.step.get_or_insert_with(|| (name.clone(), start(name, progress.total > 0)));
        bar.set_length(progress.total);
        bar.set_position(progress.done);
    }
}

/// A bar that counts samples at the listening rate. It is cleared when it is dropped.
pub(super) fn of_recording(path: &Path, length: Option<Duration>) -> ProgressBar {
    let Some(length) = length.filter(|&length| length >= LONG_RECORDING) else {
        return ProgressBar::hidden();
    };
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left");
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    ProgressBar::new(samples_in(length, LISTEN_RATE) as u64)
        .with_style(style.expect("the template is valid"))
        .with_message(printable(&name))
        .with_finish(ProgressFinish::AndClear)
}

fn start(name: String, measured: bool) -> ProgressBar {
    let template =
        if measured { "{msg} {wide_bar} {bytes}/{total_bytes}, {eta} left" } else { "{msg}" };
    let bar = ProgressBar::new(0)
        .with_style(ProgressStyle::with_template(template).expect("both templates are valid"));
    if bar.is_hidden() {
        tracing::info!("{name}");
    }
    bar.with_message(name)
}
