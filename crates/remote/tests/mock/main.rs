//! `Remote` against a scripted server and a stand-in for the local model.

mod cancelling;
mod failures;
mod server;
mod settings;
mod tasks;

use std::io::{self, Write};
use std::sync::{Arc, Mutex, Once};
use std::thread::sleep;
use std::time::{Duration, Instant};

use riposte_core::{Cancel, ConversationId, EngineError, LanguageModel, Slot, Step, Task};
use riposte_remote::{Options, Remote};

use crate::server::{Act, Server};

const ME: ConversationId = ConversationId(1);
const QUESTION: &str = "Where is my zeppelin?";
const LOCAL: &str = "Local.";
/// Longer than any test waits, so that nothing passes by timing out.
const NEVER: Duration = Duration::from_secs(600);
/// For time-outs that are meant to run out.
const SHORT: Duration = Duration::from_millis(300);

/// Notes each call, and answers [`LOCAL`].
#[derive(Clone, Default)]
struct Local {
    calls: Arc<Mutex<Vec<String>>>,
    reply: Option<String>,
}

impl Local {
    fn note(&self, call: String) -> Result<(), EngineError> {
        self.calls.lock().unwrap().push(call);
        Ok(())
    }
}

impl LanguageModel for Local {
    fn instruct(&mut self, _: ConversationId, prompt: &str) {
        self.note(format!("instruct {prompt}")).unwrap();
    }

    fn anticipate(&mut self, _: ConversationId, _: &str, _: &Cancel) -> Result<(), EngineError> {
        self.note("anticipate".into())
    }

    fn begin(
        &mut self,
        _: ConversationId,
        message: &str,
        task: Task<'_>,
        _: &Cancel,
    ) -> Result<(), EngineError> {
        self.reply = Some(LOCAL.into());
        self.note(format!("begin {message} {task:?}"))
    }

    fn next(&mut self, _: ConversationId, _: Slot, _: &Cancel) -> Result<Step, EngineError> {
        Ok(self.reply.take().map_or(Step::End, Step::Text))
    }

    fn commit(&mut self, _: ConversationId, message: &str, reply: &str) {
        self.note(format!("commit {message} {reply}")).unwrap();
    }

    fn tidy(&mut self, _: ConversationId, _: &Cancel) -> Result<(), EngineError> {
        self.note("tidy".into())
    }

    fn forget(&mut self, _: ConversationId) {
        self.note("forget".into()).unwrap();
    }
}

static LOG: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        LOG.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn options(url: &str) -> Options {
    Options {
        url: url.into(),
        model: "big".into(),
        api_key_file: None,
        api_key_variable: None,
        slots: vec![Slot::Quick, Slot::Deep],
        timeout: NEVER,
        system_prompt: "Be brief.".into(),
        max_reply_tokens: 40,
        temperature: None,
    }
}

struct Rig {
    server: Server,
    remote: Remote,
    local: Local,
}

impl Rig {
    fn new(script: impl IntoIterator<Item = Vec<Act>>) -> Self {
        Self::with(script, |_| {})
    }

    fn with(script: impl IntoIterator<Item = Vec<Act>>, change: impl FnOnce(&mut Options)) -> Self {
        static LOGGING: Once = Once::new();
        LOGGING.call_once(|| {
            let all = tracing::Level::TRACE;
            tracing_subscriber::fmt().with_max_level(all).with_writer(|| LogWriter).init();
        });
        let (server, local) = (Server::start(script), Local::default());
        let mut options = options(&server.address);
        change(&mut options);
        Self { remote: Remote::new(options, Box::new(local.clone())).unwrap(), server, local }
    }

    fn begin(&mut self, task: Task<'_>) -> Cancel {
        let cancel = Cancel::new();
        self.remote.begin(ME, QUESTION, task, &cancel).unwrap();
        cancel
    }

    /// The next step that holds something.
    fn step(&mut self, slot: Slot) -> Result<Step, EngineError> {
        let mut step = Ok(Step::Waiting);
        eventually(|| {
            step = self.remote.next(ME, slot, &Cancel::new());
            !step.as_ref().is_ok_and(|it| [Step::Waiting, Step::Text(String::new())].contains(it))
        });
        step
    }

    /// The text, and the step that follows it.
    fn read(&mut self, slot: Slot) -> (String, Step) {
        let mut text = String::new();
        loop {
            match self.step(slot).unwrap() {
                Step::Text(more) => text += &more,
                last => return (text, last),
            }
        }
    }

    fn text(&mut self, slot: Slot) -> String {
        let (text, last) = self.read(slot);
        assert_eq!(last, Step::End, "after {text:?}");
        text
    }

    fn ask(&mut self, task: Task<'_>) -> String {
        self.begin(task);
        self.text(task.slot())
    }

    /// What the local model was asked since this was last called.
    fn local_calls(&self) -> Vec<String> {
        std::mem::take(&mut self.local.calls.lock().unwrap())
    }

    fn warnings(&self) -> Vec<String> {
        let log = String::from_utf8(LOG.lock().unwrap().clone()).unwrap();
        assert!(!log.contains("zeppelin") && !log.contains("sk-"), "{log}");
        let about = format!("{}:", self.server.address);
        log.lines().filter(|line| line.contains(&about)).map(String::from).collect()
    }
}

#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < NEVER / 5, "it never happened");
        sleep(Duration::from_millis(2));
    }
}
