//! Internal to Riposte: the language model
