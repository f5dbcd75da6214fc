//! The services over loopback, with stand-ins for the models.

mod client;
mod conversation;
mod fakes;
mod limits;
mod speech_to_text;
mod text_to_speech;
