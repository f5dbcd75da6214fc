//! Internal to Riposte: voice detection
