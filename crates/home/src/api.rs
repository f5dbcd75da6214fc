//! The requests to Home Assistant. Each blocks, and is sent once.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use ureq::http::{HeaderValue, Uri};
use ureq::{Agent, Error, Timeout};

use crate::HomeError;

/// The states of some 30,000 entities.
const MAX_BODY_BYTES: u64 = 32 << 20;
const MAX_SPEECH_CHARS: usize = 1000;
const CONNECT_LIMIT: Duration = Duration::from_secs(2);
/// Its own agent, since the default one may be a language model, or Riposte.
const AGENT: &str = "conversation.home_assistant";
/// The REST API lists rooms only through a template.
const ROOMS: &str = "{% set found = namespace(rooms=[]) %}{% for area in areas() %}\
    {% set found.rooms = found.rooms + [{'name': area_name(area), 'entities': area_entities(area)}] %}\
    {% endfor %}{% for floor in floors() %}\
    {% set found.rooms = found.rooms + [{'name': floor_name(floor), 'entities': []}] %}\
    {% endfor %}{{ found.rooms | to_json }}";

#[derive(Clone, Debug)]
pub struct Options {
    pub url: String,
    /// Read for each request, so that a new token needs no restart.
    pub token_file: PathBuf,
    /// The area that the device is in.
    pub room: Option<String>,
    pub timeout: Duration,
}

/// What Home Assistant says to a sentence.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    /// May be empty.
    pub speech: String,
    pub is_error: bool,
    /// It tells of a state, and not of something done.
    pub is_state: bool,
    /// It has asked a question.
    pub awaits_reply: bool,
}

#[derive(Deserialize)]
pub(crate) struct State {
    pub entity_id: String,
    #[serde(default)]
    pub state: String,
    #[serde(default)]
    pub attributes: Attributes,
}

#[derive(Default, Deserialize)]
pub(crate) struct Attributes {
    /// Usually a string.
    #[serde(default)]
    pub friendly_name: Value,
}

/// An area or a floor.
#[derive(Clone, Debug, Deserialize, PartialEq)]
pub(crate) struct Room {
    pub name: String,
    pub entities: Vec<String>,
}

#[derive(Debug)]
pub(crate) struct Api {
    base: String,
    token_file: PathBuf,
    agent: Agent,
}

impl Api {
    pub fn new(options: &Options) -> Result<Self, HomeError> {
        let agent = riposte_http::direct()
            .timeout_resolve(Some(options.timeout / 2))
            .timeout_connect(Some(CONNECT_LIMIT.min(options.timeout / 4)))
            .timeout_global(Some(options.timeout));
        let (base, token_file) = (base_of(&options.url)?, options.token_file.clone());
        let api = Self { base, token_file, agent: agent.build().into() };
        api.authorization().map(|_| api)
    }

    /// `satellite` is any entity in the room that is spoken from.
    pub fn converse(
        &self,
        text: &str,
        language: &str,
        conversation: &str,
        satellite: Option<&str>,
    ) -> Result<Answer, HomeError> {
        let mut request = json!({
            "text": text, "language": language, "conversation_id": conversation, "agent_id": AGENT,
        });
        if let Some(satellite) = satellite {
            request["satellite_id"] = satellite.into();
        }
        let answer: Value = self.send("conversation/process", Some(request))?;
        let response = &answer["response"];
        let speech = response["speech"]["plain"]["speech"].as_str().unwrap_or_default();
        Ok(Answer {
            speech: speech.trim().chars().take(MAX_SPEECH_CHARS).collect(),
            is_error: response["response_type"].as_str().ok_or(HomeError::Garbled)? == "error",
            is_state: response["response_type"] == "query_answer",
            awaits_reply: answer["continue_conversation"] == true,
        })
    }

    pub fn states(&self) -> Result<Vec<State>, HomeError> {
        self.send("states", None)
    }

    /// Only an administrator's token may ask this.
    pub fn rooms(&self) -> Result<Vec<Room>, HomeError> {
        self.send("template", Some(json!({ "template": ROOMS })))
    }

    /// What is still to be done on each of these to-do lists.
    pub fn items(&self, lists: &[&str]) -> Result<BTreeMap<String, Vec<Item>>, HomeError> {
        #[derive(Deserialize)]
        struct Response {
            service_response: BTreeMap<String, List>,
        }
        #[derive(Deserialize)]
        struct List {
            items: Vec<Item>,
        }
        let request = json!({ "entity_id": lists, "status": "needs_action" });
        let found: Response =
            self.send("services/todo/get_items?return_response", Some(request))?;
        Ok(found.service_response.into_iter().map(|(id, list)| (id, list.items)).collect())
    }

    pub fn change_list(&self, service: &str, list: &str, item: Value) -> Result<(), HomeError> {
        let request = json!({ "entity_id": list, "item": item });
        self.send::<Value>(&format!("services/todo/{service}"), Some(request)).map(drop)
    }

    fn send<T: DeserializeOwned>(&self, route: &str, body: Option<Value>) -> Result<T, HomeError> {
        let (url, token) = (format!("{}/api/{route}", self.base), self.authorization()?);
        let response = match body {
            None => self.agent.get(url).header("authorization", token).call(),
            Some(body) => (self.agent.post(url).header("authorization", token))
                .content_type("application/json")
                .send(body.to_string()),
        };
        let response = response.map_err(failure)?;
        match response.status().as_u16() {
            200 => {}
            401 | 403 => return Err(HomeError::Refused),
            status @ (502 | 503) => return Err(HomeError::Unreachable(format!("status {status}"))),
            status => return Err(HomeError::Status(status)),
        }
        let body = response.into_body().into_with_config().limit(MAX_BODY_BYTES).read_to_vec();
        serde_json::from_slice(&body.map_err(failure)?).or(Err(HomeError::Garbled))
    }

    pub fn authorization(&self) -> Result<HeaderValue, HomeError> {
        riposte_http::bearer_token(&self.token_file).map_err(HomeError::Token)
    }
}

#[derive(Clone, Debug, Deserialize, PartialEq)]
pub(crate) struct Item {
    pub summary: String,
    pub uid: Option<String>,
}

/// Tells a request that never left from one that may have been acted on.
fn failure(error: Error) -> HomeError {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, TimedOut, UnexpectedEof};
    let was_sent = match &error {
        Error::Timeout(Timeout::Resolve | Timeout::Connect) => false,
        Error::HostNotFound | Error::ConnectionFailed | Error::Tls(_) | Error::Rustls(_) => false,
        Error::Io(cause) => matches!(
            cause.kind(),
            BrokenPipe | ConnectionAborted | ConnectionReset | TimedOut | UnexpectedEof
        ),
        _ => true,
    };
    let cause = error.to_string();
    if was_sent { HomeError::Silent(cause) } else { HomeError::Unreachable(cause) }
}

/// Home Assistant cannot be served under a path, so that of a pasted dashboard is dropped.
fn base_of(written: &str) -> Result<String, HomeError> {
    let written = written.trim();
    let scheme = if written.contains("://") { "" } else { "http://" };
    let url: Uri = format!("{scheme}{written}").parse().or(Err(HomeError::Url))?;
    match (url.scheme_str(), url.authority()) {
        (Some(scheme @ ("http" | "https")), Some(authority))
            if !authority.as_str().contains('@')
                && (authority.as_str() == authority.host() || authority.port().is_some()) =>
        {
            Ok(format!("{scheme}://{authority}"))
        }
        _ => Err(HomeError::Url),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_page_of_the_home_gives_its_address() {
        for written in ["box:8123", " http://box:8123/ ", "http://box:8123/lovelace/0?edit=1"] {
            assert_eq!(base_of(written).unwrap(), "http://box:8123");
        }
        for written in ["", "ws://box", "my box", "box:81234", "http://me:secret@box"] {
            assert!(base_of(written).is_err(), "{written}");
        }
    }
}
