//! Parses the command line and runs one command.

mod answers;
mod args;
mod bench;
mod buttons;
mod ctl;
mod demo;
mod devices;
mod doctor;
mod eval;
mod manual;
mod models;
mod notebook;
mod progress;
mod run;
mod say;
mod service;
mod signals;
mod stats;
mod terminal;
mod transcribe;
mod voices;

use std::process::ExitCode;

use anyhow::{Context, Result};
use args::{Cli, Command};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::Config;
use crate::config::keys::{Keys, LogLevel};
use crate::select::Selector;

pub fn main() -> ExitCode {
    crate::isolate_pdf_parser();
    riposte_native::onnx::opt_out_of_telemetry();
    riposte_audio::point_to_pulse_cookie();
    match execute(Cli::read()) {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever was reading our output has seen enough.
        Err(error)
            if error.downcast_ref().map(std::io::Error::kind)
                == Some(std::io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            complain(&error);
            ctl::exit_code(&error).unwrap_or(ExitCode::FAILURE)
        }
    }
}

fn execute(mut cli: Cli) -> Result<()> {
    // These have to work while the config file is broken.
    match &cli.command {
        Some(Command::Ctl(args)) => return ctl::ctl(&cli, args),
        Some(Command::Doctor(args)) => return doctor::doctor(&cli, args),
        Some(Command::Service(args)) => return service::service(&cli, args),
        _ => {}
    }
    let keys = &configure(&cli)?.keys;
    start_logging(keys.log.level);
    let command = cli.command.take().unwrap_or_else(|| Command::Run(args::Run::default()));
    if matches!(command, Command::Run(_) | Command::Demo { .. } | Command::Bench(_)) {
        // One busy program on one core holds up every thread of a model.
        riposte_os::priority::raise();
    }
    match command {
        Command::Run(args) => {
            let is_service = args.service;
            let fit = move |keys: &Keys| {
                if is_service { keys.with_a_wake_phrase() } else { keys.clone() }
            };
            run::run(&fit(keys), &args, Box::new(move || Ok(fit(&configure(&cli)?.keys))))
        }
        Command::Ctl(_) | Command::Doctor(_) | Command::Service(_) => {
            unreachable!("it has been run")
        }
        Command::Manual(args) => manual::manual(&args),
        Command::Demo { output } => demo::demo(&keys.for_simulation(), output),
        Command::Transcribe(args) => transcribe::transcribe(keys, &cli.set, &args),
        Command::Say { text, output } => say::say(keys, &text, output.as_deref()),
        Command::Voices(args) => voices::voices(keys, &args),
        Command::Ask { text } => answers::ask(keys, &text),
        Command::Eval(args) => eval::eval(keys, &args),
        Command::Notebook(args) => notebook::notebook(args),
        Command::Unanswered => answers::unanswered(keys),
        Command::Models(command) => models::models(keys, command),
        Command::Devices { check: true } => devices::check(keys),
        Command::Devices { check: false } => devices::list(),
        Command::Stats { json } => stats::stats(json),
        Command::Bench(args) => bench::bench(&keys.for_simulation(), &args),
    }
}

fn configure(cli: &Cli) -> Result<Config> {
    with_flags(Config::load(cli.config.as_deref())?, cli)
}

fn with_flags(mut config: Config, cli: &Cli) -> Result<Config> {
    if let Some(profile) = &cli.profile {
        config.set("profile", profile)?;
    }
    for setting in &cli.set {
        let (key, value) = setting
            .split_once('=')
            .with_context(|| format!("--set takes KEY=VALUE, not `{setting}`"))?;
        config.set(key.trim(), value)?;
    }
    Ok(config)
}

fn start_logging(level: LogLevel) {
    let ours = match level {
        LogLevel::Error => LevelFilter::ERROR,
        LogLevel::Warn => LevelFilter::WARN,
        LogLevel::Info => LevelFilter::INFO,
        LogLevel::Debug => LevelFilter::DEBUG,
        LogLevel::Trace => LevelFilter::TRACE,
    };
    // Libraries repeat, at length, the failures that we report ourselves.
    let libraries = if level == LogLevel::Trace { LevelFilter::DEBUG } else { LevelFilter::OFF };
    let format = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false)
        .log_internal_errors(false);
    let format =
        if ours >= LevelFilter::DEBUG { format.boxed() } else { format.without_time().boxed() };
    tracing_subscriber::registry()
        .with(format)
        .with(Targets::new().with_default(libraries).with_target("riposte", ours))
        .init();
}

fn complain(error: &anyhow::Error) {
    let message = format!("riposte: {}", explain(error));
    for line in message.lines() {
        eprintln!("{}", riposte_text::printable(line));
    }
}

/// An error as one message, leaving out any cause that it already quotes.
fn explain(error: &anyhow::Error) -> String {
    let mut message = error.to_string();
    for cause in error.chain().map(ToString::to_string) {
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    message
}

/// A selector that shows its downloads.
fn selector(keys: &Keys) -> Result<Selector<'_>> {
    let mut bar = progress::Bar::default();
    Ok(Selector::new(keys)?.with_progress(Box::new(move |id, progress| bar.show(id, progress))))
}
