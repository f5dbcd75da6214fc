//! The `whisper-cpp` engine: whisper.cpp's network, in a supervised helper process.

mod process;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::engine::{Decoded, PassRequest, Wake, WhisperEngine};
use riposte_core::{Cancel, EngineError};
use riposte_whisper::{HELPER, Request};

use crate::decoding::{Decoding, Network};
use crate::model::{AUDIO_POSITIONS, ModelFile, SAMPLES_PER_POSITION, Token};
use crate::{Options, SttError};
use process::{Failure, Process};

/// With less window than this, or less padding after the audio, stock weights start to loop.
const MIN_POSITIONS: usize = 512;
const MIN_PADDING: usize = 128;

/// Finds the helper beside this executable, one folder up (where Cargo's tests and examples have
/// it), or on the `PATH`.
pub fn find_helper() -> Result<PathBuf, SttError> {
    let executable = std::env::current_exe().unwrap_or_default();
    let path = std::env::var_os("PATH").unwrap_or_default();
    let nearby = executable.ancestors().skip(1).take(2).map(Path::to_owned);
    nearby
        .chain(std::env::split_paths(&path))
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(HELPER))
        .find(|helper| helper.is_file())
        .ok_or(SttError::HelperMissing)
}

/// Speech to text by whisper.cpp. A helper that crashes is restarted and the call repeated once;
/// one that hangs is killed, and replaced on the next call.
pub struct WhisperCpp {
    decoding: Decoding,
    helper: Helper,
}

impl WhisperCpp {
    /// Checks the model, starts `helper` and waits until it has loaded the model.
    pub fn load(options: &Options, helper: &Path) -> Result<Self, SttError> {
        let ModelFile { shape, vocabulary, .. } = ModelFile::open(&options.model)?;
        let decoding = Decoding::new(vocabulary, options)?;
        let (model, threads) = (options.model.clone(), options.threads as u32);
        let mut helper = Helper {
            program: helper.to_owned(),
            load: Request::Load { model, threads, gpu: options.gpu },
            process: None,
            time_limit: shape.time_limit(),
            deadline: Instant::now(),
            crashed: false,
            tokens: shape.tokens,
            logits: Vec::new(),
        };
        match helper.start(&Cancel::new()) {
            Ok(process) => helper.process = Some(process),
            Err(Failure::Refused(fault)) => {
                return Err(SttError::Damaged { path: options.model.clone(), fault });
            }
            Err(failure) => {
                return Err(SttError::Helper { path: helper.program, cause: failure.to_string() });
            }
        }
        Ok(Self { decoding, helper })
    }

    /// Sets how long one window may take before the helper is killed. The default grows with the
    /// model, from a minute for whisper-base.
    pub fn set_time_limit(&mut self, limit: Duration) {
        self.helper.time_limit = limit;
    }

    /// Names short commands, such as "Pause timer.", that a doubtful word or two in `language` may
    /// have been.
    pub fn expect(&mut self, language: &str, commands: &[String]) -> Result<(), SttError> {
        self.decoding.expect(language, commands)
    }

    fn run<T>(
        &mut self,
        request: PassRequest<'_>,
        call: impl Fn(&mut Decoding, &mut Helper, PassRequest<'_>) -> Result<T, EngineError>,
    ) -> Result<T, EngineError> {
        // whisper.cpp gives one row of logits per batch, so checking a draft would save nothing.
        let request = PassRequest { draft: None, ..request };
        self.helper.crashed = false;
        match call(&mut self.decoding, &mut self.helper, request) {
            Err(error) if self.helper.crashed => {
                tracing::warn!("{error}; restarting it");
                call(
                    &mut self.decoding,
                    &mut self.helper,
                    PassRequest { is_encoded: false, ..request },
                )
            }
            result => result,
        }
    }
}

impl WhisperEngine for WhisperCpp {
    fn spot(
        &mut self,
        request: PassRequest<'_>,
        cancel: &Cancel,
    ) -> Result<Option<Wake>, EngineError> {
        self.run(request, |decoding, helper, request| decoding.spot(helper, request, cancel))
    }

    fn transcribe(
        &mut self,
        request: PassRequest<'_>,
        cancel: &Cancel,
    ) -> Result<Decoded, EngineError> {
        self.run(request, |decoding, helper, request| decoding.transcribe(helper, request, cancel))
    }

    fn cancels_promptly(&self) -> bool {
        false
    }
}

/// The network, behind a process that is started again whenever it is needed and gone.
struct Helper {
    program: PathBuf,
    load: Request,
    process: Option<Process>,
    time_limit: Duration,
    /// When the current window's time is up.
    deadline: Instant,
    crashed: bool,
    /// The length of a row of logits.
    tokens: usize,
    logits: Vec<Vec<f32>>,
}

impl Helper {
    fn start(&self, cancel: &Cancel) -> Result<Process, Failure> {
        let mut process = Process::spawn(&self.program)?;
        process.ask(self.load.clone(), Instant::now() + self.time_limit, cancel)?;
        Ok(process)
    }

    /// Any failure drops the process, and so kills it: that is also the only way to stop its
    /// encoder, which would otherwise hold the cores after a cancelled call had returned.
    fn ask(&mut self, request: Request, cancel: &Cancel) -> Result<Vec<f32>, EngineError> {
        cancel.check()?;
        let process = self.process.take().map_or_else(|| self.start(cancel), Ok);
        let answer = process.and_then(|mut process| {
            let answer = process.ask(request, self.deadline, cancel)?;
            self.process = Some(process);
            Ok(answer)
        });
        answer.map_err(|failure| {
            self.crashed = matches!(failure, Failure::Ended(_));
            match failure {
                Failure::Cancelled => EngineError::Cancelled,
                failure => EngineError::Failed(format!("the whisper.cpp helper failed: {failure}")),
            }
        })
    }
}

impl Network for Helper {
    fn short_window(&self, samples: usize) -> usize {
        let positions = samples.div_ceil(SAMPLES_PER_POSITION) + MIN_PADDING;
        // ggml's fast matrix kernels want whole vectors.
        positions.next_multiple_of(32).clamp(MIN_POSITIONS, AUDIO_POSITIONS)
    }

    fn encode(
        &mut self,
        audio: &[f32],
        positions: usize,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        self.deadline = Instant::now() + self.time_limit;
        self.ask(Request::Encode { positions: positions as u32, audio: audio.to_vec() }, cancel)?;
        Ok(())
    }

    fn decode(
        &mut self,
        tokens: &[Token],
        past: usize,
        wanted: &[usize],
        cancel: &Cancel,
    ) -> Result<Vec<&[f32]>, EngineError> {
        self.logits.clear();
        let mut sent = 0;
        for &last in wanted {
            let (past, tokens) = ((past + sent) as u32, tokens[sent..=last].to_vec());
            let row = self.ask(Request::Decode { past, tokens }, cancel)?;
            if row.len() != self.tokens {
                return Err(EngineError::failed(
                    "the Whisper model changed on disk; restart riposte",
                ));
            }
            self.logits.push(row);
            sent = last + 1;
        }
        Ok(self.logits.iter().map(Vec::as_slice).collect())
    }
}
