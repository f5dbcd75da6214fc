//! Profile `auto`: the best recogniser and language model that together keep up on this machine.

use riposte_models::{Kind, ModelError, ModelPair};
use riposte_os::load::OtherPrograms;
use riposte_tts::Voices;

use super::trial::Budget;
use super::verdicts::{self, Verdict};
use super::{Selector, trial};
use crate::{Error, stages};

/// Why a pair is passed over.
enum Rejection {
    /// With the reason, if the user should be told.
    Unsuitable(Option<String>),
    /// A download failed, so no other is tried at this start.
    DownloadFailed(ModelError),
    Fatal(Error),
}

impl Rejection {
    fn of(verdict: &Verdict) -> Option<Self> {
        let reason = match verdict {
            Verdict::Failed(reason) => reason.clone(),
            Verdict::Crowded(reason) => format!("{reason}, while other programs were busy"),
            Verdict::Passed | Verdict::Refused(_) => return None,
        };
        Some(Self::Unsuitable(Some(reason)))
    }
}

impl Selector<'_> {
    /// Sets the profile to the best pair that will do. A command that wants only `Kind::Stt` does
    /// not fetch a language model to time it with.
    pub(super) fn settle(&mut self, wanted: Kind) -> Result<(), Error> {
        if self.is_settled {
            return Ok(());
        }
        if wanted == Kind::Llm && !self.only_looks {
            self.verdicts.forget_crowded(verdicts::is_quiet);
        }
        let mut download_error = None;
        let mut first_reason = None;
        for pair in self.ladder.clone() {
            match self.try_pair(pair, wanted, download_error.is_none()) {
                Ok(()) => {
                    self.take(pair, wanted, first_reason);
                    return Ok(());
                }
                Err(Rejection::Unsuitable(reason)) => first_reason = first_reason.or(reason),
                Err(Rejection::DownloadFailed(error)) => {
                    first_reason.get_or_insert(format!("a better one is missing ({error})"));
                    download_error = Some(error);
                }
                Err(Rejection::Fatal(error)) => return Err(self.explain(error)),
            }
        }
        // A slow answer is better than none.
        let is_whole = |pair: &&ModelPair| self.missing(pair, wanted).is_empty();
        // A typed question needs only the language model.
        let can_answer = |pair: &&ModelPair| {
            wanted == Kind::Llm && !self.missing(pair, wanted).contains(&pair.llm)
        };
        let lightest = self.ladder.iter().rfind(is_whole).or(self.ladder.iter().find(can_answer));
        match (lightest.copied(), download_error) {
            (Some(pair), _) => self.take(pair, wanted, first_reason),
            (None, Some(error)) => return Err(Error::model(error)),
            // Asking for the first pair's models gives the error that names them.
            (None, None) => {}
        }
        Ok(())
    }

    fn take(&mut self, pair: ModelPair, wanted: Kind, reason: Option<String>) {
        self.profile = pair.profile();
        self.is_settled = wanted == Kind::Llm;
        if let Some(reason) = reason {
            let pair = self.names(&pair).join(" and ");
            tracing::info!("using {pair}, as {reason}; `riposte models pull` tries again");
        }
    }

    fn try_pair(
        &mut self,
        pair: ModelPair,
        wanted: Kind,
        may_fetch: bool,
    ) -> Result<(), Rejection> {
        let names = self.names(&pair);
        // If the user has named a model, the same two may come up under different limits.
        let key = names.join("+") + if pair.is_basic { " (basic)" } else { "" };
        let known = self.verdicts.get(&key);
        if let Some(rejection) = known.as_ref().and_then(Rejection::of) {
            return Err(rejection);
        }
        let missing = self.missing(&pair, wanted);
        if !missing.is_empty() && (!may_fetch || !pair.is_fetched || self.only_looks) {
            return Err(Rejection::Unsuitable(None));
        }
        for id in &missing {
            if let Some(Verdict::Refused(_)) = self.verdicts.get(id) {
                return Err(refused(id));
            }
        }
        let others = OtherPrograms::watch();
        if missing.contains(&pair.llm) && self.is_out_of_reach(&pair) {
            let reason = format!("this machine's memory is too slow for {}", pair.llm);
            return Err(self.fail(&key, reason, &others));
        }
        if missing.contains(&pair.stt) && self.is_too_slow_for(&pair) {
            return Err(self.fail(&key, format!("this CPU is too slow for {}", pair.stt), &others));
        }
        for id in missing {
            match self.pull(id) {
                Ok(_) => {}
                Err(error) if error.is_unavailable() => {
                    tracing::debug!("{error}");
                    self.verdicts.set(id, Verdict::Refused("the hub refuses it".into()));
                    return Err(refused(id));
                }
                Err(error) => return Err(Rejection::DownloadFailed(error)),
            }
        }
        if wanted == Kind::Stt || self.only_looks || known == Some(Verdict::Passed) {
            return Ok(());
        }
        // `riposte ask` needs no voice, so it must work where there is none to time a turn with.
        let in_use = self.in_use.len();
        let Ok(voices) = self.trial_voice() else { return Ok(()) };
        let others = OtherPrograms::watch();
        let problem = self.time(&pair, voices).map_err(Rejection::Fatal)?;
        self.in_use.truncate(in_use);
        match problem {
            Some(problem) => {
                return Err(self.fail(&key, format!("{} {problem}", names.join(" and ")), &others));
            }
            None => self.verdicts.set(&key, Verdict::Passed),
        }
        Ok(())
    }

    fn fail(&mut self, key: &str, reason: String, others: &OtherPrograms) -> Rejection {
        let verdict = Verdict::too_slow(reason, others);
        let rejection = Rejection::of(&verdict).unwrap_or(Rejection::Unsuitable(None));
        self.verdicts.set(key, verdict);
        rejection
    }

    /// What is wrong with the pair's test turn, if anything.
    fn time(&mut self, pair: &ModelPair, voices: Voices) -> Result<Option<String>, Error> {
        let [stt, llm] = self.names(pair);
        tracing::info!("timing a test turn on {stt} and {llm}; this happens once");
        let files = [self.named(Kind::Stt, &stt)?, self.named(Kind::Llm, &llm)?];
        let budget =
            if pair.is_basic { Budget::ByStage } else { Budget::Together(trial::WORK_BUDGET) };
        trial::judge(self.keys, voices, &files, budget)
    }

    /// Whether merely reading the model's weights takes too long, which saves a large download.
    fn is_out_of_reach(&self, pair: &ModelPair) -> bool {
        if pair.is_basic || self.has_gpu {
            return false;
        }
        let bytes = riposte_models::find(pair.llm).map_or(0, |entry| entry.installed_bytes);
        let bandwidth = riposte_native::machine::memory_bandwidth(stages::threads(self.keys));
        trial::LEAST_PASSES * bytes as f64 / bandwidth > trial::WORK_BUDGET.as_secs_f64()
    }

    /// The same for the recogniser, whose pace is set by arithmetic.
    fn is_too_slow_for(&self, pair: &ModelPair) -> bool {
        let rate = || riposte_native::machine::product_rate(stages::threads(self.keys));
        !self.has_gpu
            && pair.least_product_rate > 0.0
            && rate().is_ok_and(|rate| rate < pair.least_product_rate)
    }

    /// The pair's models, or those that the user has named in their place.
    fn names(&self, pair: &ModelPair) -> [String; 2] {
        [
            self.keys.stt.model.clone().unwrap_or(pair.stt.into()),
            self.keys.llm.model.clone().unwrap_or(pair.llm.into()),
        ]
    }

    fn missing(&self, pair: &ModelPair, wanted: Kind) -> Vec<&'static str> {
        let mut needed = Vec::new();
        if self.keys.stt.model.is_none() {
            needed.push(pair.stt);
        }
        if self.keys.llm.model.is_none() && wanted == Kind::Llm {
            needed.push(pair.llm);
        }
        // A damaged one is not missing: loading it says how to repair it.
        needed.retain(|id| matches!(self.store.installed(id), Ok(None)));
        needed
    }
}

fn refused(id: &str) -> Rejection {
    Rejection::Unsuitable(Some(format!("the hub refuses {id}")))
}
