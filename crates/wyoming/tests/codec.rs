//! Seeded properties of the wire format. `FUZZ_ROUNDS` and `FUZZ_SEED` make a longer search.

use std::io::{BufReader, Read};

use fastrand::Rng;
use riposte_wyoming::{CodecError, Event};
use serde_json::{Map, Value, json};

fn each_seed(property: impl Fn(&mut Rng, u64)) {
    let number = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let first = number("FUZZ_SEED", 0);
    for seed in first..first + number("FUZZ_ROUNDS", 2000) {
        property(&mut Rng::with_seed(seed), seed);
    }
}

fn text(random: &mut Rng) -> String {
    let awkward = ['\n', '\r', '"', '\\', '{', '}', '\0', 'é', '한', '🙂', 'a'];
    let letter = |random: &mut Rng| match random.bool() {
        true => random.choice(awkward).unwrap(),
        false => random.char(..),
    };
    (0..random.usize(..12)).map(|_| letter(random)).collect()
}

fn object(random: &mut Rng, depth: u8) -> Map<String, Value> {
    let value = |random: &mut Rng| match random.u8(..if depth == 0 { 4 } else { 6 }) {
        0 => Value::Null,
        1 => random.bool().into(),
        2 => random.i64(..).into(),
        3 => text(random).into(),
        4 => object(random, depth - 1).into(),
        _ => object(random, depth - 1).into_values().collect(),
    };
    (0..random.usize(..4)).map(|_| (text(random), value(random))).collect()
}

fn events(random: &mut Rng) -> Vec<Event> {
    let event = |random: &mut Rng| Event {
        kind: text(random),
        data: object(random, 2),
        payload: (0..random.usize(..3) * random.usize(..60)).map(|_| random.u8(..)).collect(),
    };
    (0..random.usize(1..4)).map(|_| event(random)).collect()
}

fn bytes_of(events: &[Event]) -> Vec<u8> {
    events.iter().flat_map(Event::to_bytes).collect()
}

/// Gives a few bytes at a time.
struct Trickle<'a>(&'a [u8], Rng);

impl Read for Trickle<'_> {
    fn read(&mut self, into: &mut [u8]) -> std::io::Result<usize> {
        let length = self.1.usize(1..20).min(into.len());
        self.0.read(&mut into[..length])
    }
}

/// The events up to the end or the first error.
fn read_all(from: impl Read) -> (Vec<Event>, Option<String>) {
    let (mut from, mut events) = (BufReader::new(from), Vec::new());
    loop {
        match Event::read(&mut from) {
            Ok(Some(event)) => events.push(event),
            end => return (events, end.err().map(|error| error.to_string())),
        }
    }
}

fn error_of(mut bytes: &[u8]) -> CodecError {
    Event::read(&mut bytes).unwrap_err()
}

#[test]
fn events_come_back_however_their_bytes_are_split() {
    each_seed(|random, seed| {
        let sent = events(random);
        assert_eq!(read_all(Trickle(&bytes_of(&sent), random.fork())), (sent, None), "{seed}");
    });
}

#[test]
fn a_stream_cut_short_gives_only_whole_events() {
    each_seed(|random, seed| {
        let sent = events(random);
        let bytes = bytes_of(&sent);
        let kept = &bytes[..random.usize(..bytes.len())];
        let (read, error) = read_all(kept);
        assert!(sent.starts_with(&read), "{seed}");
        assert_eq!(error.is_none(), bytes_of(&read) == kept, "{seed}");
    });
}

#[test]
fn mutated_bytes_give_sound_events_or_an_error() {
    let splices = ["\n", "-", "9", "99999999999999999999", "1e9", "null", "[", "\"data\":{},"];
    each_seed(|random, seed| {
        let mut bytes = bytes_of(&events(random));
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len());
            match random.u8(..4) {
                0 => bytes[at] = random.u8(..),
                1 => bytes[at] ^= 1 << random.u8(..8),
                2 => drop(bytes.remove(at)),
                _ => drop(bytes.splice(at..at, random.choice(splices).unwrap().bytes())),
            }
        }
        let whole = read_all(&bytes[..]);
        assert_eq!(read_all(Trickle(&bytes, random.fork())), whole, "{seed}");
        let (again, error) = read_all(&bytes_of(&whole.0)[..]);
        assert_eq!((again.len(), error), (whole.0.len(), None), "{seed}");
    });
}

#[test]
fn data_after_the_header_is_merged_over_data_within_it() {
    let header = r#"{"type":"t","data":{"a":1,"b":1},"data_length":7,"payload_length":2}"#;
    let bytes = format!("{header}\r\n{{\"b\":2}}\n\n{{\"type\":\"u\",\"payload_length\":null}}\n");
    let first = Event { payload: b"\n\n".into(), ..Event::new("t", json!({ "a": 1, "b": 2 })) };
    assert_eq!(read_all(bytes.as_bytes()), (vec![first, Event::new("u", json!({}))], None));
}

#[test]
fn what_is_too_long_is_refused_before_it_is_read() {
    let part_of = |error| match error {
        CodecError::TooLong { part, .. } => part,
        other => panic!("{other}"),
    };
    assert_eq!(part_of(error_of(b"{\"type\":\"t\",\"data_length\":262145}\n")), "data");
    assert_eq!(part_of(error_of(b"{\"type\":\"t\",\"payload_length\":1048577}\n")), "payload");
    let endless = Event::read(&mut BufReader::new(std::io::repeat(b'{')));
    assert_eq!(part_of(endless.unwrap_err()), "header");
    let largest = Event { kind: "t".into(), payload: vec![7; 1 << 20], ..Event::default() };
    assert_eq!(read_all(&largest.to_bytes()[..]), (vec![largest], None));
}

#[test]
fn malformed_events_are_told_apart() {
    let deep = format!("{{\"type\":\"t\",\"data\":{{\"a\":{}\n", "[".repeat(100_000));
    for header in ["{}\n", "{\"type\":1}\n", "{\"type\":\"t\",\"data_length\":-1}\n", &deep] {
        assert!(matches!(error_of(header.as_bytes()), CodecError::Header));
    }
    assert!(matches!(error_of(b"{\"type\":\"t\",\"data_length\":2}\n[]"), CodecError::Data));
    assert!(matches!(error_of(b"P"), CodecError::NotWyoming));
}
