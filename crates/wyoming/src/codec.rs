//! The wire format: a line of JSON, then as many bytes of JSON data and of payload as it states.

use std::io::{self, BufRead, ErrorKind, Read};

use serde::Deserialize;
use serde_json::{Map, Value, json};

/// For the header and for the data, in bytes. Older clients put their data in the header.
pub(crate) const MAX_JSON: usize = 256 * 1024;
pub(crate) const MAX_PAYLOAD: usize = 1024 * 1024;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Event {
    pub kind: String,
    pub data: Map<String, Value>,
    pub payload: Vec<u8>,
}

/// After any of these the stream cannot be read further. None repeats what the client sent.
#[derive(Debug, thiserror::Error)]
pub enum CodecError {
    #[error("this port speaks the Wyoming protocol, whose events start with a line of JSON")]
    NotWyoming,
    #[error("an event's header must be JSON with a `type`, and with lengths that count bytes")]
    Header,
    #[error("an event's data must be a JSON object")]
    Data,
    #[error("an event's {part} is over {limit} bytes: send it in smaller events")]
    TooLong { part: &'static str, limit: usize },
    #[error("an event was cut short: {0}")]
    Io(#[from] io::Error),
}

#[derive(Deserialize)]
struct Header {
    #[serde(rename = "type")]
    kind: String,
    data: Option<Map<String, Value>>,
    data_length: Option<u64>,
    payload_length: Option<u64>,
}

impl Event {
    /// `data` is an object, whose nulls are left out.
    pub fn new(kind: &str, data: Value) -> Self {
        let mut data = if let Value::Object(data) = data { data } else { Map::new() };
        data.retain(|_, value| !value.is_null());
        Self { kind: kind.into(), data, payload: Vec::new() }
    }

    /// The next event, or `None` if the stream ends before it starts.
    pub fn read(from: &mut impl BufRead) -> Result<Option<Self>, CodecError> {
        let Some(header) = read_header(from)? else { return Ok(None) };
        let data_length = within(header.data_length, "data", MAX_JSON)?;
        let payload_length = within(header.payload_length, "payload", MAX_PAYLOAD)?;
        let mut data = header.data.unwrap_or_default();
        if data_length > 0 {
            let more = serde_json::from_slice::<Map<_, _>>(&read_bytes(from, data_length)?);
            data.extend(more.map_err(|_| CodecError::Data)?);
        }
        Ok(Some(Self { kind: header.kind, data, payload: read_bytes(from, payload_length)? }))
    }

    /// The data goes after the header, as Python's reader takes no line over 64 KiB.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut header = json!({ "type": self.kind });
        let mut data = String::new();
        if !self.data.is_empty() {
            data = json!(self.data).to_string();
            header["data_length"] = data.len().into();
        }
        if !self.payload.is_empty() {
            header["payload_length"] = self.payload.len().into();
        }
        [format!("{header}\n{data}").as_bytes(), &self.payload].concat()
    }
}

fn read_header(from: &mut impl BufRead) -> Result<Option<Header>, CodecError> {
    // A web page can send this port any body, but only after a request line or a TLS greeting.
    let mut line = match from.by_ref().bytes().next().transpose()? {
        None => return Ok(None),
        Some(b'{') => vec![b'{'],
        Some(_) => return Err(CodecError::NotWyoming),
    };
    from.take(MAX_JSON as u64).read_until(b'\n', &mut line)?;
    if line.ends_with(b"\n") {
        serde_json::from_slice(&line).map(Some).map_err(|_| CodecError::Header)
    } else if line.len() > MAX_JSON {
        Err(CodecError::TooLong { part: "header", limit: MAX_JSON })
    } else {
        Err(io::Error::from(ErrorKind::UnexpectedEof).into())
    }
}

fn within(length: Option<u64>, part: &'static str, limit: usize) -> Result<usize, CodecError> {
    let length = usize::try_from(length.unwrap_or(0)).ok().filter(|&length| length <= limit);
    length.ok_or(CodecError::TooLong { part, limit })
}

fn read_bytes(from: &mut impl Read, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    from.read_exact(&mut bytes)?;
    Ok(bytes)
}
