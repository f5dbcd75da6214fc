//! Internal to Riposte: reply filtering, chunking and transcript checks
