//! The audio of fixed sentences, so that each is synthesised once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use riposte_core::{Cancel, EngineError, Utterance};

/// About 80 s of speech, in 8 MB. Beyond it, the chunk that was said longest ago is dropped.
const MOST_SAMPLES: usize = 2_000_000;
/// A longer chunk is hardly a fixed sentence, and would push out many that are.
const LONGEST_CHUNK: usize = MOST_SAMPLES / 8;

/// Everything that decides how a chunk sounds.
#[derive(PartialEq)]
pub struct Key {
    pub text: String,
    pub language: String,
    pub voice: Option<usize>,
    pub speed: f32,
}

/// The pieces in which an utterance came.
type Pieces = Vec<Vec<f32>>;

/// It is in memory only. The most recent is last.
#[derive(Clone, Default)]
pub struct KeptSpeech(Arc<Mutex<VecDeque<(Key, Pieces)>>>);

impl KeptSpeech {
    pub fn replay(&self, key: &Key) -> Option<Box<dyn Utterance>> {
        let mut chunks = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let index = chunks.iter().position(|(own, _)| own == key)?;
        let chunk = chunks.remove(index)?;
        let replay = Replay(chunk.1.clone().into_iter());
        chunks.push_back(chunk);
        Some(Box::new(replay))
    }

    /// `speech`, which is kept if it is played to its end.
    pub fn record(&self, key: Key, speech: Box<dyn Utterance>) -> Box<dyn Utterance> {
        Box::new(Recording { speech, kept: self.clone(), chunk: Some((key, Vec::new())) })
    }

    fn keep(&self, chunk: (Key, Pieces)) {
        let mut chunks = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        chunks.retain(|(key, _)| *key != chunk.0);
        chunks.push_back(chunk);
        while chunks.iter().map(|(_, pieces)| samples(pieces)).sum::<usize>() > MOST_SAMPLES {
            chunks.pop_front();
        }
    }
}

fn samples(pieces: &Pieces) -> usize {
    pieces.iter().map(Vec::len).sum()
}

struct Replay(std::vec::IntoIter<Vec<f32>>);

impl Utterance for Replay {
    fn next(&mut self, cancel: &Cancel) -> Result<Option<Vec<f32>>, EngineError> {
        cancel.check()?;
        Ok(self.0.next())
    }
}

struct Recording {
    speech: Box<dyn Utterance>,
    kept: KeptSpeech,
    /// `None` once it is kept, or is not to be.
    chunk: Option<(Key, Pieces)>,
}

impl Utterance for Recording {
    fn next(&mut self, cancel: &Cancel) -> Result<Option<Vec<f32>>, EngineError> {
        let chunk = self.chunk.take();
        let audio = self.speech.next(cancel)?;
        match (chunk, &audio) {
            (Some((key, mut pieces)), Some(piece)) => {
                pieces.push(piece.clone());
                self.chunk = (samples(&pieces) <= LONGEST_CHUNK).then_some((key, pieces));
            }
            (Some(chunk), None) if !chunk.1.is_empty() => self.kept.keep(chunk),
            _ => {}
        }
        Ok(audio)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(text: usize) -> Key {
        Key { text: text.to_string(), language: "en".into(), voice: None, speed: 1.0 }
    }

    /// Asks `times` for the next piece of an utterance that has one.
    fn play(kept: &KeptSpeech, text: usize, samples: usize, times: usize) {
        let mut speech = kept.record(key(text), Box::new(Some(vec![0.5; samples])));
        for _ in 0..times {
            speech.next(&Cancel::new()).unwrap();
        }
    }

    #[test]
    fn only_a_whole_chunk_of_ordinary_length_is_kept() {
        let kept = KeptSpeech::default();
        play(&kept, 0, 10, 1);
        play(&kept, 1, LONGEST_CHUNK + 1, 2);
        play(&kept, 2, 10, 2);
        assert!(kept.replay(&key(0)).is_none() && kept.replay(&key(1)).is_none());
        let again = kept.replay(&key(2)).unwrap().next(&Cancel::new()).unwrap();
        assert_eq!(again, Some(vec![0.5; 10]));
    }

    #[test]
    fn the_chunk_that_was_said_longest_ago_makes_room() {
        let kept = KeptSpeech::default();
        for text in 0..8 {
            play(&kept, text, LONGEST_CHUNK, 2);
        }
        assert!(kept.replay(&key(0)).is_some());
        play(&kept, 8, LONGEST_CHUNK, 2);
        assert_eq!([0, 1, 2].map(|text| kept.replay(&key(text)).is_some()), [true, false, true]);
    }
}
