//! Progress on stderr: a bar on a terminal, and a line for each step elsewhere.

use indicatif::{ProgressBar, ProgressStyle};
use riposte_models::Progress;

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
