//! Internal to Riposte: Home Assistant's Wyoming protocol. No stability promise.

mod announce;
mod codec;
mod conversations;
mod converse;
mod fault;
mod hear;
mod info;
mod pcm;
mod peer;
mod request;
mod service;
mod speak;

pub use codec::{CodecError, Event};
pub use service::{Options, Service};
