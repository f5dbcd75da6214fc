//! Stand-ins for the models. A "word" is a buzz whose amplitude says which word it is.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use riposte_conversation::Policy;
use riposte_core::{
    ActionKind, AttemptId, Cancel, ConversationId, EngineError, FRAME, LISTEN_RATE, Prosody,
    RecognitionStream, Recognizer, ReplyId, ReplyStep, Request, Responder, Route, Speech,
    StockSentence, StreamOptions, Synthesizer, Transcript, Utterance, VoiceDetector,
};
use riposte_pipeline::{Engines, Settings, TextTurnDetector};

/// Only a fault makes a test wait this long.
pub const PATIENCE: Duration = Duration::from_secs(60);
const WORDS: [&str; 5] = ["what", "time", "set", "ten", "[cough]"];
/// The level of every reply's samples.
pub const VOICE: f32 = 0.5;

pub fn word(name: &str, seconds: f32) -> Vec<f32> {
    let amplitude = (WORDS.iter().position(|word| *word == name).unwrap() + 5) as f32 / 20.0;
    [amplitude, -amplitude].repeat((seconds * LISTEN_RATE as f32) as usize / 2)
}

pub fn quiet(seconds: f32) -> Vec<f32> {
    vec![0.0; (seconds * LISTEN_RATE as f32) as usize]
}

pub fn settings() -> Settings {
    let policy = Policy::default().with_silence(Duration::from_millis(400));
    Settings { policy, first_words: 0, languages: vec!["en".into()] }
}

pub struct Detector;

impl VoiceDetector for Detector {
    fn score(&mut self, frame: &[f32; FRAME]) -> Result<f32, EngineError> {
        Ok(if frame.iter().any(|sample| sample.abs() > 0.01) { 0.95 } else { 0.0 })
    }

    fn reset(&mut self) {}
}

/// What the engines were asked to do.
#[derive(Debug, Default)]
pub struct Calls {
    pub longest_audio: usize,
    pub history: Vec<(String, String)>,
    pub forgotten: usize,
    /// The speed of each chunk.
    pub spoken: Vec<f32>,
    pub permitted: Vec<String>,
}

/// `light` runs a tool, `mute` gets no reply, and the voice crashes on `crash`.
#[derive(Clone, Default)]
pub struct Engine {
    pub calls: Arc<Mutex<Calls>>,
    /// While a test holds this, a pass of speech to text keeps the compute thread.
    pub gate: Arc<Mutex<()>>,
    /// Each reply's message, and its steps from the last to the first.
    replies: HashMap<AttemptId, (String, Vec<ReplyStep>)>,
}

impl Engine {
    pub fn calls(&self) -> MutexGuard<'_, Calls> {
        self.calls.lock().unwrap()
    }

    pub fn engines(&self) -> Engines {
        Engines {
            recognizer: Box::new(self.clone()),
            turn_detector: Box::new(TextTurnDetector),
            responder: Box::new(self.clone()),
            synthesizer: Box::new(self.clone()),
        }
    }
}

impl Recognizer for Engine {
    fn open(&mut self, _: StreamOptions<'_>) -> Box<dyn RecognitionStream> {
        Box::new(self.clone())
    }

    fn cancels_promptly(&self) -> bool {
        true
    }
}

impl RecognitionStream for Engine {
    fn transcribe(&mut self, speech: Speech<'_>, _: &Cancel) -> Result<Transcript, EngineError> {
        let longest = self.calls().longest_audio.max(speech.audio.len());
        self.calls().longest_audio = longest;
        drop(self.gate.lock());
        let mut codes: Vec<usize> =
            speech.audio.iter().map(|sample| (sample.abs() * 20.0).round() as usize).collect();
        codes.dedup();
        let words: Vec<&str> =
            codes.iter().filter(|&&code| code > 0).map(|code| WORDS[code - 5]).collect();
        Ok(Transcript { text: words.join(" "), ..Transcript::default() })
    }
}

impl Responder for Engine {
    fn anticipate(&mut self, _: ConversationId, _: &str, _: &Cancel) -> Result<(), EngineError> {
        Ok(())
    }

    fn begin(&mut self, id: ReplyId, request: &Request, _: &Cancel) -> Result<Route, EngineError> {
        let text = |text: &str| ReplyStep::Text(text.into());
        let steps = match request.message.as_str() {
            "mute" => vec![text("<think>Hmm.")],
            "light" => vec![text("Lit."), ReplyStep::Acting(ActionKind::Plain)],
            message => vec![text(&format!(" {message}.")), text("**Heard**")],
        };
        self.replies.insert(id.attempt, (request.message.clone(), steps));
        Ok(Route::default())
    }

    fn next(&mut self, id: ReplyId, _: &Cancel) -> Result<ReplyStep, EngineError> {
        Ok(self.replies.get_mut(&id.attempt).unwrap().1.pop().unwrap_or(ReplyStep::End))
    }

    fn permit(&mut self, id: ReplyId) {
        self.calls().permitted.push(self.replies[&id.attempt].0.clone());
    }

    fn commit(&mut self, id: ReplyId, heard: &str, _: bool) {
        let message = self.replies[&id.attempt].0.clone();
        self.calls().history.push((message, heard.into()));
    }

    fn dismiss(&mut self, _: ConversationId) {}

    fn stock(&self, _: StockSentence, _: &str) -> String {
        "No idea.".into()
    }

    fn tidy(&mut self, _: ConversationId, _: &Cancel) -> Result<(), EngineError> {
        Ok(())
    }

    fn forget(&mut self, _: ConversationId) {
        self.calls().forgotten += 1;
    }
}

impl Synthesizer for Engine {
    fn sample_rate(&self) -> u32 {
        LISTEN_RATE
    }

    fn speak(
        &mut self,
        text: &str,
        prosody: Prosody<'_>,
        _: &Cancel,
    ) -> Result<Box<dyn Utterance>, EngineError> {
        assert!(!text.contains("crash"), "the voice cannot say that");
        self.calls().spoken.push(prosody.speed);
        Ok(Box::new(Some(vec![VOICE; LISTEN_RATE as usize])))
    }
}
