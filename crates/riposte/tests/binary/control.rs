//! A running daemon, worked through `riposte ctl` and over HTTP.

mod memory;
mod served;
mod socket;
mod web;
