//! A running daemon, worked through `riposte ctl` and over HTTP.

mod memory;
mod restarts;
pub mod served;
mod socket;
pub mod web;
