//! Internal to Riposte: whisper.cpp in a helper process
