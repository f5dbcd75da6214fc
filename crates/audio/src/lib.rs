//! Internal to Riposte: devices, rings, resampling and audio files
