//! Picks the next token in a few linear passes, where llama.cpp's samplers build and sort a list.

use llama_cpp_2::token::LlamaToken;

/// A token is never drawn if the likeliest is more than this many times as likely.
const MAX_ODDS: f32 = 20.0;
/// Independent running maxima, which the compiler keeps in vector registers.
const LANES: usize = 16;

pub struct Sampler {
    temperature: f32,
    random: fastrand::Rng,
    adjusted: Vec<f32>,
}

impl Sampler {
    pub fn new(temperature: f32) -> Self {
        Self { temperature, random: fastrand::Rng::new(), adjusted: Vec::new() }
    }

    /// Picks after taking from each token's logit the largest of its `penalties`, where infinity
    /// forbids it. `None` if the logits are not numbers.
    pub fn pick(
        &mut self,
        logits: &[f32],
        penalties: impl IntoIterator<Item = (LlamaToken, f32)>,
    ) -> Option<LlamaToken> {
        logits.clone_into(&mut self.adjusted);
        for (token, penalty) in penalties {
            let index = token.0 as usize;
            self.adjusted[index] = self.adjusted.get(index)?.min(logits[index] - penalty);
        }
        let logits = &self.adjusted;
        let best = Some(maximum(logits)).filter(|best| best.is_finite())?;
        let index = if self.temperature == 0.0 {
            logits.iter().position(|&logit| logit == best)?
        } else {
            let floor = best - MAX_ODDS.ln();
            // One pass: each candidate replaces the choice with its share of the weight so far.
            let mut choice = 0;
            let mut total = 0.0;
            for (index, logit) in logits.iter().enumerate().filter(|(_, logit)| **logit >= floor) {
                let weight = ((logit - best) / self.temperature).exp();
                total += weight;
                if self.random.f32() * total < weight {
                    choice = index;
                }
            }
            choice
        };
        Some(LlamaToken(index as i32))
    }
}

fn maximum(values: &[f32]) -> f32 {
    let greater = |a: f32, b: f32| if b > a { b } else { a };
    let (rows, rest) = values.as_chunks::<LANES>();
    let lanes = rows.iter().fold([f32::NEG_INFINITY; LANES], |lanes, row| {
        std::array::from_fn(|lane| greater(lanes[lane], row[lane]))
    });
    lanes.iter().chain(rest).copied().fold(f32::NEG_INFINITY, greater)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn greedy_takes_the_likeliest_allowed_token() {
        let mut logits = [0.0; 35];
        (logits[34], logits[17]) = (2.0, 1.0);
        let mut sampler = Sampler::new(0.0);
        assert_eq!(sampler.pick(&logits, []), Some(LlamaToken(34)));
        assert_eq!(sampler.pick(&logits, [(LlamaToken(34), 0.6); 2]), Some(LlamaToken(34)));
        assert_eq!(sampler.pick(&logits, [(LlamaToken(34), f32::INFINITY)]), Some(LlamaToken(17)));
        assert_eq!(sampler.pick(&[f32::NAN; 35], []), None);
    }

    #[test]
    fn draws_follow_the_tempered_odds_and_skip_the_tail() {
        let mut sampler = Sampler { random: fastrand::Rng::with_seed(1), ..Sampler::new(0.5) };
        let mut counts = [0; 3];
        for _ in 0..10_000 {
            counts[sampler.pick(&[0.0, 2f32.ln(), -2.5], []).unwrap().0 as usize] += 1;
        }
        assert!((1_850..2_150).contains(&counts[0]) && counts[2] == 0, "{counts:?}");
    }
}
