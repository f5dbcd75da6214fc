//! Prints each finding as it is made.

use std::io::Write;

use anyhow::{Result, ensure};
use riposte_text::printable;

use crate::cli::explain;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Grade {
    Ok,
    /// Not tried, as when something that it needs has failed.
    Skipped,
    /// Riposte works, but could work better.
    Warning,
    Failed,
}

#[derive(Debug)]
pub(super) struct Finding {
    pub(super) grade: Grade,
    pub(super) text: String,
    fix: Option<String>,
}

impl Finding {
    pub(super) fn ok(text: impl Into<String>) -> Self {
        Self { grade: Grade::Ok, text: text.into(), fix: None }
    }

    pub(super) fn skipped(why: impl Into<String>) -> Self {
        Self { grade: Grade::Skipped, text: why.into(), fix: None }
    }

    pub(super) fn warning(text: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { grade: Grade::Warning, text: text.into(), fix: Some(fix.into()) }
    }

    pub(super) fn fault(text: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { grade: Grade::Failed, text: text.into(), fix: Some(fix.into()) }
    }

    pub(super) fn failed(error: impl Into<anyhow::Error>, fix: impl Into<String>) -> Self {
        Self::fault(explain(&error.into()), fix)
    }
}

#[derive(Default)]
pub(super) struct Report {
    failures: usize,
}

impl Report {
    /// Goes on if nobody is reading, as the exit status still tells.
    pub(super) fn add(&mut self, check: &str, Finding { grade, text, fix }: Finding) {
        self.failures += usize::from(grade == Grade::Failed);
        let word = match grade {
            Grade::Ok => "ok",
            Grade::Skipped => "-",
            Grade::Warning => "warn",
            Grade::Failed => "FAIL",
        };
        let mut head = format!("{word:<6}{check}");
        let fix = fix.map(|fix| format!("fix: {fix}"));
        for line in text.lines().chain(fix.as_deref()) {
            let head = std::mem::take(&mut head);
            drop(writeln!(std::io::stdout(), "{head:<22} {}", printable(line)));
        }
    }

    pub(super) fn failures(&self) -> usize {
        self.failures
    }

    pub(super) fn conclude(self) -> Result<()> {
        ensure!(self.failures == 0, "{} of the checks failed", self.failures);
        Ok(())
    }
}
