//! How a session finds the end of a turn.

use std::time::Duration;

use riposte_conversation::{BargeIn, Policy};
use serde::{Deserialize, Serialize};

use crate::error::ApiError;
use crate::limits::check_range;

/// The silences that endpointing is built for, in milliseconds.
const SILENCE_MS: (u64, u64) = (50, 10_000);
/// At 0 everything would be speech, and at 1 nothing.
const THRESHOLDS: (f64, f64) = (0.2, 0.95);

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TurnDetection {
    r#type: Detection,
    #[serde(skip_serializing_if = "Option::is_none")]
    threshold: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prefix_padding_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    silence_duration_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    eagerness: Option<Eagerness>,
    idle_timeout_ms: Option<u64>,
    create_response: Option<bool>,
    interrupt_response: Option<bool>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Detection {
    #[default]
    ServerVad,
    SemanticVad,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Eagerness {
    Low,
    Medium,
    High,
    Auto,
}

impl TurnDetection {
    pub fn check(&self) -> Result<(), ApiError> {
        check_range("threshold", self.threshold, (0.0, 1.0))?;
        check_range("silence_duration_ms", self.silence_duration_ms, (0, SILENCE_MS.1))?;
        check_range("idle_timeout_ms", self.idle_timeout_ms, (1000, 600_000))
    }

    /// With the defaults spelt out, as the client is shown it.
    pub fn shown(&self) -> Self {
        let (create_response, interrupt_response) =
            (Some(self.responds()), Some(self.interrupts()));
        Self { create_response, interrupt_response, ..self.clone() }
    }

    pub fn responds(&self) -> bool {
        self.create_response != Some(false)
    }

    fn interrupts(&self) -> bool {
        self.interrupt_response != Some(false)
    }

    pub fn idle_timeout(&self) -> Option<Duration> {
        self.idle_timeout_ms.map(Duration::from_millis)
    }

    pub fn policy(&self, mut policy: Policy) -> Policy {
        let fixed = self.silence_duration_ms.map(|ms| ms.max(SILENCE_MS.0)).map(|ms| (ms, ms));
        // The daemon's own `fast`, `balanced` and `patient`.
        let silence = fixed.or(match self.eagerness {
            Some(Eagerness::High) => Some((150, 1000)),
            Some(Eagerness::Medium) => Some((310, 1800)),
            Some(Eagerness::Low) => Some((600, 2600)),
            Some(Eagerness::Auto) | None => None,
        });
        if let Some((least, most)) = silence {
            policy.min_silence = Duration::from_millis(least);
            policy.max_silence = Duration::from_millis(most);
        }
        if let Some(score) = self.threshold {
            policy.threshold = score.clamp(THRESHOLDS.0, THRESHOLDS.1) as f32;
        }
        policy.barge_in = if self.interrupts() { BargeIn::Cancel } else { BargeIn::Queue };
        policy
    }
}
