//! Predicts the end of a turn from its words, and from the recogniser's own opinion.

use riposte_core::{Cancel, EngineError, PausedTurn, TurnDetector};

/// In transcripts, weaker signs than this are as common at true ends as at pauses.
const STRONG_SIGN: f32 = 0.85;

pub struct TextTurnDetector;

impl TurnDetector for TextTurnDetector {
    fn unfinished(&mut self, turn: &PausedTurn, _: &Cancel) -> Result<f32, EngineError> {
        let by_text = (riposte_text::unfinished(&turn.text) - STRONG_SIGN) / (1.0 - STRONG_SIGN);
        Ok(1.0 - (1.0 - by_text.clamp(0.0, 1.0)) * (1.0 - turn.transcript.unfinished))
    }
}
