//! Internal to Riposte: streaming speech
