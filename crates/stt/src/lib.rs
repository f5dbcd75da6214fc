//! Internal to Riposte: speech to text
