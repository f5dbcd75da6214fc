//! Loads ONNX Runtime at run time and opens sessions that never spin.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use ort::environment::Environment;
use ort::logging::LogLevel;
use ort::session::Session;

/// A process may have only one. It is never dropped, so no teardown runs at exit.
static ENVIRONMENT: OnceLock<Environment> = OnceLock::new();

/// Why the runtime or a model could not be loaded.
#[derive(Debug, thiserror::Error)]
pub enum OnnxError {
    /// The library is absent, damaged or too old.
    #[error(
        "cannot load ONNX Runtime from {}: {cause}. Run `riposte models pull onnxruntime`, or point \
         models.onnxruntime at version 1.22 or later",
        path.display()
    )]
    Library { path: PathBuf, cause: String },
    /// A session was asked for before [`load_runtime`].
    #[error("ONNX Runtime has not been loaded")]
    NotLoaded,
    /// The runtime refused the model.
    #[error("{0}")]
    Model(String),
}

/// Loads the runtime from `library`. Once a call has succeeded, later ones do nothing.
pub fn load_runtime(library: &Path) -> Result<(), OnnxError> {
    static LOADING: Mutex<()> = Mutex::new(());
    let _only_loader = LOADING.lock().unwrap_or_else(PoisonError::into_inner);
    if ENVIRONMENT.get().is_some() {
        return Ok(());
    }
    let refuse = |cause: String| OnnxError::Library { path: library.to_owned(), cause };
    let library = library.canonicalize().map_err(|error| refuse(error.to_string()))?;
    opt_out_of_telemetry();
    let builder = ort::init_from(library).map_err(|error| refuse(error.to_string()))?;
    let built = builder.with_name("riposte").with_telemetry(false).build();
    let environment = built.map_err(|error| refuse(error.to_string()))?;
    // Errors come back as values. Left alone, `ort` has every verbose line formatted.
    environment.set_log_level(LogLevel::Fatal);
    ENVIRONMENT.get_or_init(|| environment);
    Ok(())
}

/// Sets the variable that newer runtimes read as they load. A program should call this before it
/// starts any thread; [`load_runtime`] calls it for those that did not.
#[allow(unsafe_code)]
pub fn opt_out_of_telemetry() {
    const VARIABLE: &str = "ORT_DISABLE_TELEMETRY";
    if std::env::var_os(VARIABLE).is_none_or(|value| value != "1") {
        // SAFETY: Rust's own accesses to the environment are locked, so only C code reading it on
        // another thread could race. This runs at most once, before any engine is loaded.
        unsafe { std::env::set_var(VARIABLE, "1") };
    }
}

/// Opens `model` on `threads` threads, which sleep between runs.
///
/// The session keeps no memory between runs: an arena would stay as large as the longest input
/// ever seen, and a memory plan would be kept for every length.
pub fn session(model: &[u8], threads: usize) -> Result<Session, OnnxError> {
    let environment = ENVIRONMENT.get().ok_or(OnnxError::NotLoaded)?;
    let open = || -> ort::Result<Session> {
        Session::builder(environment)?
            .with_execution_providers([ort::ep::CPU::default()
                .with_arena_allocator(false)
                .build()])?
            .with_memory_pattern(false)?
            .with_log_level(LogLevel::Fatal)?
            .with_intra_threads(threads)?
            .with_inter_threads(1)?
            .with_intra_op_spinning(false)?
            .with_inter_op_spinning(false)?
            .commit_from_memory(model)
    };
    open().map_err(|error| OnnxError::Model(error.to_string()))
}
