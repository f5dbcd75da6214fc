//! What a conversation's client may do, and what it asks of the replies.

use crate::{ToolCall, ToolSpec};

/// The terms on which a conversation is answered. The default is the device's own conversation.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReplyOptions {
    pub trust: Trust,
    /// In place of the configured system prompt.
    pub instructions: Option<String>,
    /// Tools that the client runs itself.
    pub tools: Vec<ToolSpec>,
    /// The reply must be a call to one of `tools`.
    pub must_call: bool,
    /// The code of the language to answer in, in place of the configured one.
    pub language: Option<String>,
}

/// How far a conversation reaches into the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trust {
    /// The device's own microphone. It is served first.
    #[default]
    Local,
    /// A client that may use the device's timers, volume, tools and notebook.
    Trusted,
    /// A kiosk's page that may use all of those but the notebook.
    Visitor,
    /// A client that can change nothing on the device, and learns nothing of its timers or tools.
    Guest,
}

/// One entry in a history that a client keeps.
#[derive(Clone, Debug, PartialEq)]
pub enum HistoryItem {
    User(String),
    Assistant(String),
    /// The assistant asked the client to run one of its tools.
    Call(ToolCall),
    /// What that tool gave.
    Output {
        tool: String,
        text: String,
    },
}
