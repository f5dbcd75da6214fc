//! The command line.

use std::path::PathBuf;

use clap::{Arg, Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use super::models::Models;
use super::{ctl, doctor, eval, manual, notebook, service, transcribe, voices};

/// A real-time voice assistant that runs wholly on the device.
#[derive(Parser)]
#[command(name = "riposte", version)]
pub(super) struct Cli {
    /// The config file [default: ~/.config/riposte/config.toml, if there is one]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// The set of models: auto, reference, lite, edge, standard, desktop or turbo
    #[arg(long, global = true, value_name = "NAME")]
    pub profile: Option<String>,
    /// Sets one config key, over the file; may be repeated
    #[arg(long, global = true, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    #[command(subcommand)]
    pub command: Option<Command>,
}

impl Cli {
    /// Parses the command line. clap would keep only the `--set`s after the last command word.
    pub(super) fn read() -> Self {
        fn spread(command: clap::Command, set: &Arg) -> clap::Command {
            command.mut_subcommands(|inner| spread(inner.arg(set), set))
        }
        let command = Self::command().mut_arg("set", |set| set.global(false));
        let set = command.get_arguments().find(|arg| arg.get_id() == "set").cloned();
        let matches = set.iter().fold(command, spread).get_matches();
        let levels = std::iter::successors(Some(&matches), |level| Some(level.subcommand()?.1));
        let set = levels.filter_map(|level| level.get_many::<String>("set")).flatten().cloned();
        Self { set: set.collect(), ..Self::from_arg_matches(&matches).unwrap_or_else(|e| e.exit()) }
    }
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Listens and answers (the default)
    Run(Run),
    /// Works the running daemon: for hotkeys, buttons and scripts
    Ctl(ctl::Ctl),
    /// Asks itself a spoken question, plays or saves the answer, and prints the stage times
    Demo {
        /// Saves the answer as a WAV file instead of playing it
        #[arg(long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Turns recordings into text, subtitles or JSON
    Transcribe(transcribe::Transcribe),
    /// Speaks a text
    Say {
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// Saves it as a WAV file instead of playing it
        #[arg(long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Lists the voices, or plays one
    Voices(voices::Voices),
    /// Prints the answer to a typed question
    Ask {
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Scores typed dialogues against the config
    Eval(eval::Eval),
    /// Shows or erases the lists and the remembered facts
    Notebook(notebook::Notebook),
    /// Lists the questions that the documents did not answer, the most asked first
    Unanswered,
    /// Lists, downloads, checks and imports models
    #[command(subcommand)]
    Models(Models),
    /// Lists the microphones and speakers
    Devices {
        /// Only tries to open the configured microphone and speaker, and fails if it cannot
        #[arg(long)]
        check: bool,
    },
    /// Checks the devices, models and libraries, times each stage, and says how to fix what is wrong
    Doctor(doctor::Doctor),
    /// Has Riposte start when you log in, or no longer
    Service(service::Service),
    /// Shows the reply gap of past turns, by stage
    Stats {
        /// Prints JSON instead of a table
        #[arg(long)]
        json: bool,
    },
    /// Plays requests through the real pipeline at real-time pace, and times the replies
    Bench(Bench),
    /// Writes the man pages and shell completions
    #[command(hide = true)]
    Manual(manual::Manual),
}

#[derive(Args, Default)]
pub(super) struct Run {
    /// Listens to a recording, at real-time pace, and exits after the last reply
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// Writes the replies to a WAV file, aligned with the input
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Writes every event, words included, as a line of JSON
    #[arg(long, value_name = "FILE")]
    pub events: Option<PathBuf>,
    /// Runs unattended: waits for "computer" unless the config sets a wake phrase or a mode
    #[arg(long)]
    pub service: bool,
}

#[derive(Args)]
pub(super) struct Bench {
    /// A tab-separated list of recordings, with a `file` column and, if known, `speech_end_s` and
    /// `transcript` [default: synthesised requests]
    pub manifest: Option<PathBuf>,
    /// How many turns to play; the clips repeat as needed
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    pub turns: u32,
    /// A recording to loop in the background throughout
    #[arg(long, value_name = "FILE")]
    pub noise: Option<PathBuf>,
    /// How far below the speech that noise lies
    #[arg(
        long,
        value_name = "DB",
        default_value_t = 10,
        requires = "noise",
        allow_hyphen_values = true
    )]
    pub snr: i8,
    /// Feeds the speaker back into the microphone at this level, 60 ms late, with clock drift
    #[arg(long, value_name = "DB", allow_hyphen_values = true, value_parser = clap::value_parser!(i8).range(-60..=20))]
    pub echo: Option<i8>,
    /// The impulse response of the room in which that happens [default: a 300 ms tail]
    #[arg(long, value_name = "FILE", requires = "echo")]
    pub room: Option<PathBuf>,
    /// Plays this many hours of the background between the turns, as fast as it is taken, and
    /// reports how the gap and memory drift
    #[arg(long, value_name = "HOURS", value_parser = clap::value_parser!(u16).range(0..=1000))]
    pub soak: Option<u16>,
    /// Has this many Realtime clients converse at the same time, over loopback
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub clients: Option<u16>,
    /// Leaves the local user out; each client then plays all the turns
    #[arg(long, requires = "clients", conflicts_with_all = ["noise", "echo", "soak", "svg"])]
    pub only_clients: bool,
    /// Prints JSON instead of a table
    #[arg(long)]
    pub json: bool,
    /// Draws stages.svg and cut-offs.svg in this folder
    #[arg(long, value_name = "FOLDER")]
    pub svg: Option<PathBuf>,
}
