//! The real binary on the real `reference` models.

mod actions;
mod answers;
mod bundles;
mod commands;
mod control;
mod conversations;
mod daemon;
mod damaged_models;
mod dictation;
mod doctor;
mod ducking;
mod expected;
mod files;
mod harness;
mod privacy;
mod recovery;
mod room;
mod selection;
mod service;
mod skills;
mod soak;
mod stored;
mod transcripts;
mod trust;
mod voices;
