//! Splits a response body into JSON objects, whether it is server-sent events or one plain object.

use serde_json::{Value, json};

use crate::fault::Fault;

/// For one event, or a whole answer that is not streamed.
const MAX_EVENT_BYTES: usize = 1 << 20;

#[derive(Debug, PartialEq)]
pub enum Event {
    Object(Value),
    Done,
}

#[derive(Default)]
pub struct Events {
    line: Vec<u8>,
    after_cr: bool,
    data: String,
    is_error: bool,
    /// A line began with `{`, so the rest of the body is that object.
    is_plain: bool,
}

impl Events {
    /// Takes the body's next byte.
    pub fn push(&mut self, byte: u8) -> Result<Option<Event>, Fault> {
        let completes_crlf = self.after_cr && byte == b'\n';
        self.after_cr = byte == b'\r';
        if self.line.len() + self.data.len() >= MAX_EVENT_BYTES {
            return Err(Fault::Garbled);
        }
        match byte {
            _ if completes_crlf => Ok(None),
            b'\r' | b'\n' => self.end_line(),
            _ => {
                self.line.push(byte);
                Ok(None)
            }
        }
    }

    /// What the end of the body completes.
    pub fn finish(&mut self) -> Result<Option<Event>, Fault> {
        match self.end_line()? {
            Some(event) => Ok(Some(event)),
            None if self.is_plain => self.dispatch(),
            None => self.dispatch().or(Err(Fault::Disconnected)),
        }
    }

    fn end_line(&mut self) -> Result<Option<Event>, Fault> {
        let bytes = std::mem::take(&mut self.line);
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim_start_matches('\u{FEFF}');
        self.is_plain |= line.trim_start().starts_with('{');
        let data = match line.split_once(':') {
            _ if self.is_plain => line,
            _ if line.is_empty() => return self.dispatch(),
            Some(("data", data)) => data,
            // llama-server sent errors in a field of their own until late 2025.
            Some(("error", data)) => {
                self.is_error = true;
                data
            }
            Some(("event", name)) => {
                self.is_error |= name.trim() == "error";
                return Ok(None);
            }
            _ => return Ok(None),
        };
        self.data.extend([data, "\n"]);
        Ok(None)
    }

    fn dispatch(&mut self) -> Result<Option<Event>, Fault> {
        let data = std::mem::take(&mut self.data);
        let is_error = std::mem::take(&mut self.is_error);
        Ok(match (data.trim(), serde_json::from_str::<Value>(&data)) {
            (_, Ok(object)) if !is_error || object.get("error").is_some() => {
                Some(Event::Object(object))
            }
            (text, object) if is_error => {
                Some(Event::Object(json!({ "error": object.unwrap_or_else(|_| text.into()) })))
            }
            ("", _) => None,
            ("[DONE]", _) => Some(Event::Done),
            _ => return Err(Fault::Garbled),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn events(body: &str) -> Result<Vec<Event>, Fault> {
        let mut events = Events::default();
        let mut found = Vec::new();
        for byte in body.bytes() {
            found.extend(events.push(byte)?);
        }
        found.extend(events.finish()?);
        Ok(found)
    }

    #[test]
    fn every_line_ending_and_field_is_read() {
        let body = "\u{FEFF}data:{\"a\":\ndata: \"é\"}\n\n: ping\n\nid: 1\ndata:\n\ndata: [DONE]";
        for ending in ["\n", "\r\n", "\r"] {
            let found = events(&body.replace('\n', ending)).unwrap();
            assert_eq!(found, [Event::Object(json!({ "a": "é" })), Event::Done]);
        }
    }

    #[test]
    fn errors_have_one_shape_however_they_are_framed() {
        for body in [
            "data: {\"error\":{\"code\":400}}\n\n",
            "error: {\"code\":400}\n\n",
            "event: error\ndata: {\"code\":400}\n\n",
            "event: error\ndata: {\"error\":{\"code\":400}}\n\n",
            "\n{\n\n  \"error\": {\"code\": 400}\n}",
        ] {
            assert_eq!(events(body).unwrap(), [Event::Object(json!({ "error": { "code": 400 } }))]);
        }
    }

    #[test]
    fn an_endless_or_broken_event_is_a_fault() {
        assert_eq!(events(&"x".repeat(MAX_EVENT_BYTES + 1)), Err(Fault::Garbled));
        assert_eq!(events(&"data: 1234567\n".repeat(MAX_EVENT_BYTES / 8)), Err(Fault::Garbled));
        assert_eq!(events("data: {\"a\n\n"), Err(Fault::Garbled));
        assert_eq!(events("data: {\"a"), Err(Fault::Disconnected));
    }
}
