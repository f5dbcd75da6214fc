//! The timed test turn with which `auto` confirms a pair of models.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use riposte_core::{
    Cancel, ConversationId, EngineError, LISTEN_RATE, LanguageModel, Recognizer, Slot, Speech,
    Step, Synthesizer, Task, samples_in,
};
use riposte_tts::Voices;

use crate::config::keys::Keys;
use crate::{Error, speech, stages};

/// Several, so that one slow moment on a busy machine does not count.
pub(crate) const QUESTIONS: [&str; 3] = [
    "What is the capital of France?",
    "How many days are there in a week?",
    "Which animal has the longest neck?",
];
/// The most that one stage of a basic pair may take.
pub(crate) const STAGE_BUDGET: Duration = Duration::from_millis(1000);
/// The most that all stages of a better pair may take together, each at its best. Noticing the pause,
/// the sound device and longer questions add about 240 ms to the reply gap.
pub(super) const WORK_BUDGET: Duration = Duration::from_millis(280);
/// About as many tokens as come before the first sound.
const OPENING_TOKENS: usize = 3;
/// How often the language model's weights are read for them.
pub(super) const LEAST_PASSES: f64 = OPENING_TOKENS as f64;
/// The quiet around a question, and the speech that comes after the last partial transcript.
const MARGIN: Duration = Duration::from_millis(200);

/// How long a test turn may take.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Budget {
    /// [`STAGE_BUDGET`] for each model.
    ByStage,
    Together(Duration),
}

#[derive(Clone, Copy, Debug)]
struct Times {
    stt: Duration,
    llm: Duration,
    voice: Duration,
}

/// Says what is wrong with the recogniser and the language model in `files`, if anything. One that
/// does not load is an error instead, as the cause may be a setting that no other model would cure.
pub(super) fn judge(
    keys: &Keys,
    mut voice: Voices,
    [stt, llm]: &[PathBuf; 2],
    budget: Budget,
) -> Result<Option<String>, Error> {
    voice.set_usual_language("en");
    let mut recognizer = stages::recognizer(keys, stt, Default::default())?;
    let mut model = stages::language_model(keys, llm, &keys.llm.system_prompt)?;
    let quiet = vec![0.0; samples_in(MARGIN, LISTEN_RATE)];
    let mut turns = Vec::new();
    for question in QUESTIONS {
        let audio = [&quiet[..], &speech::as_request(&mut voice, question)?, &quiet].concat();
        match turn(&mut *recognizer, &mut model, &mut voice, question, &audio) {
            Ok(times) => turns.push(times),
            Err(error) => return Ok(Some(format!("failed their test turn ({error})"))),
        }
    }
    tracing::debug!("the test turns took {turns:?}");
    // No other pair would make a model that the user has named any faster.
    if budget == Budget::ByStage {
        for times in &mut turns {
            if keys.stt.model.is_some() {
                times.stt = Duration::ZERO;
            }
            if keys.llm.model.is_some() {
                times.llm = Duration::ZERO;
            }
        }
    }
    Ok(problem(&turns, budget))
}

/// As in a conversation, most of the question has been heard and read before it ends.
fn turn(
    recognizer: &mut dyn Recognizer,
    model: &mut dyn LanguageModel,
    voice: &mut Voices,
    question: &str,
    audio: &[f32],
) -> Result<Times, EngineError> {
    let cancel = Cancel::new();
    let early = &audio[..audio.len().saturating_sub(2 * samples_in(MARGIN, LISTEN_RATE))];
    let mut stream = recognizer.open(Default::default());
    stream.transcribe(Speech::partial(early), &cancel)?;
    let early_words = question.rsplitn(3, ' ').last().unwrap_or_default();
    model.anticipate(ConversationId::default(), early_words, &cancel)?;
    Ok(Times {
        stt: timed(|| stream.transcribe(Speech::whole(audio), &cancel).map(drop))?,
        llm: timed(|| open_reply(model, question))?,
        voice: timed(|| {
            voice.speak("There are", Default::default(), &cancel)?.next(&cancel).map(drop)
        })?,
    })
}

pub(crate) fn open_reply(model: &mut dyn LanguageModel, question: &str) -> Result<(), EngineError> {
    let conversation = ConversationId::default();
    let cancel = Cancel::new();
    model.begin(conversation, question, Task::Chat, &cancel)?;
    for _ in 0..OPENING_TOKENS {
        if model.next(conversation, Slot::Quick, &cancel)? == Step::End {
            break;
        }
    }
    Ok(())
}

pub(crate) fn timed(
    work: impl FnOnce() -> Result<(), EngineError>,
) -> Result<Duration, EngineError> {
    let began = Instant::now();
    work().map(|()| began.elapsed())
}

fn problem(turns: &[Times], budget: Budget) -> Option<String> {
    let best = |stage: fn(&Times) -> Duration| turns.iter().map(stage).min().unwrap_or_default();
    let (stt, llm, voice) = (best(|it| it.stt), best(|it| it.llm), best(|it| it.voice));
    let (took, allowed) = match budget {
        Budget::ByStage => (stt.max(llm), STAGE_BUDGET),
        Budget::Together(allowed) => (stt + llm + voice, allowed),
    };
    (took > allowed).then(|| {
        format!(
            "took {} ms of their test turn where {} ms are allowed",
            took.as_millis(),
            allowed.as_millis()
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(stt: u64, llm: u64) -> Times {
        let [stt, llm, voice] = [stt, llm, 40].map(Duration::from_millis);
        Times { stt, llm, voice }
    }

    #[test]
    fn a_better_pair_must_be_fast_together_and_a_basic_one_stage_by_stage() {
        assert_eq!(
            problem(&[times(900, 900), times(100, 120)], Budget::Together(WORK_BUDGET)),
            None
        );
        assert!(
            problem(&[times(250, 250)], Budget::Together(WORK_BUDGET)).unwrap().contains("540 ms")
        );
        assert_eq!(problem(&[times(900, 900)], Budget::ByStage), None);
        assert!(
            problem(&[times(5000, 90), times(2000, 90)], Budget::ByStage)
                .unwrap()
                .contains("2000 ms")
        );
    }
}
