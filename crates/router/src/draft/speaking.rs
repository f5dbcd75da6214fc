//! The stages of a reply that the language model writes.

use riposte_core::{Budget, Cancel, EngineError, Piece, Slot, Step, Task};
use riposte_documents::{Checked as Vetted, Guard};
use riposte_skills::{Cue, Line};

use super::{Draft, Memory, Stage};
use crate::Setup;
use crate::choice::{Chat, Length};
use crate::dialogue::Subject;
use crate::screen::{Rules, Screen, Screened};

impl Draft {
    pub(super) fn chat(
        &mut self,
        setup: &mut Setup,
        chat: Chat,
        cancel: &Cancel,
    ) -> Result<Stage, EngineError> {
        let mut message = self.request().to_owned();
        // Another prompt says for itself how long its answers are.
        if chat.length == Length::Full && setup.wording.is_usual(&self.terms) {
            message = format!(
                "{message} {}",
                setup.wording.line(&self.route.language, Line::AnswerInFull)
            );
        }
        if chat.length == Length::Rest {
            self.begin(setup, Some(&message), Task::Continue, cancel)?;
            message.clear();
        } else {
            self.begin(setup, Some(&message), Task::Chat, cancel)?;
        }
        Ok(Stage::Model(Slot::Quick, self.own_words(setup, chat, message)))
    }

    pub(super) fn think(
        &mut self,
        setup: &mut Setup,
        budget: Budget,
        cancel: &Cancel,
    ) -> Result<Stage, EngineError> {
        self.begin(setup, None, Task::Think(budget), cancel)?;
        let chat = Chat { length: Length::Full, is_delicate: false };
        Ok(Stage::Model(Slot::Deep, self.own_words(setup, chat, self.request().to_owned())))
    }

    /// Notes that the model answers `message` by itself, and gives the screen for that.
    pub(super) fn own_words(&mut self, setup: &Setup, chat: Chat, message: String) -> Box<Screen> {
        let language = &self.route.language;
        let mut rules = Rules { waits_for_sentences: chat.is_delicate, ..Rules::default() };
        if setup.wording.is_usual(&self.terms) {
            // In a story, "I turned" is no claim.
            rules.forbids_claims = chat.length == Length::Usual && self.terms.tools.is_empty();
            // "Set the oven to 180" may be the answer to a question.
            let asks = setup.wording.languages.words(&self.part, language).has(Cue::Question);
            rules.confirmation =
                self.confirmation.clone().filter(|_| rules.forbids_claims && !asks);
            rules.is_brief = chat.length == Length::Usual;
            rules.hidden.push(setup.wording.prompt(&self.terms, language));
            rules.hidden.push(setup.wording.line(language, Line::AnswerInFull));
        }
        self.effects.subject = Subject::Chat { is_unfinished: false };
        self.effects.memory = match self.has_spoken {
            true => Memory::Heard,
            false => Memory::Own { message, reply: String::new() },
        };
        Box::new(Screen::new(rules, &self.part, &setup.wording, language))
    }

    /// Has the model word what tools gave.
    pub(super) fn word_outputs(
        &mut self,
        setup: &mut Setup,
        outputs: &[String],
        cancel: &Cancel,
    ) -> Result<Stage, EngineError> {
        self.begin(setup, None, Task::AnswerFrom(outputs), cancel)?;
        let screen =
            Screen::new(Rules::default(), &self.part, &setup.wording, &self.route.language);
        Ok(Stage::Model(Slot::Quick, Box::new(screen)))
    }

    pub(super) fn speak(
        &mut self,
        setup: &Setup,
        slot: Slot,
        mut screen: Box<Screen>,
        step: Step,
    ) -> (Stage, Piece) {
        let screened = match &step {
            Step::Waiting => return (Stage::Model(slot, screen), Piece::Waiting),
            Step::Text(text) => screen.push(text, &setup.wording),
            Step::Cut | Step::Call(_) | Step::End => screen.end(&setup.wording),
        };
        if let Memory::Own { reply, .. } = &mut self.effects.memory {
            screen.said().clone_into(reply);
        }
        match screened {
            Screened::Stopped(text) => {
                tracing::debug!("the rest of a reply was withheld");
                self.effects.memory = Memory::Nothing;
                self.effects.subject = Subject::Nothing;
                (Stage::Next, Piece::Text(text))
            }
            Screened::More(text) if matches!(step, Step::Text(_)) => {
                (Stage::Model(slot, screen), Piece::Text(text))
            }
            Screened::More(text) if step != Step::Cut => (Stage::Next, Piece::Text(text)),
            Screened::More(mut text) | Screened::Enough(mut text) => {
                if let Subject::Chat { is_unfinished } = &mut self.effects.subject {
                    *is_unfinished = true;
                    // A list or a story that just stopped would seem to be whole.
                    if screen.said().trim().contains('\n') {
                        text += "\n";
                        text += &setup.wording.line(&self.route.language, Line::ThereIsMore);
                    }
                }
                (Stage::Next, Piece::Text(text))
            }
        }
    }

    pub(super) fn speak_from_documents(
        &mut self,
        setup: &mut Setup,
        mut guard: Guard,
        cancel: &Cancel,
    ) -> Result<(Stage, Piece), EngineError> {
        Ok(match setup.model.next(self.id.conversation, Slot::Quick, cancel)? {
            Step::Text(text) => match guard.push(&text) {
                Vetted::More(text) => (Stage::Guarded(guard), Piece::Text(text)),
                Vetted::Last(text) => (Stage::Next, Piece::Text(text)),
            },
            Step::Waiting => (Stage::Guarded(guard), Piece::Waiting),
            Step::Call(_) | Step::Cut | Step::End => (Stage::Next, Piece::Text(guard.finish())),
        })
    }
}
