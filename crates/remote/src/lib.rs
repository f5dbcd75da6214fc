//! Internal to Riposte: another machine's language model. No stability promise.
