//! The Realtime protocol's objects, checked as they are read.

mod config;
mod event;
mod item;
mod reply;
mod turns;

pub(crate) use config::{Config, Kind, SessionPatch, language_code};
pub(crate) use event::{Command, Event, ResponseParams};
pub(crate) use item::{Body, Given, Item, Part, Status};
pub(crate) use reply::ReplyConfig;

/// A fresh id such as `item_Zq3…`.
pub(crate) fn new_id(prefix: &str) -> String {
    let tail: String = std::iter::repeat_with(fastrand::alphanumeric).take(21).collect();
    format!("{prefix}_{tail}")
}
