//! Requests for Home Assistant.
//!
//! Its matcher passes over words that it does not know, so it would turn the lights on for "Don't
//! turn the lights on". Only a plain command or question is sent.

use std::time::Duration;

use riposte_core::EngineError;
use riposte_home::{HomeError, Mention, NameKind};
use riposte_skills::{Cue, FixedSentence};
use riposte_triage::{DEVICE, HomeClassifier, HomeKind, Kind, ROOM};

use super::{Handled, Handler};
use crate::choice::Choice;
use crate::query::{Query, SURE};
use crate::{HomeLink, Setup};

/// Nobody's command is longer, and a story that holds one is none.
const MAX_WORDS: usize = 30;
const MAX_ANSWER_WORDS: usize = 5;
/// From this probability, a sentence leaves the device.
const LIKELY: f32 = 0.5;
/// An English question has one of these before the state that it asks about.
const ASKING: &str = "is are was were has have do does did can could would will what whats which how hows who whos where wheres";
/// A polite request has "please" anywhere, or one of these before "you".
const MODALS: &str = "can could will would";
const STATES: &str = "on off up down open opened close closed shut lock locked unlock unlocked";

/// The answer to a question that the home has asked.
pub(super) struct Reply;

impl Handler for Reply {
    fn handle(&self, query: &Query) -> Handled {
        let is_awaited = query.focus.home_request().is_some_and(|(_, awaits_reply)| awaits_reply);
        let words = query.words();
        let is_answer = words.len() <= MAX_ANSWER_WORDS && !words.has(Cue::Question);
        if query.home().is_none() || !is_awaited || !is_answer {
            return Ok(None);
        }
        let is_own_request = !matches!(query.verdict()?.kind, Kind::Chat | Kind::FollowUp);
        Ok((!is_own_request).then(|| Choice::Home(query.text.into())))
    }
}

pub(super) struct Home;

impl Handler for Home {
    fn handle(&self, query: &Query) -> Handled {
        let Some(link) = query.home().filter(|_| query.words().len() <= MAX_WORDS) else {
            return Ok(None);
        };
        if let Some(request) = elsewhere(link, query) {
            return Ok(Some(Choice::Home(request)));
        }
        let plain = plain(link, query);
        let words = query.setup.wording.languages.words(&plain, query.language);
        let (kind, probability) = kind_of(link, query, &plain)?;
        let is_corrected = (words.cues(Cue::Correction))
            .any(|cue| cue.start > 0 && words.has_pause_before(cue.start));
        let is_mention = kind == HomeKind::Mention && probability >= LIKELY;
        let has_weather = || link.home.directory().is_none_or(|it| it.has_weather());
        Ok(Some(match kind {
            HomeKind::Weather if probability >= LIKELY && has_weather() => {
                Choice::Home(query.text.into())
            }
            HomeKind::Command | HomeKind::Mention if words.has(Cue::Denial) => {
                query.say(FixedSentence::NothingDone)
            }
            HomeKind::Command | HomeKind::Mention
                if words.has(Cue::Restriction) && query.kind()? == Kind::Action =>
            {
                query.say(FixedSentence::ToolQualified)
            }
            HomeKind::Command | HomeKind::Question if probability >= LIKELY => {
                let is_conditional = kind == HomeKind::Command && words.has(Cue::Condition);
                if is_conditional || words.has(Cue::Restriction) {
                    query.say(FixedSentence::ToolQualified)
                } else if is_corrected
                    || words.has(Cue::Denial)
                    || query.language == "en" && asks_in_a_commands_words(query.text)
                {
                    query.say(FixedSentence::ToolArguments)
                } else {
                    Choice::Home(query.text.into())
                }
            }
            // The model is not left to make up what became of "and the other one", or when the
            // garage was last opened.
            _ if query.focus.home_request().is_some()
                && (is_mention || asks_about_it(query.text) || query.is_follow_up()?)
                || is_mention
                    && riposte_text::is_question(query.text)
                    && plain.contains(DEVICE) =>
            {
                Choice::Refuse(Kind::Live, query.line(FixedSentence::ToolArguments))
            }
            _ => return Ok(None),
        }))
    }
}

/// "Garage door open?", which Home Assistant would take for a command.
fn asks_in_a_commands_words(text: &str) -> bool {
    let words = riposte_text::words(text);
    let first = |list: &str| words.iter().position(|word| list.split(' ').any(|it| *word == it));
    let is_tag = |two: &[String]| MODALS.split(' ').any(|it| two[0] == it) && two[1] == "you";
    riposte_text::is_question(text)
        && first("please").is_none()
        && !words.windows(2).any(is_tag)
        && first(STATES).is_some_and(|state| first(ASKING).is_none_or(|asking| asking > state))
}

/// "What is it now?", but not "Is it safe to swim?"
fn asks_about_it(text: &str) -> bool {
    let words = riposte_text::words(text);
    riposte_text::is_question(text)
        && words.len() <= MAX_ANSWER_WORDS
        && words.iter().any(|word| matches!(word.as_str(), "it" | "they"))
        && !words[..words.len() - 1].iter().any(|word| word == "to")
}

/// Told the device's room, Home Assistant would switch its lights for "the porch light" in a home
/// with no porch.
pub(crate) fn may_mean_this_room(
    setup: &Setup,
    link: &HomeLink,
    text: &str,
    language: &str,
) -> bool {
    let plain = setup.wording.languages.words(&masked(link, text), language).without(Cue::Padding);
    language != "en" || !link.classifier.may_name_a_strange_place(&plain)
}

/// Whether talk that named no assistant is surely a request for the home, and nothing else.
pub(crate) fn is_plainly_for_home(query: &Query) -> Result<bool, EngineError> {
    let Some(link) = query.home() else { return Ok(false) };
    let (kind, probability) = kind_of(link, query, &plain(link, query))?;
    let is_request = matches!(kind, HomeKind::Command | HomeKind::Question | HomeKind::Weather);
    Ok(is_request && probability >= SURE || elsewhere(link, query).is_some())
}

/// While the home's lists cannot be read, a list of the same name must not be begun here.
pub(super) fn lists_apology(query: &Query) -> Option<Choice> {
    let home = &query.home().filter(|link| !link.pretends)?.home;
    if home.directory().is_some_and(|directory| !directory.has_lists()) {
        return None;
    }
    Some(query.say(match home.health(Duration::ZERO) {
        Some(Ok(()) | Err(HomeError::Status(404))) => return None,
        None | Some(Err(HomeError::Silent(_))) => FixedSentence::HomeDown,
        Some(Err(error)) => apology_for(&error),
    }))
}

pub(crate) fn apology_for(error: &HomeError) -> FixedSentence<'static> {
    match error {
        HomeError::Refused | HomeError::Token(_) => FixedSentence::HomeRefused,
        HomeError::Silent(_) | HomeError::Garbled | HomeError::Status(500..) => {
            FixedSentence::HomeSilent
        }
        _ => FixedSentence::HomeDown,
    }
}

fn kind_of(link: &HomeLink, query: &Query, plain: &str) -> Result<(HomeKind, f32), EngineError> {
    if HomeClassifier::knows(query.language) {
        return Ok(link.classifier.classify(plain));
    }
    // In other languages, Home Assistant acts only on a sentence that it knows to the last word.
    let is_for_home = !mentions(link, query.text).is_empty()
        && matches!(query.kind()?, Kind::Action | Kind::Live);
    Ok((if is_for_home { HomeKind::Question } else { HomeKind::Other }, LIKELY))
}

fn mentions(link: &HomeLink, text: &str) -> Vec<Mention> {
    link.home.directory().map(|directory| directory.mentions(text)).unwrap_or_default()
}

/// The request with the classifier's word for each of the home's names, and with no politeness
/// that looks like a condition.
fn plain(link: &HomeLink, query: &Query) -> String {
    let masked = masked(link, query.text);
    query.setup.wording.languages.words(&masked, query.language).without(Cue::Padding)
}

fn masked(link: &HomeLink, text: &str) -> String {
    let mut masked = text.to_owned();
    for Mention { bytes, kind } in mentions(link, text).into_iter().rev() {
        let word = if kind == NameKind::Room { ROOM } else { DEVICE };
        let is_joined = text[bytes.end..].starts_with(char::is_alphabetic);
        masked.replace_range(bytes, &format!("{word}{}", if is_joined { " " } else { "" }));
    }
    masked
}

/// For "And in the bedroom?", the last request with that name in place of its own.
fn elsewhere(link: &HomeLink, query: &Query) -> Option<String> {
    let (earlier, _) = query.focus.home_request()?;
    let [new] = &mentions(link, query.text)[..] else { return None };
    let [old] = &mentions(link, earlier)[..] else { return None };
    let rest = [&query.text[..new.bytes.start], &query.text[new.bytes.end..]].join(" ");
    let rest = query.setup.wording.languages.words(&rest, query.language);
    let leans = rest.cue_at(Cue::FollowUp, 0).is_some() || rest.has(Cue::Addition);
    let is_bare = rest.skip(&[Cue::FollowUp, Cue::Addition, Cue::Neutral], 0) == rest.len();
    if !leans
        || !is_bare
        || [Cue::Correction, Cue::Restriction, Cue::Qualifier].iter().any(|&cue| rest.has(cue))
    {
        return None;
    }
    // A device's name may start with its room's: "the kitchen lights", and then "the office".
    let directory = link.home.directory()?;
    let old = if old.kind == new.kind {
        old.bytes.clone()
    } else {
        let name = earlier[old.bytes.clone()].to_lowercase();
        let mut rooms = directory.names().filter(|(_, kind)| *kind == NameKind::Room);
        let (room, _) =
            rooms.find(|(room, _)| name.starts_with(&format!("{} ", room.to_lowercase())))?;
        old.bytes.start..old.bytes.start + room.len()
    };
    let (before, after) = (earlier.get(..old.start)?, earlier.get(old.end..)?);
    Some([before, &query.text[new.bytes.clone()], after].concat())
}
