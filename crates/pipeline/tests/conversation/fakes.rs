//! Stand-ins for the models. A "word" is a buzz whose amplitude says which word it is.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use riposte_core::{
    AttemptId, Cancel, ConversationId, ActionKind, EngineError, FRAME, Hearing, LISTEN_RATE, Lane, ReplyStep,
    ReplyId, Request, Responder, Route, StockSentence, Synthesizer, Transcriber, Transcript, Utterance,
    VoiceDetector, Wake, WakeCheck,
};

/// Word `n` has amplitude `(n + 1) / 20`. `crash` fails the transcriber, `mute` gets no reply,
/// `story` gets a long one, and `computer` is the wake phrase. `think` is answered only once another
/// request has been, and `light` runs a tool.
const WORDS: [&str; 16] = [
    "television",
    "what",
    "time",
    "set",
    "for",
    "ten",
    "[cough]",
    "crash",
    "mute",
    "assistant",
    "story",
    "mhm",
    "stop",
    "computer",
    "think",
    "light",
];

pub fn word(name: &str, seconds: f32) -> Vec<f32> {
    let amplitude = (WORDS.iter().position(|word| *word == name).unwrap() + 1) as f32 / 20.0;
    (0..(seconds * LISTEN_RATE as f32) as usize)
        .map(|at| if at % 2 == 0 { amplitude } else { -amplitude })
        .collect()
}

pub fn quiet(seconds: f32) -> Vec<f32> {
    vec![0.0; (seconds * LISTEN_RATE as f32) as usize]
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
    pub heard: Vec<Vec<f32>>,
    pub anticipated: Vec<String>,
    pub history: Vec<(String, String)>,
    pub forgotten: usize,
    pub spoken: usize,
    pub permitted: Vec<String>,
}

#[derive(Clone, Default)]
pub struct Engine {
    pub calls: Arc<Mutex<Calls>>,
    /// Each reply's message, and its pieces from the last to the first.
    replies: HashMap<AttemptId, (String, Vec<ReplyStep>)>,
}

impl Transcriber for Engine {
    fn transcribe(&mut self, hearing: Hearing<'_>, _: &Cancel) -> Result<Transcript, EngineError> {
        self.calls.lock().unwrap().heard.push(hearing.audio.to_vec());
        let mut codes: Vec<usize> =
            hearing.audio.iter().map(|sample| (sample.abs() * 20.0).round() as usize).collect();
        codes.dedup();
        let mut words: Vec<&str> =
            codes.iter().filter(|&&code| code > 0).map(|code| WORDS[code - 1]).collect();
        if words.contains(&"crash") {
            return Err(EngineError::failed("out of order"));
        }
        let woke = hearing.wake != WakeCheck::Skip && words.first() == Some(&"computer");
        let wake = woke.then(|| Wake { phrase: words.remove(0).into(), ..Wake::default() });
        if hearing.wake == WakeCheck::Required && !woke {
            words.clear();
        }
        Ok(Transcript { text: words.join(" "), wake, mean_logprob: -0.1, ..Transcript::default() })
    }

    fn cancels_promptly(&self) -> bool {
        true
    }
}

impl Responder for Engine {
    fn anticipate(
        &mut self,
        _: ConversationId,
        words: &str,
        _: &Cancel,
    ) -> Result<(), EngineError> {
        self.calls.lock().unwrap().anticipated.push(words.into());
        Ok(())
    }

    fn begin(&mut self, id: ReplyId, request: &Request, _: &Cancel) -> Result<Route, EngineError> {
        let (message, text) = (request.message.clone(), |text: &str| ReplyStep::Text(text.into()));
        let pieces = match message.as_str() {
            "mute" => vec![text("<think>Hmm.")],
            "story" => vec![text(STORY)],
            "ten" => vec![text("Say computer.")],
            "think" => vec![text("It is four.")],
            "think light" => vec![
                text("Failed."),
                ReplyStep::Called { tool: "light".into(), ok: false },
                ReplyStep::Acting(ActionKind::Plain),
            ],
            "light" => {
                vec![
                    text("Lit."),
                    ReplyStep::Called { tool: "light".into(), ok: true },
                    ReplyStep::Acting(ActionKind::Plain),
                ]
            }
            _ => vec![text(&format!(" {message}.")), text("**Heard**")],
        };
        let lane = if message == "think" { Lane::Deep } else { Lane::Chat };
        self.replies.insert(id.attempt, (message, pieces));
        Ok(Route { lane, ..Route::default() })
    }

    fn next(&mut self, id: ReplyId, _: &Cancel) -> Result<ReplyStep, EngineError> {
        let (message, pieces) = self.replies.get_mut(&id.attempt).unwrap();
        let is_slow =
            message.starts_with("think") && !matches!(pieces.last(), Some(ReplyStep::Acting(_)));
        let thinking = is_slow && self.calls.lock().unwrap().history.is_empty();
        Ok(if thinking { ReplyStep::Waiting } else { pieces.pop().unwrap_or(ReplyStep::End) })
    }

    fn permit(&mut self, id: ReplyId) {
        self.calls.lock().unwrap().permitted.push(self.replies[&id.attempt].0.clone());
    }

    fn commit(&mut self, id: ReplyId, heard: &str, _: bool) {
        let message = self.replies[&id.attempt].0.clone();
        self.calls.lock().unwrap().history.push((message, heard.into()));
    }

    fn dismiss(&mut self, _: ConversationId) {}

    fn stock(&self, sentence: StockSentence, _: &str) -> String {
        if sentence == StockSentence::NoAnswer { "No idea." } else { "As to that." }.into()
    }

    fn tidy(&mut self, _: ConversationId, _: &Cancel) -> Result<(), EngineError> {
        Ok(())
    }

    fn forget(&mut self, _: ConversationId) {
        self.calls.lock().unwrap().forgotten += 1;
    }
}

pub const STORY: &str = "Once an assistant woke. Then it ate. Later it read. Last it slept.";

/// How long each chunk of a reply lasts, the silence at its end included.
pub const REPLY_SECONDS: f32 = 1.0;

impl Synthesizer for Engine {
    fn sample_rate(&self) -> u32 {
        LISTEN_RATE
    }

    fn speak(&mut self, text: &str, _: &Cancel) -> Result<Box<dyn Utterance>, EngineError> {
        assert!(!text.contains("for for"), "the voice cannot say that");
        self.calls.lock().unwrap().spoken += 1;
        Ok(Box::new(Buzz(Some([word("assistant", REPLY_SECONDS - 0.15), quiet(0.15)].concat()))))
    }
}

struct Buzz(Option<Vec<f32>>);

impl Utterance for Buzz {
    fn next(&mut self, _: &Cancel) -> Result<Option<Vec<f32>>, EngineError> {
        Ok(self.0.take())
    }
}
