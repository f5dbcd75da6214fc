//! Network clients on shared engines.

use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use riposte_core::{Cancel, EngineError, Hearing, Trust, Transcriber, Transcript};
use riposte_pipeline::{
    Ears, Engines, Limits, Line, Listening, Noticed, Output, Refusal, Service, Stages, Stream,
    Switchboard, Voice, Words,
};

use crate::fakes::{Detector, Engine, STORY, quiet, word};
use crate::script::settings;

const LONG: Duration = Duration::from_secs(60);
const ROOMY: Limits = Limits { clients: 8, depth: 8, wait: LONG };

fn stages(engine: &Engine, ears: impl Transcriber + 'static) -> Stages {
    Stages {
        transcriber: Box::new(ears),
        responder: Box::new(engine.clone()),
        synthesizer: Box::new(engine.clone()),
    }
}

fn start(
    limits: Limits,
    engine: &Engine,
    ears: impl Transcriber + 'static,
) -> (Engines, Switchboard) {
    let engines = Engines::start(stages(engine, ears), || {}).unwrap();
    let service = Service { limits, settings: settings(400), languages: vec!["en".into()] };
    let detectors = Box::new(|| Ok(Box::new(Detector) as _));
    let board = Switchboard::new(engines.compute().clone(), service, detectors);
    (engines, board)
}

fn plain(limits: Limits) -> (Engine, Engines, Switchboard) {
    let engine = Engine::default();
    let (engines, board) = start(limits, &engine, engine.clone());
    (engine, engines, board)
}

fn text(stream: &mut Stream) -> Result<String, Refusal> {
    let mut chunks = Vec::new();
    for output in stream {
        match output {
            Output::Text(text) => chunks.push(text),
            Output::End(outcome) => outcome?,
            _ => {}
        }
    }
    Ok(chunks.join(" "))
}

/// Polls until the audio in hand has been dealt with.
fn turns(line: &Line, ears: &mut Ears) -> Vec<String> {
    let mut turns = Vec::new();
    loop {
        match ears.poll().unwrap() {
            Some(Noticed::Ended { words, .. }) => turns.push(words.unwrap().text),
            Some(_) => {}
            None if ears.backlog() < Duration::from_millis(32) => return turns,
            None => line.bell().recv_timeout(LONG).unwrap(),
        }
    }
}

/// Holds the compute thread in each pass until it is let go.
struct Gate(Engine, mpsc::Sender<()>, mpsc::Receiver<()>);

impl Transcriber for Gate {
    fn transcribe(&mut self, heard: Hearing<'_>, stop: &Cancel) -> Result<Transcript, EngineError> {
        self.1.send(()).unwrap();
        _ = self.2.recv();
        self.0.transcribe(heard, stop)
    }

    fn cancels_promptly(&self) -> bool {
        true
    }
}

fn gated(limits: Limits) -> (Engines, Switchboard, mpsc::Receiver<()>, mpsc::Sender<()>) {
    let (engine, (entered, passes), (open, gate)) =
        (Engine::default(), mpsc::channel(), mpsc::channel());
    let (engines, board) = start(limits, &engine, Gate(engine.clone(), entered, gate));
    (engines, board, passes, open)
}

fn transcribe(board: &Switchboard) -> std::thread::JoinHandle<Result<Words, Refusal>> {
    let (line, depth) = (board.open(Trust::Guest).unwrap(), board.load().depth);
    let thread = std::thread::spawn(move || line.transcribe([word("ten", 1.0)], None));
    while board.load().depth == depth {
        std::thread::yield_now();
    }
    thread
}

#[test]
fn audio_has_the_same_turns_in_a_burst_as_in_small_pieces() {
    let audio = [
        word("set", 0.5),
        quiet(0.25),
        word("ten", 0.5),
        quiet(1.0),
        word("[cough]", 0.3),
        quiet(1.0),
        word("time", 0.6),
        quiet(1.0),
    ]
    .concat();
    let (_, _engines, board) = plain(ROOMY);
    for piece in [audio.len(), 1600, 320, 7] {
        let line = board.open(Trust::Guest).unwrap();
        let mut ears = line.ears(Listening::default()).unwrap();
        let heard = audio.chunks(piece).flat_map(|piece| {
            ears.push(piece);
            turns(&line, &mut ears)
        });
        assert_eq!(heard.collect::<Vec<_>>(), ["set ten", "", "time"], "in pieces of {piece}");
    }
}

#[test]
fn a_tool_runs_only_once_it_is_permitted_and_only_a_commit_is_remembered() {
    let (engine, engines, board) = plain(ROOMY);
    let mut line = board.open(Trust::Trusted).unwrap();
    drop(line.answer(&Words::typed("light"), None).unwrap());
    let mut stream = line.answer(&Words::typed("light"), None).unwrap();
    stream.permit();
    assert_eq!(text(&mut stream).unwrap(), "Lit.");
    stream.commit("Lit.", true);
    drop((line, engines));
    let calls = engine.calls.lock().unwrap();
    assert_eq!((calls.permitted.len(), calls.history.len(), calls.forgotten), (1, 1, 1));
}

#[test]
fn a_client_that_reads_nothing_holds_up_nobody_and_is_not_buffered_for() {
    let (engine, _engines, board) = plain(ROOMY);
    let [mut idle, mut other] = [(); 2].map(|()| board.open(Trust::Guest).unwrap());
    let (feed, mut unread) = idle.speak(None, Voice::default()).unwrap();
    feed.send("It goes on and on. ".repeat(500)).unwrap();
    drop(feed);
    for _ in 0..20 {
        let mut stream = other.answer(&Words::typed("story"), Some(Voice::default())).unwrap();
        assert_eq!(text(&mut stream).unwrap(), STORY);
    }
    assert!(engine.calls.lock().unwrap().spoken < 20 * 4 + 20);
    assert_eq!(text(&mut unread).unwrap().matches('.').count(), 500);
}

/// A request gives up its place a moment after its result has been sent.
fn await_served(board: &Switchboard, requests: u64) {
    let began = Instant::now();
    while board.load().served < requests {
        assert!(began.elapsed() < LONG, "{:?}", board.load());
        std::thread::yield_now();
    }
}

#[test]
fn past_capacity_the_refusal_is_immediate_and_places_come_back() {
    let (_engines, board, passes, open) = gated(Limits { clients: 2, depth: 1, wait: LONG });
    let first = transcribe(&board);
    passes.recv().unwrap();
    let mut second = board.open(Trust::Guest).unwrap();
    assert_eq!(board.open(Trust::Guest).err(), Some(Refusal::Clients(2)));
    assert_eq!(second.answer(&Words::typed("what"), None).err(), Some(Refusal::Depth(1)));
    drop(open);
    assert_eq!(first.join().unwrap().unwrap().text, "ten");
    await_served(&board, 1);
    assert_eq!(
        text(&mut second.answer(&Words::typed("what"), None).unwrap()).unwrap(),
        "Heard what."
    );
    await_served(&board, 2);
    let load = board.load();
    assert_eq!((load.clients, load.depth, load.refused, load.served), (1, 0, 2, 2));
}

#[test]
fn a_stale_request_is_refused_and_never_answered() {
    let wait = Duration::from_millis(1500);
    let (_engines, board, passes, open) = gated(Limits { wait, ..ROOMY });
    let first = transcribe(&board);
    passes.recv().unwrap();
    let mut line = board.open(Trust::Guest).unwrap();
    let stream = line.answer(&Words::typed("what"), None).unwrap();
    std::thread::sleep(wait);
    drop(open);
    let outputs: Vec<Output> = stream.collect();
    assert!(matches!(outputs[..], [Output::End(Err(Refusal::Stale(_)))]), "{outputs:?}");
    assert_eq!((first.join().unwrap().is_ok(), board.load().stale), (true, 1));
}

#[test]
fn once_the_engines_have_stopped_nobody_is_left_waiting() {
    let (_, engines, board) = plain(ROOMY);
    let mut line = board.open(Trust::Guest).unwrap();
    let (_feed, mut stream) = line.speak(None, Voice::default()).unwrap();
    drop(engines);
    assert!(matches!(text(&mut stream), Err(Refusal::Failed(_))));
    assert!(matches!(line.answer(&Words::typed("what"), None), Err(Refusal::Failed(_))));
    assert_eq!(board.load().depth, 0);
}

#[test]
fn a_reply_that_spans_a_change_of_engines_is_committed_to_the_one_that_made_it() {
    let ((old, engines, board), new) = (plain(ROOMY), Engine::default());
    let mut line = board.open(Trust::Guest).unwrap();
    let mut stream = line.answer(&Words::typed("set"), None).unwrap();
    let heard = text(&mut stream).unwrap();
    engines.compute().replace(stages(&new, new.clone())).unwrap();
    stream.commit(&heard, true);
    let mut stream = line.answer(&Words::typed("what"), None).unwrap();
    let heard = text(&mut stream).unwrap();
    assert_eq!(Arc::strong_count(&old.calls), 1, "the old engines are kept");
    stream.commit(&heard, true);
    drop(engines);
    let history = |engine: Engine| engine.calls.lock().unwrap().history.clone();
    assert_eq!(history(old), [("set".into(), "Heard set.".into())]);
    assert_eq!(history(new), [("what".into(), "Heard what.".into())]);
}
