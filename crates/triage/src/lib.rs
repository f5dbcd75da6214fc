//! Internal to Riposte: telling what kind of request a sentence is. No stability promise.
