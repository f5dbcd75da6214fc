//! Stand-ins for the models. A "word" is a tone whose loudness says which word it is.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use riposte_core::{
    ActionKind, Cancel, ConversationId, EngineError, FRAME, HistoryItem, Overflow, Prosody,
    RecognitionStream, Recognizer, ReplyId, ReplyOptions, ReplyStep, Request, Responder, Route,
    Speech, StockSentence, StreamOptions, Synthesizer, ToolCall, Transcript, Utterance,
    VoiceDetector,
};
use serde_json::json;

/// `crash` fails the transcriber. Of the replies, `story` stops for ever after its first sentence,
/// `ponder` before it, `light` runs one of the device's tools, `slow` runs one that never ends, and
/// `fail` fails.
const WORDS: [&str; 9] =
    ["hello", "there", "[cough]", "crash", "story", "ponder", "light", "slow", "stop"];
const VOICE_RATE: u32 = 22_050;

fn tone(amplitude: f32, seconds: f32, rate: u32) -> Vec<f32> {
    let step = std::f32::consts::TAU * 500.0 / rate as f32;
    (0..(seconds * rate as f32) as usize).map(|at| amplitude * (at as f32 * step).sin()).collect()
}

/// Each word lasts 0.4 s, and each `_` is 0.1 s of silence.
pub fn speech(script: &str, rate: u32) -> Vec<f32> {
    let sound = |word: &str| match WORDS.iter().position(|known| *known == word) {
        Some(index) => tone((index + 1) as f32 / 10.0, 0.4, rate),
        None => tone(0.0, word.len() as f32 / 10.0, rate),
    };
    script.split(' ').flat_map(sound).collect()
}

pub fn pcm(samples: &[f32]) -> Vec<u8> {
    samples.iter().flat_map(|sample| ((sample * 32_767.0) as i16).to_le_bytes()).collect()
}

fn peak(samples: &[f32]) -> f32 {
    samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak))
}

pub struct Detector;

impl VoiceDetector for Detector {
    fn score(&mut self, frame: &[f32; FRAME]) -> Result<f32, EngineError> {
        Ok(if peak(frame) > 0.03 { 0.95 } else { 0.0 })
    }

    fn reset(&mut self) {}
}

#[derive(Clone, Debug, Default)]
pub struct Asked {
    pub options: ReplyOptions,
    pub history: Vec<HistoryItem>,
    pub message: String,
}

#[derive(Default)]
pub struct Calls {
    pub asked: Vec<Asked>,
    /// The messages whose tools were run.
    pub permitted: Vec<String>,
    /// Each message, what was sent of its reply, and whether that was all.
    pub committed: Vec<(String, String, bool)>,
    pub language_heard: Option<String>,
    pub speed: Option<f32>,
}

#[derive(Clone, Default)]
pub struct Engine {
    calls: Arc<Mutex<Calls>>,
    /// Each conversation's brief, and its latest reply's pieces from the last to the first.
    lines: HashMap<ConversationId, (Asked, Vec<ReplyStep>)>,
}

impl Engine {
    pub fn calls(&self) -> MutexGuard<'_, Calls> {
        self.calls.lock().unwrap()
    }

    pub fn last_asked(&self) -> Asked {
        self.calls().asked.last().unwrap().clone()
    }

    fn line(&mut self, id: ConversationId) -> &mut (Asked, Vec<ReplyStep>) {
        self.lines.entry(id).or_default()
    }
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
        self.calls.lock().unwrap().language_heard.clone_from(&self.language);
        let code = |block| (peak(block) * 10.0).round() as usize;
        let codes: Vec<usize> = speech.audio.chunks(320).map(code).collect();
        let runs = codes.chunk_by(usize::eq).filter(|run| run.len() > 3 && run[0] > 0);
        let words: Vec<&str> = runs.map(|run| *WORDS.get(run[0] - 1).unwrap_or(&"hello")).collect();
        if words.contains(&"crash") {
            return Err(EngineError::failed("out of order"));
        }
        let (text, language) = (words.join(" "), "en".into());
        Ok(Transcript { text, language, mean_logprob: -0.1, ..Transcript::default() })
    }
}

impl Responder for Engine {
    fn set_options(&mut self, id: ConversationId, options: &ReplyOptions) {
        self.line(id).0.options = options.clone();
    }

    fn set_history(&mut self, id: ConversationId, history: &[HistoryItem]) {
        self.line(id).0.history = history.to_vec();
    }

    fn anticipate(&mut self, _: ConversationId, _: &str, _: &Cancel) -> Result<(), EngineError> {
        Ok(())
    }

    fn begin(&mut self, id: ReplyId, request: &Request, _: &Cancel) -> Result<Route, EngineError> {
        let text = |text: &str| ReplyStep::Text(text.into());
        let (asked, pieces) = self.line(id.conversation);
        asked.message = request.message.clone();
        *pieces = match asked.message.as_str() {
            _ if asked.options.must_call => {
                let arguments = json!({"city": "Oslo"}).as_object().unwrap().clone();
                vec![ReplyStep::Call(ToolCall {
                    name: asked.options.tools[0].name.clone(),
                    arguments,
                })]
            }
            "fail" => return Err(EngineError::failed("out of order")),
            "story" => vec![ReplyStep::Waiting, text("Once an assistant woke.\n\nT")],
            "ponder" => vec![ReplyStep::Waiting],
            "light" => vec![text("Lit."), ReplyStep::Acting(ActionKind::Plain)],
            "slow" => vec![ReplyStep::Waiting, ReplyStep::Acting(ActionKind::Plain)],
            "count" => vec![text("Red green blue pink. Cats dogs mice rats. Then no more.")],
            "flood" => vec![text(&"This goes on. ".repeat(5000))],
            message => vec![text(&format!("Heard {message}."))],
        };
        let asked = asked.clone();
        let overflow = Overflow { history: asked.message == "overflow", ..Overflow::default() };
        self.calls().asked.push(asked);
        Ok(Route { overflow, ..Route::default() })
    }

    fn next(&mut self, id: ReplyId, _: &Cancel) -> Result<ReplyStep, EngineError> {
        Ok(match &mut self.line(id.conversation).1 {
            pieces if pieces[..] == [ReplyStep::Waiting] => ReplyStep::Waiting,
            pieces => pieces.pop().unwrap_or(ReplyStep::End),
        })
    }

    fn permit(&mut self, id: ReplyId) {
        let message = self.line(id.conversation).0.message.clone();
        self.calls().permitted.push(message);
    }

    fn commit(&mut self, id: ReplyId, heard: &str, whole: bool) {
        let message = self.line(id.conversation).0.message.clone();
        self.calls().committed.push((message, heard.into(), whole));
    }

    fn dismiss(&mut self, _: ConversationId) {}

    fn stock(&self, _: StockSentence, _: &str) -> String {
        "Sorry.".into()
    }

    fn tidy(&mut self, _: ConversationId, _: &Cancel) -> Result<(), EngineError> {
        Ok(())
    }

    fn forget(&mut self, id: ConversationId) {
        self.lines.remove(&id);
    }
}

/// Each chunk is half a second of "there".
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
        self.calls().speed = Some(prosody.speed);
        Ok(Box::new(Some(tone(0.2, 0.5, VOICE_RATE))))
    }
}
