//! A running daemon, worked through `riposte ctl` and over HTTP.

mod served;
mod socket;
mod web;
