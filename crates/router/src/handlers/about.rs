//! Who it is and what it can do, from what is really configured.

use riposte_skills::Line;
use riposte_tools::purpose;
use riposte_triage::Kind;

use super::{Handled, Handler};
use crate::choice::Choice;
use crate::turn::Turn;

/// More tools than this would take too long to read out.
const MAX_TOOLS: usize = 5;

pub(super) struct About;

impl Handler for About {
    fn handle(&self, turn: &Turn) -> Handled {
        Ok(match turn.kind()? {
            Kind::Instructions => {
                Some(Choice::Refuse(Kind::Instructions, turn.line(Line::NoInstructions)))
            }
            // Another prompt may give it another name and another job.
            _ if !turn.has_usual_prompt() => None,
            Kind::Identity => Some(turn.say(Line::Identity)),
            Kind::Abilities => Some(Choice::Say(abilities(turn))),
            _ => None,
        })
    }
}

fn abilities(turn: &Turn) -> String {
    let (setup, language) = (turn.setup, turn.language);
    let documents = setup.documents.as_ref();
    let has_skills = setup.skills.is_some() && setup.wording.languages.has_file(language);
    let all = [
        (documents.is_some(), Line::CanAnswerFromDocuments),
        (documents.is_none_or(|documents| !documents.strict), Line::CanAnswer),
        (has_skills && !turn.is_guest(), Line::CanSetTimers),
        (has_skills && turn.has_notebook(), Line::CanKeepNotes),
        (has_skills, Line::CanCalculate),
    ];
    let own: Vec<_> =
        all.into_iter().filter(|(can, _)| *can).map(|(_, it)| turn.line(it)).collect();
    let mut text = turn.line(Line::Abilities(&setup.wording.languages.all_of(&own, language)));

    let mut tools = turn.terms.tools.clone();
    tools.extend(turn.device_tools().into_iter().flat_map(|tools| tools.toolbox.all()));
    let purposes: Vec<_> =
        tools.iter().take(MAX_TOOLS).map(|it| uncapitalised(&purpose(it))).collect();
    if !purposes.is_empty() {
        let listed = setup.wording.languages.all_of(&purposes, language);
        text = format!("{text} {}", turn.line(Line::CanUseTools(&listed)));
    }
    text
}

fn uncapitalised(sentence: &str) -> String {
    let mut letters = sentence.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}
