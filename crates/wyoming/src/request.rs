//! The events that a client may send, with the fields that are used.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::codec::Event;
use crate::error::ServiceError;
use crate::pcm::Format;

/// The client's own notes, which come back with the answer.
pub(crate) type Context = Option<Map<String, Value>>;

pub(crate) enum Message {
    Describe,
    Ping(Option<Value>),
    Transcribe(Transcribe),
    /// Each chunk states its format again, so this one may leave it out.
    AudioStart(Option<Format>),
    AudioChunk(Format, Vec<u8>),
    AudioStop,
    Synthesize(SynthesisOptions, String),
    SynthesizeStart(SynthesisOptions),
    SynthesizeChunk(String),
    SynthesizeStop,
    Transcript(Transcript),
}

#[derive(Default, Deserialize)]
pub(crate) struct Transcribe {
    pub(crate) language: Option<String>,
    pub(crate) context: Context,
}

#[derive(Deserialize)]
pub(crate) struct Transcript {
    pub(crate) text: String,
    pub(crate) language: Option<String>,
    pub(crate) context: Context,
}

/// How a text is to be spoken.
#[derive(Deserialize)]
pub(crate) struct SynthesisOptions {
    pub(crate) voice: Option<VoiceChoice>,
    pub(crate) text_format: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct VoiceChoice {
    pub(crate) name: Option<String>,
    pub(crate) language: Option<String>,
}

#[derive(Deserialize)]
struct Text {
    text: String,
}

impl Message {
    /// `None` for an event of another type, which the protocol has a server drop.
    pub(crate) fn of(Event { kind, data, payload }: Event) -> Result<Option<Self>, ServiceError> {
        let fields = Fields { kind: &kind, data: Value::Object(data) };
        let text = || fields.get("`text` as a string").map(|Text { text }| text);
        let options =
            || fields.get("`text_format`, and a `voice`'s `name` and `language`, as strings");
        let format = || fields.get("`rate`, `width` and `channels` as whole numbers");
        Ok(Some(match kind.as_str() {
            "describe" => Self::Describe,
            "ping" => Self::Ping(fields.data.get("text").cloned()),
            "transcribe" => {
                Self::Transcribe(fields.get("`language` as a string and `context` as an object")?)
            }
            "audio-start" if fields.data.get("rate").is_none() => Self::AudioStart(None),
            "audio-start" => Self::AudioStart(Some(format()?)),
            "audio-chunk" => Self::AudioChunk(format()?, payload),
            "audio-stop" => Self::AudioStop,
            "synthesize" => Self::Synthesize(options()?, text()?),
            "synthesize-start" => Self::SynthesizeStart(options()?),
            "synthesize-chunk" => Self::SynthesizeChunk(text()?),
            "synthesize-stop" => Self::SynthesizeStop,
            "transcript" => Self::Transcript(
                fields.get("`text` and `language` as strings, and `context` as an object")?,
            ),
            _ => return Ok(None),
        }))
    }
}

struct Fields<'a> {
    kind: &'a str,
    data: Value,
}

impl Fields<'_> {
    /// serde's own message would quote the client's value, so the error says what is `wanted`.
    fn get<T: DeserializeOwned>(&self, wanted: &str) -> Result<T, ServiceError> {
        T::deserialize(&self.data)
            .map_err(|_| ServiceError::Invalid(format!("`{}` takes {wanted}", self.kind)))
    }
}

/// Which of the `known` codes a tag such as `en`, `en-GB` or `en_US-amy` starts with.
pub(crate) fn language_among(known: &[String], tag: &str) -> Option<String> {
    let code = tag.split(['-', '_']).next()?;
    known.iter().find(|known| known.eq_ignore_ascii_case(code)).cloned()
}
