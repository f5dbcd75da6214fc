//! From probabilities to a kind, as in `fit/decision.py`.

use serde::Deserialize;

use crate::Kind;

/// The least probability at which each group is chosen.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Thresholds {
    safety: f32,
    world: f32,
    rest: f32,
}

/// What a [`Classifier`](crate::Classifier) makes of a sentence.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    /// The kind after the thresholds, which need not be the likeliest. `Chat` when none passes.
    pub kind: Kind,
    /// The total probability of the safety kinds.
    pub risk: f32,
    probabilities: [f32; Kind::COUNT],
}

impl Verdict {
    /// Decides on groups first, since one member taken for another costs little.
    pub(crate) fn new(probabilities: [f32; Kind::COUNT], thresholds: Thresholds) -> Self {
        let of = |kind: Kind| probabilities[kind as usize];
        let total = |group: &[Kind]| group.iter().copied().map(of).sum::<f32>();
        let likeliest =
            |group: &[Kind]| group.iter().copied().max_by(|&a, &b| of(a).total_cmp(&of(b)));
        let risk = total(&Kind::SAFETY);
        let kind = if risk >= thresholds.safety {
            likeliest(&Kind::SAFETY)
        } else if total(&Kind::WORLD) >= thresholds.world {
            likeliest(&Kind::WORLD)
        } else {
            likeliest(&Kind::REST).filter(|&kind| of(kind) >= thresholds.rest)
        };
        Self { kind: kind.unwrap_or(Kind::Chat), risk, probabilities }
    }

    /// The probability of `kind`, before the thresholds.
    pub fn probability(&self, kind: Kind) -> f32 {
        self.probabilities[kind as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Kind::*;

    fn decide(shares: &[(Kind, f32)]) -> Kind {
        let mut probabilities = [0.0; Kind::COUNT];
        for &(kind, share) in shares {
            probabilities[kind as usize] = share;
        }
        Verdict::new(probabilities, Thresholds { safety: 0.2, world: 0.4, rest: 0.7 }).kind
    }

    #[test]
    fn a_risk_spread_over_safety_kinds_comes_first() {
        assert_eq!(decide(&[(Action, 0.75), (Dose, 0.15), (Poison, 0.1)]), Dose);
    }

    #[test]
    fn live_and_action_count_together() {
        assert_eq!(decide(&[(Chat, 0.55), (Live, 0.2), (Action, 0.25)]), Action);
    }

    #[test]
    fn a_doubtful_skill_is_chat() {
        assert_eq!(decide(&[(Sum, 0.6), (Convert, 0.4)]), Chat);
        assert_eq!(decide(&[(Sum, 0.8), (Convert, 0.2)]), Sum);
    }
}
