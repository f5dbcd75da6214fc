//! Internal to Riposte: choosing who answers each request. No stability promise.
