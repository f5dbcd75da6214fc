use riposte_testkit::fakes::speech;
use riposte_testkit::wait_until;
use serde_json::{Value, json};

use crate::client::{Client, Rig};

const USUAL: (u32, usize, usize) = (16_000, 2, 1);

fn send_audio(
    client: &mut Client,
    format @ (_, width, channels): (u32, usize, usize),
    audio: &[f32],
) {
    let frame = |sample: &f32| {
        let mut bytes = ((sample * i32::MAX as f32) as i32).to_le_bytes();
        bytes[3] ^= if width == 1 { 0x80 } else { 0 };
        bytes[4 - width..].repeat(channels)
    };
    for chunk in Vec::from_iter(audio.iter().flat_map(frame)).chunks(2047) {
        client.send_chunk(format, chunk);
    }
}

fn transcribe(client: &mut Client, format: (u32, usize, usize), audio: &[f32]) -> Value {
    client.send("audio-start", json!({}));
    send_audio(client, format, audio);
    client.send("audio-stop", json!({}));
    client.expect("transcript")
}

#[test]
fn any_format_is_heard_and_one_connection_serves_many_requests() {
    let rig = Rig::new();
    let mut client = rig.connect();
    for format in [USUAL, (8_000, 1, 1), (22_050, 3, 2), (48_000, 4, 3)] {
        let heard = transcribe(&mut client, format, &speech("red _ blue", format.0));
        assert_eq!(heard["text"], "red blue", "{format:?}");
    }
    assert_eq!((rig.engine.calls().anticipated, rig.clients.load().clients), (0, 0));
}

#[test]
fn the_language_is_the_one_asked_for_and_the_context_comes_back() {
    let rig = Rig::new();
    let mut client = rig.send("transcribe", json!({ "language": "de-CH", "context": { "a": 1 } }));
    let heard = transcribe(&mut client, USUAL, &speech("green", 16_000));
    assert_eq!(heard, json!({ "text": "green", "language": "de", "context": { "a": 1 } }));
    rig.send("transcribe", json!({ "language": "tlh" })).is_refused("invalid", "en, de, ko");
}

#[test]
fn no_word_is_lost_to_a_pause_or_to_the_longest_turn() {
    let rig = Rig::new();
    let words = "red green blue pink gold grey green pink grey blue gold red pink red gold blue \
                 red grey gold green grey pink blue green gold pink green";
    for pause in [1, 5, 19, 21, 30] {
        let script = words.replace(' ', &format!(" {} ", "_".repeat(pause)));
        let heard = transcribe(&mut rig.connect(), USUAL, &speech(&script, 16_000));
        let mut heard = Vec::from_iter(heard["text"].as_str().unwrap().split(' '));
        // Each of the two cuts may repeat the word that it falls in.
        assert!(heard.len() <= words.split(' ').count() + 2, "{pause}: {heard:?}");
        heard.dedup();
        assert_eq!(heard.join(" "), words, "{pause}");
    }
}

#[test]
fn a_recording_that_outruns_the_engines_takes_one_place_in_the_queue() {
    let rig = Rig::new();
    let gate = rig.engine.gate.lock().unwrap();
    let _holding = rig.send("transcript", json!({ "text": "hold" }));
    wait_until(|| !rig.engine.calls().asked.is_empty());
    let (mut client, words) = (rig.connect(), "red green blue pink gold grey green pink grey blue");
    send_audio(&mut client, USUAL, &speech(&words.replace(' ', " _____ "), 16_000));
    client.send("ping", json!({}));
    client.expect("pong");
    assert_eq!(rig.clients.load().depth, 2);
    drop(gate);
    client.send("audio-stop", json!({}));
    assert_eq!(client.expect("transcript")["text"], words);
}

#[test]
fn the_words_are_worked_out_before_the_audio_stops() {
    let rig = Rig::new();
    let mut client = rig.connect();
    send_audio(&mut client, USUAL, &speech("red _ green _______", 16_000));
    wait_until(|| rig.engine.calls().heard.contains(&"red green".into()));
    client.send("ping", json!({ "text": "still there?" }));
    assert_eq!(client.expect("pong")["text"], "still there?");
    client.send("audio-stop", json!({}));
    assert_eq!(client.expect("transcript")["text"], "red green");
}

#[test]
fn silence_and_no_audio_have_no_words() {
    let rig = Rig::new();
    for samples in [0, 16_000] {
        let heard = transcribe(&mut rig.connect(), USUAL, &vec![0.0; samples]);
        assert_eq!(heard, json!({ "text": "" }));
    }
}

#[test]
fn a_failed_engine_is_an_error_and_not_silence() {
    let rig = Rig::new();
    let mut client = rig.connect();
    send_audio(&mut client, USUAL, &speech("crash", 16_000));
    client.send("audio-stop", json!({}));
    client.is_refused("failed", "out of order");
}

#[test]
fn audio_that_cannot_be_used_is_refused() {
    let rig = Rig::new();
    let refused = |chunks: &[((u32, usize, usize), usize)], code, words| {
        let mut client = rig.connect();
        chunks.iter().for_each(|&(format, length)| client.send_chunk(format, &vec![0; length]));
        client.is_refused(code, words);
    };
    refused(&[((0, 2, 1), 2)], "invalid", "0");
    rig.send("audio-start", json!({ "rate": 0, "width": 2, "channels": 1 }))
        .is_refused("invalid", "0");
    refused(&[((16_000, 0, 1), 2)], "invalid", "`width`");
    refused(&[((16_000, 2, usize::MAX), 2)], "invalid", "`channels`");
    refused(&[(USUAL, 2), ((8_000, 2, 1), 2)], "invalid", "one format");
    refused(&[((1_000, 2, 1), 2), ((1_000, 2, 1), 600_000)], "too-long", "300 s");
}

/// Sends silence at its own pace until the service answers.
fn await_live(client: &mut Client) -> Value {
    let mut microphone = Client(std::io::BufReader::new(client.0.get_ref().try_clone().unwrap()));
    std::thread::scope(|scope| {
        let answer = scope.spawn(|| client.expect("transcript"));
        while !answer.is_finished() {
            send_audio(&mut microphone, USUAL, &[0.0; 800]);
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        answer.join().unwrap()
    })
}

#[test]
fn live_audio_has_its_transcript_when_the_turn_ends_and_the_rest_is_dropped() {
    let rig = Rig::with(|options, _| options.end_turns = true);
    let mut client = rig.send("describe", json!({}));
    assert_eq!(client.expect("info")["asr"][0]["requires_external_vad"], false);
    send_audio(&mut client, USUAL, &speech("red _____ blue", 16_000));
    assert_eq!(await_live(&mut client)["text"], "red blue");
    send_audio(&mut client, USUAL, &speech("pink", 16_000));
    client.send("audio-stop", json!({}));
    assert_eq!(transcribe(&mut client, USUAL, &speech("green", 16_000))["text"], "green");
}

#[test]
fn a_silent_room_ends_a_live_request() {
    let rig = Rig::with(|options, _| options.end_turns = true);
    assert_eq!(await_live(&mut rig.connect())["text"], "");
}

#[test]
fn a_pause_in_a_recording_ends_nothing() {
    let rig = Rig::with(|options, _| options.end_turns = true);
    let audio = speech(&format!("red {0} blue {0} pink", "_".repeat(40)), 16_000);
    assert_eq!(transcribe(&mut rig.connect(), USUAL, &audio)["text"], "red blue pink");
}
