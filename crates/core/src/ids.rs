//! Ids that let a stale result be recognised and dropped.

use serde::{Deserialize, Serialize};

/// One user's exchange with the assistant. Each has its own history.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ConversationId(pub u64);

/// One thing the user said, with its reply. Counts up from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TurnId(pub u64);

/// One try at answering a turn. A turn gets a new attempt each time the user goes on speaking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AttemptId(pub u64);
