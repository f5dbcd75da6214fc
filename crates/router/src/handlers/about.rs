//! Who it is and what it can do, from what is really configured.

use riposte_skills::FixedSentence;
use riposte_tools::purpose;
use riposte_triage::Kind;

use super::{Handled, Handler};
use crate::choice::Choice;
use crate::query::{Query, SURE};

/// More tools than this would take too long to read out.
const MAX_TOOLS: usize = 5;

pub(super) struct About;

impl Handler for About {
    fn handle(&self, query: &Query) -> Handled {
        Ok(match query.kind()? {
            Kind::Instructions => {
                Some(Choice::Refuse(Kind::Instructions, query.line(FixedSentence::NoInstructions)))
            }
            Kind::Abilities if query.setup.documents.is_some() && !query.is_directed() => {
                Some(Choice::Say(abilities(query)))
            }
            // Another prompt may give it another name and another job.
            _ if !query.has_usual_prompt() => None,
            // At a kiosk, "you" is more often the place.
            Kind::Identity
                if query.setup.documents.is_some()
                    && query.verdict()?.probability(Kind::Identity) < SURE =>
            {
                None
            }
            Kind::Identity => Some(query.say(FixedSentence::Identity)),
            Kind::Abilities => Some(Choice::Say(abilities(query))),
            _ => None,
        })
    }
}

fn abilities(query: &Query) -> String {
    let (setup, language) = (query.setup, query.language);
    let documents = setup.documents.as_ref();
    let has_skills = setup.skills.is_some() && setup.wording.languages.has_file(language);
    let topics = documents.map(|it| it.library.topics(query.text)).unwrap_or_default();
    let all = [
        (documents.is_some() && topics.is_empty(), FixedSentence::CanAnswerFromDocuments),
        (documents.is_none_or(|documents| !documents.strict), FixedSentence::CanAnswer),
        (query.home().is_some(), FixedSentence::CanRunHome),
        (has_skills && !query.is_guest(), FixedSentence::CanSetTimers),
        (has_skills && query.has_notebook(), FixedSentence::CanKeepNotes),
        (has_skills, FixedSentence::CanCalculate),
    ];
    let own: Vec<_> =
        all.into_iter().filter(|(can, _)| *can).map(|(_, it)| query.line(it)).collect();
    let all_of = |items: &[String]| setup.wording.languages.all_of(items, language);
    let mut said = Vec::new();
    if !topics.is_empty() {
        said.push(query.line(FixedSentence::Topics(&all_of(&topics))));
    }
    if !own.is_empty() {
        said.push(query.line(FixedSentence::Abilities(&all_of(&own))));
    }

    let mut tools = query.options.tools.clone();
    tools.extend(query.device_tools().into_iter().flat_map(|tools| tools.toolbox.all()));
    let purposes: Vec<_> =
        tools.iter().take(MAX_TOOLS).map(|it| uncapitalised(&purpose(it))).collect();
    if !purposes.is_empty() {
        said.push(query.line(FixedSentence::CanUseTools(&all_of(&purposes))));
    }
    said.join(" ")
}

fn uncapitalised(sentence: &str) -> String {
    let mut letters = sentence.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}
