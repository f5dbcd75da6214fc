//! Reads a response body as server-sent events.

use std::io::BufRead;

use crate::server_error::ServerError;

const MAX_EVENT_BYTES: u64 = 1 << 20;

/// The data of the next event that has any, or `None` at the end of the body.
pub fn next_data(body: impl BufRead) -> Result<Option<String>, ServerError> {
    let mut body = body.take(MAX_EVENT_BYTES);
    let mut data = String::new();
    loop {
        let mut bytes = Vec::new();
        if body.read_until(b'\n', &mut bytes).map_err(ureq::Error::from)? == 0 {
            return if body.limit() == 0 { Err(ServerError::Garbled) } else { Ok(None) };
        }
        let line = String::from_utf8_lossy(&bytes);
        if let Some(more) = line.trim_start_matches('\u{FEFF}').strip_prefix("data:") {
            data += more;
        } else if line.trim().is_empty() && !data.trim().is_empty() {
            return Ok(Some(data.trim().into()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_data_of_whole_events_is_given() {
        let body = "\u{FEFF}data:é\n\n: ping\n\nid: 1\ndata:\n\ndata: [DONE]\n\ndata: {\"a";
        for ending in ["\n", "\r\n"] {
            let body = body.replace('\n', ending);
            let mut rest = body.as_bytes();
            let found = std::iter::from_fn(|| next_data(&mut rest).unwrap());
            assert_eq!(Vec::from_iter(found), ["é", "[DONE]"]);
        }
    }

    #[test]
    fn an_endless_event_is_an_error() {
        for part in ["x", "data: 1234567\n"] {
            assert_eq!(next_data(part.repeat(1 << 21).as_bytes()), Err(ServerError::Garbled));
        }
    }
}
