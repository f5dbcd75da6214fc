//! Starts the Wyoming services, if they are enabled.

use std::path::Path;
use std::time::Duration;

use riposte_core::Trust;
use riposte_pipeline::Clients;
use riposte_wyoming::{Options, Service};

use crate::Error;
use crate::config::keys::Keys;

const IDLE: Duration = Duration::from_secs(60);

/// `model` is the recogniser's file.
pub(crate) fn start(keys: &Keys, clients: Clients, model: &Path) -> Result<Option<Service>, Error> {
    let wyoming = &keys.wyoming;
    if !wyoming.enabled {
        return Ok(None);
    }
    let listen = wyoming.address().map_err(Error::Config)?;
    let heard = riposte_stt::languages_of(model).map_err(Error::model)?;
    let options = Options {
        listen,
        announce: wyoming.announce,
        trust: if wyoming.allow_tools { Trust::Trusted } else { Trust::Guest },
        end_turns: wyoming.end_turns,
        stream_replies: wyoming.stream_replies,
        languages_heard: heard.into_iter().map(String::from).collect(),
        forget_after: Some(Duration::from_secs(keys.llm.forget_after_s))
            .filter(|after| !after.is_zero()),
        idle: IDLE,
    };
    let service = Service::start(options, clients).map_err(|error| {
        Error::Config(format!(
            "cannot listen for Wyoming clients on {listen} ({error}): set wyoming.listen to a free \
             port on an address of this machine"
        ))
    })?;
    let who = match (listen.ip().is_loopback(), wyoming.allow_tools) {
        (true, _) => "for this machine alone; set wyoming.listen to let others in",
        (false, false) => "for anybody who can reach that port",
        (false, true) => "and anybody who can reach that port can run this device's tools",
    };
    tracing::info!("serving Wyoming on {}, {who}", service.address());
    Ok(Some(service))
}
