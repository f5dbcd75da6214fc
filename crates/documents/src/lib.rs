//! Internal to Riposte: finding answers in a folder of documents. No stability promise.
