//! Puts the first tool call of an answer together from its fragments.

use riposte_core::{ToolCall, ToolSpec};
use serde_json::{Deserializer, Map, Value};

use crate::server_error::ServerError;

pub struct PartialCall {
    index: Option<u64>,
    name: String,
    arguments: String,
    /// Old versions of Ollama give every call index 0, so another name ends this one too.
    is_closed: bool,
}

impl PartialCall {
    pub fn new(first: &Value) -> Self {
        let index = first["index"].as_u64();
        Self { index, name: String::new(), arguments: String::new(), is_closed: false }
    }

    /// Takes one element of `tool_calls`, and returns how many bytes it added.
    pub fn push(&mut self, fragment: &Value) -> usize {
        if self.is_closed || fragment["index"].as_u64().is_some_and(|at| Some(at) != self.index) {
            return 0;
        }
        let before = self.name.len() + self.arguments.len();
        let name = fragment["function"]["name"].as_str().unwrap_or_default();
        if self.name.is_empty() {
            self.name = name.into();
        }
        self.is_closed = !name.is_empty() && name != self.name;
        match &fragment["function"]["arguments"] {
            _ if self.is_closed => {}
            Value::Null => {}
            Value::String(text) => self.arguments += text,
            object => self.arguments += &object.to_string(),
        }
        self.name.len() + self.arguments.len() - before
    }

    /// `was_cut` tells a call without arguments from one that never got to them.
    pub fn finish(self, tools: &[ToolSpec], was_cut: bool) -> Result<ToolCall, ServerError> {
        let arguments = match Deserializer::from_str(&self.arguments).into_iter().next() {
            Some(Ok(Value::Object(arguments))) => arguments,
            None | Some(Ok(Value::Null)) if !was_cut => Map::new(),
            _ => return Err(ServerError::BadCall),
        };
        let is_offered = tools.iter().any(|tool| tool.name == self.name);
        is_offered.then_some(ToolCall { name: self.name, arguments }).ok_or(ServerError::BadCall)
    }
}
