//! The timed test turn with which `auto` confirms a model.

use std::path::Path;
use std::time::{Duration, Instant};

use riposte_core::{
    Cancel, ConversationId, EngineError, Hearing, LISTEN_RATE, LanguageModel, Slot, Synthesizer,
    Task, samples_in,
};
use riposte_models::Kind;

use super::Selector;
use crate::{Error, recital, stages};

/// Two, so that one slow moment on a busy machine does not count.
pub(crate) const QUESTIONS: [&str; 2] =
    ["What is the capital of France?", "How many days are there in a week?"];
/// The most that a stage may add to the reply gap.
pub(crate) const BUDGET: Duration = Duration::from_millis(1000);
/// About as many tokens as come before the first sound.
const OPENING_TOKENS: usize = 5;

/// Gives the reason why the model in `file` will not do, if there is one. A model that does not
/// load is an error instead, as the cause may be a setting that no other model would cure.
pub(super) fn judge(
    selector: &mut Selector<'_>,
    kind: Kind,
    file: &Path,
) -> Result<Option<String>, Error> {
    tracing::info!("timing a test turn on {}; this happens once", file.display());
    let keys = selector.keys();
    let times = if kind == Kind::Stt {
        let mut voice = selector.voices()?;
        voice.set_language("en");
        let mut transcriber = stages::transcriber(keys, file, Default::default())?;
        let quiet = vec![0.0; samples_in(Duration::from_millis(200), LISTEN_RATE)];
        let mut times = Vec::new();
        for question in QUESTIONS {
            let audio = [&quiet[..], &recital::as_request(&mut voice, question)?, &quiet].concat();
            times.push(timed(|| {
                transcriber.transcribe(Hearing::of(&audio), &Cancel::new()).map(drop)
            }));
        }
        times
    } else {
        let mut model = stages::language_model(keys, file, &keys.llm.system_prompt)?;
        QUESTIONS.map(|question| timed(|| open_reply(&mut model, question))).into()
    };
    Ok(fault(times))
}

pub(crate) fn open_reply(model: &mut dyn LanguageModel, question: &str) -> Result<(), EngineError> {
    let (conversation, cancel) = (ConversationId::default(), Cancel::new());
    model.begin(conversation, question, Task::Chat, &cancel)?;
    (0..OPENING_TOKENS).try_for_each(|_| model.next(conversation, Slot::Quick, &cancel).map(drop))
}

pub(crate) fn timed(
    work: impl FnOnce() -> Result<(), EngineError>,
) -> Result<Duration, EngineError> {
    let began = Instant::now();
    work().map(|()| began.elapsed())
}

fn fault(times: Vec<Result<Duration, EngineError>>) -> Option<String> {
    match times.into_iter().collect::<Result<Vec<_>, _>>() {
        Err(error) => Some(format!("its test turn failed ({error})")),
        Ok(times) => times.into_iter().min().filter(|&best| best > BUDGET).map(|best| {
            format!(
                "it took {} ms of its test turn where {} ms are allowed",
                best.as_millis(),
                BUDGET.as_millis()
            )
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_model_that_is_slow_twice_or_fails_is_faulted() {
        assert_eq!(fault(vec![Ok(BUDGET * 5), Ok(BUDGET)]), None);
        assert!(fault(vec![Ok(BUDGET * 5), Ok(BUDGET * 2)]).unwrap().contains("2000 ms"));
        assert!(
            fault(vec![Ok(BUDGET), Err(EngineError::failed("no memory"))])
                .unwrap()
                .contains("no memory")
        );
    }
}
