//! Chooses between the server and the local model. Runs on the compute thread.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use riposte_core::{
    Cancel, ConversationId, EngineError, LanguageModel, Overflow, Slot, Step, Task, ToolSpec,
};

use crate::history::{History, MAX_PROMPT_BYTES, clean};
use crate::request::{Request, Work};
use crate::ticket::{News, Ticket};
use crate::worker::{Job, Workers};
use crate::{Options, RemoteError};

/// A server's language model, with a local one that answers whenever the server does not.
///
/// If the server fails after text was given out, [`LanguageModel::next`] gives an error, since
/// any other answer would repeat that text.
pub struct Remote {
    workers: Workers,
    fallback: Box<dyn LanguageModel>,
    histories: HashMap<ConversationId, History>,
    /// A slot that is not here belongs to the fallback.
    generations: HashMap<(ConversationId, Slot), Generation>,
}

/// A request to the server, with what the fallback needs to take it over.
struct Generation {
    ticket: Arc<Ticket>,
    message: String,
    work: Work,
    cancel: Cancel,
    begun: Instant,
}

impl Drop for Generation {
    fn drop(&mut self) {
        self.ticket.withdraw();
    }
}

impl Remote {
    /// Checks the options, reads the key and starts the worker threads. It uses no network.
    pub fn new(options: Options, fallback: Box<dyn LanguageModel>) -> Result<Self, RemoteError> {
        options.check()?;
        let workers = Workers::start(options)?;
        Ok(Self { workers, fallback, histories: HashMap::new(), generations: HashMap::new() })
    }

    fn serves(&self, slot: Slot) -> bool {
        self.workers.options().slots.contains(&slot) && !self.workers.is_down()
    }

    fn fall_back(&mut self, conversation: ConversationId, slot: Slot) -> Result<(), EngineError> {
        let Some(mut failed) = self.generations.remove(&(conversation, slot)) else {
            return Ok(());
        };
        if let Work::Think(budget) = &mut failed.work {
            budget.time = budget.time.saturating_sub(failed.begun.elapsed());
        }
        self.fallback.begin(conversation, &failed.message, failed.work.task(), &failed.cancel)
    }
}

impl LanguageModel for Remote {
    fn admit(&mut self, conversation: ConversationId) {
        self.fallback.admit(conversation);
    }

    fn instruct(&mut self, conversation: ConversationId, system_prompt: &str) {
        let history = self.histories.entry(conversation).or_default();
        history.overflow.instructions = system_prompt.trim().len() > MAX_PROMPT_BYTES;
        history.system_prompt = Some(clean(system_prompt, MAX_PROMPT_BYTES));
        self.fallback.instruct(conversation, system_prompt);
    }

    fn anticipate(
        &mut self,
        conversation: ConversationId,
        words: &str,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        if self.serves(Slot::Quick) {
            Ok(())
        } else {
            self.fallback.anticipate(conversation, words, cancel)
        }
    }

    fn anticipate_offer(
        &mut self,
        conversation: ConversationId,
        words: &str,
        tools: &[ToolSpec],
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        if self.serves(Slot::Quick) {
            Ok(())
        } else {
            self.fallback.anticipate_offer(conversation, words, tools, cancel)
        }
    }

    fn begin(
        &mut self,
        conversation: ConversationId,
        message: &str,
        task: Task<'_>,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        let key = (conversation, task.slot());
        self.generations.remove(&key);
        if self.serves(task.slot()) {
            let options = self.workers.options();
            let history = self.histories.get(&conversation).cloned().unwrap_or_default();
            let request = Request::new(options, history, message, task);
            let begun = Instant::now();
            let ticket = Arc::new(Ticket::new(cancel.clone(), begun + options.timeout));
            if self.workers.submit(Job { request, ticket: ticket.clone(), begun }) {
                let (message, work, cancel) = (message.into(), Work::of(task), cancel.clone());
                self.generations.insert(key, Generation { ticket, message, work, cancel, begun });
                return Ok(());
            }
        }
        self.fallback.begin(conversation, message, task, cancel)
    }

    fn next(
        &mut self,
        conversation: ConversationId,
        slot: Slot,
        cancel: &Cancel,
    ) -> Result<Step, EngineError> {
        let Some(generation) = self.generations.get(&(conversation, slot)) else {
            return self.fallback.next(conversation, slot, cancel);
        };
        cancel.check()?;
        let news = generation.ticket.news();
        // After the news, so that a worker's giving up on a cancelled request is not a failure.
        generation.cancel.check()?;
        match news {
            News::Nothing => Ok(Step::Waiting),
            News::Text(text) => Ok(Step::Text(text)),
            News::Call(call) => Ok(Step::Call(call)),
            News::Finished => Ok(Step::End),
            News::Unanswered => {
                self.fall_back(conversation, slot).map(|()| Step::Text(String::new()))
            }
            News::BrokenOff(fault) => {
                generation.ticket.withdraw();
                Err(EngineError::Failed(format!("the server broke off its answer: {fault}")))
            }
        }
    }

    fn overflow(&self, conversation: ConversationId) -> Overflow {
        match self.histories.get(&conversation) {
            Some(history) if self.serves(Slot::Quick) => history.overflow,
            _ => self.fallback.overflow(conversation),
        }
    }

    fn commit(&mut self, conversation: ConversationId, message: &str, reply: &str) {
        self.histories.entry(conversation).or_default().commit(message, reply);
        self.fallback.commit(conversation, message, reply);
    }

    fn recall(&mut self, conversation: ConversationId, exchanges: &[(String, String)]) {
        // Told again from its start, it loses the same old turns as it did the last time.
        let history = self.histories.entry(conversation).or_default();
        history.exchanges.clear();
        history.overflow.history = false;
        exchanges.iter().for_each(|(message, reply)| history.commit(message, reply));
        self.fallback.recall(conversation, exchanges);
    }

    fn tidy(&mut self, conversation: ConversationId, cancel: &Cancel) -> Result<(), EngineError> {
        if self.serves(Slot::Quick) { Ok(()) } else { self.fallback.tidy(conversation, cancel) }
    }

    fn forget(&mut self, conversation: ConversationId) {
        self.histories.remove(&conversation);
        self.generations.retain(|&(owner, _), _| owner != conversation);
        self.fallback.forget(conversation);
    }
}
