//! A llama.cpp context that keeps its own model alive.
#![allow(unsafe_code)]

use std::sync::Arc;

use llama_cpp_2::LlamaContextLoadError;
use llama_cpp_2::context::LlamaContext;
use llama_cpp_2::context::params::LlamaContextParams;
use llama_cpp_2::model::LlamaModel;

/// A context with no borrow, so that it can be stored beside its model.
pub struct OwnedContext {
    // Fields drop in this order.
    context: LlamaContext<'static>,
    _model: Arc<LlamaModel>,
}

impl OwnedContext {
    pub fn new(
        model: Arc<LlamaModel>,
        params: LlamaContextParams,
    ) -> Result<Self, LlamaContextLoadError> {
        let context = model.new_context(riposte_native::llama_backend(), params)?;
        // SAFETY: only the lifetime changes. `_model` outlives the context, which is private and is
        // never moved out of this struct.
        let context =
            unsafe { std::mem::transmute::<LlamaContext<'_>, LlamaContext<'static>>(context) };
        Ok(Self { context, _model: model })
    }
}

impl std::ops::Deref for OwnedContext {
    type Target = LlamaContext<'static>;

    fn deref(&self) -> &Self::Target {
        &self.context
    }
}

impl std::ops::DerefMut for OwnedContext {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.context
    }
}
