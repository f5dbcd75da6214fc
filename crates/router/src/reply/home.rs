//! The stages of a reply that Home Assistant gives.

use std::thread::{Builder, JoinHandle};
use std::time::Instant;

use riposte_core::ReplyStep;
use riposte_home::{Answer, HomeError};
use riposte_skills::FixedSentence;

use super::{HistoryUpdate, PendingReply, ReplyStage};
use crate::Setup;
use crate::dialogue::Focus;
use crate::handlers::{apology_for, may_mean_this_room};

/// What the `tool_called` event names.
const TOOL: &str = "home";

/// A request on a thread of its own, as every reply shares the caller's.
pub(super) struct HomeCall {
    request: String,
    thread: JoinHandle<Result<Answer, HomeError>>,
}

impl HomeCall {
    pub(super) fn is_finished(&self) -> bool {
        self.thread.is_finished()
    }
}

impl PendingReply {
    pub(super) fn send_home(&mut self, setup: &Setup, request: String) -> ReplyStage {
        let Some(link) = &setup.home else { return self.line(setup, FixedSentence::HomeDown) };
        let (home, pretends) = (link.home.clone(), link.pretends);
        let (text, language) = (request.clone(), self.route.language.clone());
        let conversation = self.id.conversation.0;
        let tells_room = may_mean_this_room(setup, link, &text, &language);
        let ask = move || {
            if pretends {
                return Ok(Answer::default());
            }
            home.ask(&text, &language, conversation, tells_room)
        };
        match Builder::new().name("home-call".into()).spawn(ask) {
            Ok(thread) => ReplyStage::Home(HomeCall { request, thread }),
            Err(error) => {
                tracing::warn!("cannot start the thread that asks the home: {error}");
                self.line(setup, FixedSentence::HomeDown)
            }
        }
    }

    pub(super) fn report_home(&mut self, setup: &Setup, call: HomeCall) -> (ReplyStage, ReplyStep) {
        let HomeCall { request, thread } = call;
        // The panic hook has reported a panic.
        let answer = thread.join().unwrap_or(Err(HomeError::Garbled));
        let ok = answer.as_ref().is_ok_and(|answer| !answer.is_error);
        let awaits_reply = answer.as_ref().is_ok_and(|answer| answer.awaits_reply);
        self.effects.focus = Focus::Home { request, awaits_reply, since: Instant::now() };
        // After a few times "Turned off the lights", a small model says so to any question.
        if answer.as_ref().is_ok_and(|answer| answer.is_state) {
            self.effects.memory = HistoryUpdate::Heard;
        }
        let stage = match answer {
            Ok(Answer { speech, .. }) if speech.is_empty() => {
                self.line(setup, if ok { FixedSentence::Done } else { FixedSentence::ToolFailed })
            }
            Ok(Answer { speech, .. }) if speech.ends_with(char::is_alphanumeric) => {
                ReplyStage::Say(speech + ".")
            }
            Ok(Answer { speech, .. }) => ReplyStage::Say(speech),
            Err(error) => {
                tracing::warn!("{error}");
                self.line(setup, apology_for(&error))
            }
        };
        (stage, ReplyStep::Called { tool: TOOL.into(), ok })
    }
}
