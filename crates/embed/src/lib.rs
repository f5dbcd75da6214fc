//! Internal to Riposte: the embedding model. No stability promise.
