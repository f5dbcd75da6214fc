use std::sync::{Arc, Mutex};
use std::time::Duration;

use riposte_core::{ReplyOptions, Responder, Trust};
use riposte_home::{Home, Options};
use riposte_router::{HomeLink, Setup};
use riposte_skills::FixedSentence;
use riposte_testkit::PATIENCE;
use riposte_testkit::http::{Request, Response, ScriptedServer};
use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::{TALK, User, line, setup};

/// A home that says back what it is sent, and keeps one list.
fn scripted() -> impl Fn(&Request) -> Option<Response> {
    let items = Mutex::new(vec![json!("tea")]);
    move |request| {
        if request.headers["authorization"] != "Bearer sesame" {
            return Some((401, "", String::new()));
        }
        let body: Value = serde_json::from_str(&request.body).unwrap_or_default();
        let state = |id, name| json!({"entity_id": id, "attributes": {"friendly_name": name}});
        let mut items = items.lock().unwrap();
        let answer = match request.path.rsplit('/').next()? {
            "states" => json!([
                state("light.a", "Kitchen Lights"),
                state("cover.b", "Garage Door"),
                state("switch.c", "Zorblatt"),
                state("weather.d", "Forecast"),
                state("todo.e", "Shopping List"),
            ]),
            "template" => json!([
                {"name": "Kitchen", "entities": ["light.a"]}, {"name": "Snug", "entities": []},
            ]),
            "process" if body["text"].as_str()?.contains("slowly") => return None,
            "process" => {
                let speech =
                    json!({"plain": {"speech": format!("Sent: {}", body["text"].as_str()?)}});
                let asks = body["text"].as_str()?.ends_with('?');
                let kind = if asks { "query_answer" } else { "action_done" };
                json!({"response": {"response_type": kind, "speech": speech}})
            }
            "add_item" => json!([items.push(body["item"].clone())]),
            "remove_item" => {
                json!([items.retain(|it| !body["item"].as_array().unwrap().contains(it))])
            }
            _ => {
                let items = Vec::from_iter(items.iter().map(|item| json!({"summary": item})));
                json!({"service_response": {"todo.e": {"items": items}}})
            }
        };
        Some((200, "", answer.to_string()))
    }
}

struct House {
    server: ScriptedServer,
    user: User,
    token: NamedTempFile,
}

impl House {
    fn new() -> Self {
        Self::with(|_| {}, "sesame")
    }

    fn with(change: impl FnOnce(&mut Options), secret: &str) -> Self {
        let (server, token) = (ScriptedServer::start(scripted()), NamedTempFile::new().unwrap());
        std::fs::write(&token, secret).unwrap();
        let (url, token_file) = (server.url.clone(), token.path().into());
        let mut options =
            Options { url, token_file, room: Some("kitchen".into()), timeout: PATIENCE };
        change(&mut options);
        let home = Arc::new(Home::open(options).unwrap());
        assert!(home.health(PATIENCE).is_some());
        let setup = Setup { home: Some(HomeLink::new(home.clone(), false)), ..setup() };
        setup.skills.as_ref().unwrap().lock().link_lists(Some(home));
        Self { server, user: User::of(setup), token }
    }

    fn sent(&self) -> Vec<Value> {
        let requests = self.server.requests("/conversation/process");
        requests.iter().map(|request| serde_json::from_str(&request.body).unwrap()).collect()
    }
}

#[test]
fn requests_for_the_home_are_sent_once_with_the_room_and_only_when_the_turn_is_final() {
    let mut house = House::new();
    assert_eq!(house.user.prepare("Turn off the lights."), "");
    let requests = [
        "Turn off the lights in the snug.",
        "Turn them back on.",
        "Is the garage door open?",
        "Could you switch on the Zorblatt, if you don't mind?",
        "Set the thermostat to 21 degrees.",
        "What's the weather like?",
    ];
    for request in requests {
        assert_eq!(house.user.ask(request), format!("Sent: {request}"));
    }
    house.user.language = "ko";
    assert_eq!(house.user.ask("거실 불 꺼 줘"), "Sent: 거실 불 꺼 줘.");
    let sent = house.sent();
    assert_eq!(sent.len(), requests.len() + 1);
    assert!(sent.iter().all(|it| it["conversation_id"] == sent[0]["conversation_id"]));
    assert_eq!([&sent[0]["satellite_id"], &sent[6]["language"]], ["light.a", "ko"]);
}

#[test]
fn nothing_else_leaves_the_device() {
    let mut house = House::new();
    for request in [
        "Who invented the light bulb?",
        "What colour should I paint the kitchen?",
        "Set a timer for five minutes.",
        "Call my sister.",
        "What's the weather in Tokyo?",
        "What's the weather like on Thursday?",
        "Don't turn on the kitchen lights.",
        "Turn off every light except the snug.",
        "Turn on the kitchen lights tomorrow.",
        "Open the garage door when I get back.",
        "Turn on the kitchen lights, no, the Zorblatt.",
        "Unlock the side gate in a moment.",
        "Switch on the Zorblatt shortly.",
        "Garage door open?",
        "Kitchen lights on?",
        "Should I open the garage door?",
        "Did you open the garage door?",
        "My son has just opened the garage door.",
    ] {
        house.user.ask(request);
        assert!(house.sent().is_empty(), "{request}");
    }
}

#[test]
fn a_follow_up_takes_the_last_request_to_another_place() {
    House::new().user.talk(
        "Turn on the kitchen lights. => Sent: Turn on the kitchen lights.
         And in the snug? => Sent: Turn on the snug lights.
         Thanks. => You're welcome.
         The kitchen too. => Sent: Turn on the kitchen lights.",
    );
    let mut house = House::new();
    house.user.ask("Turn on the kitchen lights.");
    house.user.ask("Not in the snug.");
    assert_eq!(house.sent().len(), 1);
}

#[test]
fn the_devices_room_does_not_stand_in_for_a_place_that_the_home_lacks() {
    let mut house = House::new();
    for (request, is_here) in [
        ("Turn off the lights.", true),
        ("Could you dim the lights to twenty five percent, please?", true),
        ("Turn off the bathroom lights.", false),
        ("Turn on the lights in Priya's room.", false),
    ] {
        assert_eq!(house.user.ask(request), format!("Sent: {request}"));
        let sent = house.sent().pop().unwrap();
        assert_eq!(sent["satellite_id"] == "light.a", is_here, "{request}");
    }
}

#[test]
fn neither_the_model_nor_the_notebook_answers_for_the_home() {
    let unclear = line(FixedSentence::ToolArguments);
    let mut house = House::new();
    house.user.ask("Remember that the garage door code is 4821.");
    house.user.ask("Is the garage door open?");
    assert!(!house.user.ask("And the back door?").contains("4821"));
    for follow_up in ["A little warmer.", "What is it now?", "Did it work?"] {
        house.user.ask("Is the garage door open?");
        assert_eq!(house.user.ask(follow_up), unclear, "{follow_up}");
    }
    let mut house = House::new();
    assert_eq!(house.user.ask("When was the garage door last opened?"), unclear);
}

#[test]
fn a_question_in_a_commands_words_is_not_sent_and_other_questions_are() {
    for question in [
        "Garage door open, is it?",
        "Kitchen lights on or what?",
        "Blinds down?",
        "You left the garage door open?",
    ] {
        let mut house = House::new();
        house.user.ask(question);
        assert_eq!(house.sent(), [] as [Value; 0], "{question}");
    }
    for request in ["Are the kitchen lights on?", "Turn on the kitchen lights, will you?"] {
        assert_eq!(House::new().user.ask(request), format!("Sent: {request}"));
    }
    let mut house = House::new();
    house.user.ask("Turn on the kitchen lights.");
    assert_ne!(house.user.ask("Is it safe to swim?"), line(FixedSentence::ToolArguments));
}

#[test]
fn the_model_is_told_the_homes_states_and_not_its_actions() {
    let mut house = House::new();
    house.user.ask("Turn off the kitchen lights.");
    house.user.ask("Is the garage door open?");
    assert_eq!(house.sent().len(), 2);
    assert_eq!(house.user.ask("Who wrote Hamlet?"), "I remember 1.");
}

#[test]
fn only_an_owner_has_the_home() {
    for trust in [Trust::Guest, Trust::Visitor] {
        let mut house = House::new();
        house.user.router.set_options(TALK, &ReplyOptions { trust, ..ReplyOptions::default() });
        assert_eq!(house.user.ask("Open the garage door."), line(FixedSentence::NoAction));
        assert!(!house.user.ask("What's on my shopping list?").contains("tea"));
        assert!(house.sent().is_empty());
    }
}

#[test]
fn the_homes_lists_are_read_and_changed_there() {
    let mut house = House::new();
    house.user.ask("Add milk and eggs to the shopping list.");
    house.user.ask("Take tea off the shopping list.");
    house.user.ask("Add socks to the packing list.");
    assert_eq!(house.server.requests("/add_item").len(), 2);
    let read = house.user.ask("What's on my shopping list?");
    assert!(read.contains("milk and eggs") && !read.contains("tea"), "{read}");
    assert!(house.user.ask("What's on my packing list?").contains("socks"));
}

#[test]
fn a_home_that_is_down_or_slow_or_refuses_is_said_to_be() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut down = House::with(|options| options.url = closed.to_string(), "sesame");
    for request in ["Turn off the lights.", "Add milk to the shopping list."] {
        assert_eq!(down.user.ask(request), line(FixedSentence::HomeDown));
    }

    let mut slow = House::with(|options| options.timeout = Duration::from_secs(3), "sesame");
    assert_eq!(slow.user.ask("Turn off the lights slowly."), line(FixedSentence::HomeSilent));
    assert_eq!(slow.sent().len(), 1);

    let mut refusing = House::with(|_| {}, "zebra");
    assert_eq!(refusing.user.ask("Turn off the lights."), line(FixedSentence::HomeRefused));
    std::fs::write(&refusing.token, "sesame\n").unwrap();
    assert_eq!(refusing.user.ask("Turn off the lights."), "Sent: Turn off the lights.");
}
