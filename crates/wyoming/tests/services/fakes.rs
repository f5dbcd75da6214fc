//! Stand-ins for the models. A word is a hum whose loudness says which word it is.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use riposte_core::{
    ActionKind, Cancel, ConversationId, EngineError, FRAME, Prosody, RecognitionStream, Recognizer,
    ReplyId, ReplyOptions, ReplyStep, Request, Responder, Route, Speech, StockSentence,
    StreamOptions, Synthesizer, Transcript, Utterance, VoiceDetector,
};

/// `crash` fails whichever engine meets it.
const WORDS: [&str; 7] = ["red", "green", "blue", "pink", "gold", "grey", "crash"];
pub const VOICE_RATE: u32 = 22_050;
pub const SAMPLES_PER_LETTER: usize = 1000;

/// `words` of 0.4 s each, with `pause` seconds between them and none after.
pub fn hum(words: &str, pause: f32, rate: u32) -> Vec<f32> {
    let hum = |word| {
        let peak = (WORDS.iter().position(|known| *known == word).unwrap() + 2) as f32 / 10.0;
        let phase = |at| at as f32 / rate as f32 * 400.0 * std::f32::consts::TAU;
        Vec::from_iter((0..rate * 2 / 5).map(|at| phase(at).sin() * peak))
    };
    Vec::from_iter(words.split(' ').map(hum)).join(&vec![0.0; (pause * rate as f32) as usize][..])
}

fn peak(samples: &[f32]) -> f32 {
    samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak))
}

pub struct Detector;

impl VoiceDetector for Detector {
    fn score(&mut self, frame: &[f32; FRAME]) -> Result<f32, EngineError> {
        Ok(if peak(frame) > 0.1 { 0.95 } else { 0.0 })
    }

    fn reset(&mut self) {}
}

#[derive(Default)]
pub struct Calls {
    pub heard: Vec<String>,
    pub anticipated: usize,
    /// Each chunk, after its language.
    pub spoken: Vec<(String, String)>,
    pub options: ReplyOptions,
    pub histories: HashMap<ConversationId, Vec<String>>,
}

#[derive(Clone, Default)]
pub struct Engine {
    pub calls: Arc<Mutex<Calls>>,
    /// While a test holds this, `hold` keeps the compute thread.
    pub gate: Arc<Mutex<()>>,
    /// Each reply's request, and its pieces from the last to the first.
    replies: HashMap<ConversationId, (String, Vec<ReplyStep>)>,
}

impl Recognizer for Engine {
    fn open(&mut self, options: StreamOptions<'_>) -> Box<dyn RecognitionStream> {
        Box::new(Stream {
            calls: self.calls.clone(),
            language: options.language.map(str::to_owned),
        })
    }

    fn cancels_promptly(&self) -> bool {
        true
    }
}

struct Stream {
    calls: Arc<Mutex<Calls>>,
    language: Option<String>,
}

impl RecognitionStream for Stream {
    fn transcribe(&mut self, speech: Speech<'_>, _: &Cancel) -> Result<Transcript, EngineError> {
        let peaks = Vec::from_iter(speech.audio.chunks(160).map(peak));
        let hums = peaks.split(|&peak| peak < 0.1).filter(|hum| hum.len() > 20);
        let words = hums.map(|hum| WORDS[(hum[10] * 10.0).round() as usize - 2]);
        let text = Vec::from_iter(words).join(" ");
        if text.contains("crash") {
            return Err(EngineError::failed("out of order"));
        }
        self.calls.lock().unwrap().heard.push(text.clone());
        let language = self.language.as_deref().unwrap_or("en").into();
        Ok(Transcript { text, language, mean_logprob: -0.1, ..Transcript::default() })
    }
}

/// It answers with every request of the conversation so far.
impl Responder for Engine {
    fn set_options(&mut self, _: ConversationId, options: &ReplyOptions) {
        self.calls.lock().unwrap().options = options.clone();
    }

    fn anticipate(&mut self, _: ConversationId, _: &str, _: &Cancel) -> Result<(), EngineError> {
        self.calls.lock().unwrap().anticipated += 1;
        Ok(())
    }

    fn begin(&mut self, id: ReplyId, request: &Request, _: &Cancel) -> Result<Route, EngineError> {
        let mut said =
            self.calls.lock().unwrap().histories.entry(id.conversation).or_default().clone();
        said.push(request.message.clone());
        let mut pieces = vec![ReplyStep::Text(said.join(" "))];
        match request.message.as_str() {
            "crash" => return Err(EngineError::failed("out of order")),
            "hold" => drop(self.gate.lock()),
            "act" => pieces.push(ReplyStep::Acting(ActionKind::Plain)),
            _ => {}
        }
        self.replies.insert(id.conversation, (request.message.clone(), pieces));
        Ok(Route::default())
    }

    fn next(&mut self, id: ReplyId, _: &Cancel) -> Result<ReplyStep, EngineError> {
        Ok(self.replies.get_mut(&id.conversation).unwrap().1.pop().unwrap_or(ReplyStep::End))
    }

    fn permit(&mut self, _: ReplyId) {}

    fn commit(&mut self, id: ReplyId, _: &str, _: bool) {
        let request = self.replies.remove(&id.conversation).map(|(request, _)| request);
        self.calls.lock().unwrap().histories.entry(id.conversation).or_default().extend(request);
    }

    fn dismiss(&mut self, _: ConversationId) {}

    fn stock(&self, _: StockSentence, _: &str) -> String {
        "No idea.".into()
    }

    fn tidy(&mut self, _: ConversationId, _: &Cancel) -> Result<(), EngineError> {
        Ok(())
    }

    fn forget(&mut self, conversation: ConversationId) {
        self.calls.lock().unwrap().histories.remove(&conversation);
    }
}

impl Synthesizer for Engine {
    fn sample_rate(&self) -> u32 {
        VOICE_RATE
    }

    fn speak(
        &mut self,
        text: &str,
        prosody: Prosody<'_>,
        _: &Cancel,
    ) -> Result<Box<dyn Utterance>, EngineError> {
        if text.contains("crash") {
            return Err(EngineError::failed("out of order"));
        }
        self.calls.lock().unwrap().spoken.push((prosody.language.into(), text.into()));
        let letters = text.chars().filter(|c| c.is_alphabetic()).count();
        Ok(Box::new(Some(vec![0.5; letters * SAMPLES_PER_LETTER])))
    }
}
