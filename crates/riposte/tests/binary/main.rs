//! The real binary on the real `reference` models.

mod answers;
mod commands;
mod conversations;
mod daemon;
mod harness;
mod room;
mod selection;
mod skills;
