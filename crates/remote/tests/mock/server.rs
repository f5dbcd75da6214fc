//! A scripted HTTP server on loopback.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use crossbeam_channel::Receiver;
use serde_json::{Value, json};

#[derive(Clone)]
pub enum Act {
    /// A whole response: status, extra header lines and body.
    Respond(u16, String, String),
    StartStream,
    Send(Vec<u8>),
    EndStream,
    /// Sends this again and again until the client hangs up.
    Repeat(String),
    /// Goes on when the test sends or drops the other end.
    Await(Receiver<()>),
    /// Says nothing until the client hangs up.
    Stall,
    HangUp,
}

pub fn status(code: u16, headers: &str, body: &str) -> Vec<Act> {
    vec![Act::Respond(code, headers.into(), body.into())]
}

pub fn event(object: Value) -> Act {
    Act::Send(format!("data: {object}\n\n").into())
}

pub fn delta(delta: Value) -> Act {
    event(json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": null }] }))
}

pub fn content(text: &str) -> Act {
    delta(json!({ "content": text }))
}

/// A stream that is left open after `acts`.
pub fn opening(acts: impl IntoIterator<Item = Act>) -> Vec<Act> {
    let role = delta(json!({ "role": "assistant", "content": null }));
    [Act::StartStream, role].into_iter().chain(acts).collect()
}

pub fn stream(acts: impl IntoIterator<Item = Act>, finish_reason: &str) -> Vec<Act> {
    let last = event(json!({ "choices": [{ "delta": {}, "finish_reason": finish_reason }] }));
    let end = [last, Act::Send("data: [DONE]\n\n".into()), Act::EndStream];
    opening(acts.into_iter().chain(end))
}

pub fn says(text: &str) -> Vec<Act> {
    stream([content(text)], "stop")
}

#[derive(Default)]
pub struct Seen {
    /// Probes aside.
    pub requests: Vec<Value>,
    pub heads: Vec<String>,
    pub probes: usize,
    pub connections: usize,
    pub closed: usize,
    /// Probes get no answer until this is set, which keeps a server that is down so.
    pub answers_probes: bool,
    script: VecDeque<Vec<Act>>,
}

pub struct Server {
    pub address: String,
    seen: Arc<Mutex<Seen>>,
}

impl Server {
    /// Answers each request with the next part of `script`, and any after that by stalling.
    pub fn start(script: impl IntoIterator<Item = Vec<Act>>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let seen = Seen { script: script.into_iter().collect(), ..Seen::default() };
        let server = Self { address, seen: Arc::new(Mutex::new(seen)) };
        let seen = server.seen.clone();
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let seen = seen.clone();
                seen.lock().unwrap().connections += 1;
                thread::spawn(move || {
                    while serve(&socket, &seen).is_ok() {}
                    seen.lock().unwrap().closed += 1;
                });
            }
        });
        server
    }

    pub fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap()
    }

    pub fn request(&self, index: usize) -> Value {
        self.seen().requests[index].clone()
    }
}

fn serve(mut socket: &TcpStream, seen: &Mutex<Seen>) -> io::Result<()> {
    let closed = || Err(io::ErrorKind::UnexpectedEof.into());
    socket.set_nodelay(true)?;
    let mut reader = BufReader::new(socket);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if reader.read_line(&mut head)? == 0 {
            return closed();
        }
    }
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    let request: Value = serde_json::from_reader(reader.take(length.parse().unwrap()))?;
    let acts = {
        let mut seen = seen.lock().unwrap();
        if request["max_tokens"] == 1 {
            seen.probes += 1;
            if seen.answers_probes { says("Hi") } else { status(503, "", "") }
        } else {
            seen.requests.push(request);
            seen.heads.push(head);
            seen.script.pop_front().unwrap_or(vec![Act::Stall])
        }
    };
    let chunk =
        |bytes: &[u8]| [format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat();
    for act in acts {
        match act {
            Act::Respond(code, headers, body) => write!(
                socket,
                "HTTP/1.1 {code} X\r\n{headers}content-length: {}\r\n\r\n{body}",
                body.len()
            )?,
            Act::StartStream => socket.write_all(
                b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\
                  transfer-encoding: chunked\r\n\r\n",
            )?,
            Act::Send(bytes) => socket.write_all(&chunk(&bytes))?,
            Act::EndStream => socket.write_all(&chunk(&[]))?,
            Act::Repeat(text) => loop {
                socket.write_all(&chunk(text.as_bytes()))?;
                thread::sleep(Duration::from_millis(2));
            },
            Act::Await(gate) => gate.recv().unwrap_or_default(),
            Act::Stall => return io::copy(&mut socket, &mut io::sink()).and(closed()),
            Act::HangUp => return closed(),
        }
    }
    Ok(())
}
