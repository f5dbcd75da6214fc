//! `/v1/audio/transcriptions`: a file in, and its words out.

use std::io::Write;
use std::time::Duration;

use axum::Json;
use axum::body::Bytes;
use axum::extract::Multipart;
use axum::extract::multipart::{MultipartError, MultipartRejection};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use riposte_audio::{AudioError, AudioFile};
use riposte_core::{LISTEN_RATE, Request, duration_of};
use riposte_pipeline::ClientSession;
use serde_json::json;
use tempfile::NamedTempFile;
use tokio::sync::oneshot;
use tokio::time::timeout;

use super::{Client, spawn};
use crate::error::ApiError;
use crate::limits::{RECORDING, UPLOAD_BYTES, UPLOAD_TIME};
use crate::protocol::language_code;

#[derive(Clone, Copy, Default)]
enum Shape {
    #[default]
    Json,
    Text,
    Verbose,
}

#[derive(Default)]
struct Form {
    file: Option<Bytes>,
    language: Option<String>,
    shape: Shape,
    is_streamed: bool,
}

pub(super) async fn create(
    client: Client,
    multipart: Result<Multipart, MultipartRejection>,
) -> Result<Response, ApiError> {
    let multipart = multipart.map_err(|cause| {
        ApiError::request("invalid_body", format!("send the file as multipart/form-data: {cause}"))
    })?;
    // Taken before the upload, so that the sessions bound how many files are in memory.
    let session = client.open_session()?;
    let form = timeout(UPLOAD_TIME, read(multipart)).await.map_err(|_| {
        let message = format!("the upload took over {} s: send less", UPLOAD_TIME.as_secs());
        ApiError::new(StatusCode::REQUEST_TIMEOUT, "request_timeout", message)
    })?;
    let Form { file, language, shape, is_streamed } = form?;
    let missing = || ApiError::request("missing_required_parameter", "send a file").at("file");
    let (file, (sender, result)) = (file.ok_or_else(missing)?, oneshot::channel());
    spawn("transcription", move || {
        let result = transcribe(session, file, language.as_deref(), || sender.is_closed());
        _ = sender.send(result);
    })?;
    let (words, length) =
        result.await.map_err(|_| ApiError::internal("transcription stopped"))??;
    Ok(if is_streamed { events(&words.message) } else { shaped(shape, &words, length) })
}

/// `model`, `prompt`, `temperature` and other hints are passed over.
async fn read(mut multipart: Multipart) -> Result<Form, ApiError> {
    let mut form = Form::default();
    while let Some(field) = multipart.next_field().await.map_err(unreadable)? {
        let name = field.name().unwrap_or_default().trim_end_matches("[]").to_owned();
        if name == "file" {
            let file = field.bytes().await.map_err(unreadable)?;
            form.file =
                Some(Some(file).filter(|file| file.len() <= UPLOAD_BYTES).ok_or_else(too_large)?);
            continue;
        }
        let value = field.text().await.map_err(unreadable)?;
        let unsupported = |fix: &str| Err(ApiError::unsupported(&name, fix));
        match (name.as_str(), value.as_str()) {
            ("language", tag) => form.language = language_code(tag)?,
            ("response_format", "json") => form.shape = Shape::Json,
            ("response_format", "text") => form.shape = Shape::Text,
            ("response_format", "verbose_json") => form.shape = Shape::Verbose,
            ("response_format", _) => return unsupported("use json, text or verbose_json"),
            ("stream", value) => form.is_streamed = value.eq_ignore_ascii_case("true"),
            ("timestamp_granularities", _) => return unsupported("words are not timed"),
            ("include", _) => return unsupported("there are no logprobs"),
            ("known_speaker_names" | "known_speaker_references", _) => {
                return unsupported("speakers are not told apart");
            }
            _ => {}
        }
    }
    Ok(form)
}

fn unreadable(cause: MultipartError) -> ApiError {
    match cause.status() {
        StatusCode::PAYLOAD_TOO_LARGE => too_large(),
        _ => ApiError::request("invalid_body", cause.body_text()),
    }
}

fn too_large() -> ApiError {
    let message = format!("a file may have {} MiB: compress or split it", UPLOAD_BYTES >> 20);
    ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "file_too_large", message).at("file")
}

fn transcribe(
    session: ClientSession,
    bytes: Bytes,
    language: Option<&str>,
    is_abandoned: impl Fn() -> bool,
) -> Result<(Request, Duration), ApiError> {
    let unsaved = |cause| ApiError::internal(format!("cannot write a temporary file: {cause}"));
    let mut saved = NamedTempFile::new().map_err(unsaved)?;
    saved.write_all(&bytes).map_err(unsaved)?;
    let path = saved.path().display().to_string();
    let undecodable = |cause: AudioError| {
        let message = cause.to_string().replace(&path, "the file");
        ApiError::request("invalid_audio", message).at("file")
    };
    let mut file = AudioFile::open(saved.path()).map_err(undecodable)?;
    // An open file stays readable, and nothing is left on the disk whatever happens next.
    drop((saved, bytes));
    check_duration(file.duration().unwrap_or_default())?;
    let (mut samples, mut more) = (0, Ok(true));
    let pieces = std::iter::from_fn(|| {
        if !matches!(more, Ok(true)) || is_abandoned() {
            return None;
        }
        let mut piece = Vec::new();
        let read = file.read(&mut piece).map_err(undecodable);
        samples += piece.len();
        more = check_duration(duration_of(samples, LISTEN_RATE)).and(read);
        Some(piece)
    });
    let words = session.transcribe(pieces, language)?;
    more.map(|_| (words, duration_of(samples, LISTEN_RATE)))
}

fn check_duration(length: Duration) -> Result<(), ApiError> {
    if length <= RECORDING {
        return Ok(());
    }
    let message = format!("a recording may last {} minutes: split it", RECORDING.as_secs() / 60);
    Err(ApiError::request("audio_too_long", message).at("file"))
}

fn shaped(
    shape: Shape,
    Request { message: text, language, .. }: &Request,
    length: Duration,
) -> Response {
    let seconds = length.as_secs_f64();
    let usage = json!({"type": "duration", "seconds": seconds});
    match shape {
        Shape::Text => format!("{text}\n").into_response(),
        Shape::Json => Json(json!({"text": text, "usage": usage})).into_response(),
        Shape::Verbose => Json(json!({
            "task": "transcribe",
            "language": language,
            "duration": seconds,
            "text": text,
            "usage": usage,
        }))
        .into_response(),
    }
}

fn events(text: &str) -> Response {
    let delta = json!({"type": "transcript.text.delta", "delta": text});
    let done = json!({"type": "transcript.text.done", "text": text});
    let body = format!("data: {delta}\n\ndata: {done}\n\ndata: [DONE]\n\n");
    ([(header::CONTENT_TYPE, "text/event-stream")], body).into_response()
}
