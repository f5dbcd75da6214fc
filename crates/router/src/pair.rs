//! A larger model for the deep lane, beside the one that chats.

use riposte_core::{
    Cancel, ConversationId, EngineError, LanguageModel, Overflow, Slot, Step, Task, ToolSpec,
};

/// Two models with one history.
pub struct Pair<M> {
    pub quick: M,
    pub deep: M,
}

impl<M> Pair<M> {
    fn serving(&mut self, slot: Slot) -> &mut M {
        match slot {
            Slot::Quick => &mut self.quick,
            Slot::Deep => &mut self.deep,
        }
    }

    fn both(&mut self, mut change: impl FnMut(&mut M)) {
        change(&mut self.quick);
        change(&mut self.deep);
    }
}

/// Only the quick one works ahead, since most turns never reach the other.
impl<M: LanguageModel> LanguageModel for Pair<M> {
    fn admit(&mut self, conversation: ConversationId) {
        self.both(|model| model.admit(conversation));
    }

    fn instruct(&mut self, conversation: ConversationId, system_prompt: &str) {
        self.both(|model| model.instruct(conversation, system_prompt));
    }

    fn anticipate(
        &mut self,
        conversation: ConversationId,
        words: &str,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        self.quick.anticipate(conversation, words, cancel)
    }

    fn anticipate_offer(
        &mut self,
        conversation: ConversationId,
        words: &str,
        tools: &[ToolSpec],
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        self.quick.anticipate_offer(conversation, words, tools, cancel)
    }

    fn begin(
        &mut self,
        conversation: ConversationId,
        message: &str,
        task: Task<'_>,
        cancel: &Cancel,
    ) -> Result<(), EngineError> {
        self.serving(task.slot()).begin(conversation, message, task, cancel)
    }

    fn next(
        &mut self,
        conversation: ConversationId,
        slot: Slot,
        cancel: &Cancel,
    ) -> Result<Step, EngineError> {
        self.serving(slot).next(conversation, slot, cancel)
    }

    fn overflow(&self, conversation: ConversationId) -> Overflow {
        self.quick.overflow(conversation)
    }

    fn commit(&mut self, conversation: ConversationId, message: &str, reply: &str) {
        self.both(|model| model.commit(conversation, message, reply));
    }

    fn recall(&mut self, conversation: ConversationId, exchanges: &[(String, String)]) {
        self.both(|model| model.recall(conversation, exchanges));
    }

    fn tidy(&mut self, conversation: ConversationId, cancel: &Cancel) -> Result<(), EngineError> {
        self.quick.tidy(conversation, cancel)
    }

    fn forget(&mut self, conversation: ConversationId) {
        self.both(|model| model.forget(conversation));
    }
}
