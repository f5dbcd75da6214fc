//! Internal to Riposte: every call to the operating system that the standard library lacks, with
//! the differences between Linux and macOS. No stability promise.

pub mod clock;
pub mod cpu;
pub mod file;
pub mod load;
pub mod memory;
pub mod paths;
pub mod priority;
pub mod process;
pub mod proxy;
pub mod signals;
pub mod socket;
