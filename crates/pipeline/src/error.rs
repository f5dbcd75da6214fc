//! Why a conversation could not go on.

use riposte_core::{EndpointError, EngineError};

#[derive(Debug, thiserror::Error)]
pub enum PipelineError {
    #[error(transparent)]
    Endpoint(#[from] EndpointError),
    #[error("the voice detector failed: {0}")]
    Detector(EngineError),
    #[error("cannot start a thread: {0}")]
    Spawn(#[from] std::io::Error),
    #[error("the {0} thread crashed; this is a bug in Riposte")]
    Crashed(&'static str),
}
