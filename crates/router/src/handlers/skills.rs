//! The built-in skills.

use riposte_core::EngineError;
use riposte_skills::{Action, Intent, Line, Now, Plan, SharedSkills, Skill};
use riposte_triage::Kind;

use super::{Handled, Handler, tools};
use crate::choice::Choice;
use crate::dialogue::Subject;
use crate::turn::Turn;

pub(super) struct Phrases;

impl Handler for Phrases {
    fn handle(&self, turn: &Turn) -> Handled {
        let Some(skills) = skills(turn) else { return Ok(None) };
        let topic = turn.subject.topic();
        let plan = skills.lock().understand(turn.text, turn.language, topic, &Now::system());
        let is_for_notebook = |plan: &Plan| matches!(plan.skill(), Some(Skill::List | Skill::Fact));
        let offered = match &plan {
            Some(plan) if is_for_notebook(plan) => tools::that_keep_notes(turn)?,
            _ => Vec::new(),
        };
        let choice = plan.and_then(|plan| permitted(turn, plan));
        if offered.is_empty() {
            return Ok(choice);
        }
        Ok(choice.map(|it| Choice::Tools { offered, clients: 0, otherwise: Box::new(it) }))
    }
}

/// A request that is plainly for a skill, and can be read though it is none of its phrases.
pub(super) struct Loosely;

impl Handler for Loosely {
    fn handle(&self, turn: &Turn) -> Handled {
        let plan = by_kind(turn)?.filter(Plan::is_understood);
        Ok(plan.and_then(|plan| permitted(turn, plan)))
    }
}

/// One that cannot be read gets the skill's question, as a model would make an answer up.
pub(super) struct AskAgain;

impl Handler for AskAgain {
    fn handle(&self, turn: &Turn) -> Handled {
        // With nothing to work on, "How long is a marathon in yards?" is general knowledge.
        if matches!(turn.kind()?, Kind::Convert | Kind::Sum) && turn.words().numbers().is_empty() {
            return Ok(None);
        }
        Ok(by_kind(turn)?.and_then(|plan| permitted(turn, plan)))
    }
}

fn skills<'a>(turn: &Turn<'a>) -> Option<&'a SharedSkills> {
    // An application that is to translate, say, wants "What time is it?" translated.
    turn.setup.skills_for(turn.terms).filter(|_| turn.terms.instructions.is_none())
}

fn by_kind(turn: &Turn) -> Result<Option<Plan>, EngineError> {
    let Some(skills) = skills(turn) else { return Ok(None) };
    let skill = match (turn.kind()?, turn.subject) {
        (Kind::Timer, _) => Skill::Timer,
        // An operator's prompt may be for a shop, where "a twelve ounce latte" converts nothing.
        _ if !turn.has_usual_prompt() => return Ok(None),
        (Kind::Clock, _) => Skill::Clock,
        (Kind::Convert, _) => Skill::Convert,
        (Kind::Sum, _) => Skill::Sum,
        (Kind::Spell, _) => Skill::Spell,
        (Kind::Chance, _) => Skill::Chance,
        (Kind::List, _) => Skill::List,
        (Kind::Fact, _) => Skill::Fact,
        (Kind::FollowUp, Subject::Skill(skill, _)) => *skill,
        _ => return Ok(None),
    };
    let (topic, now) = (turn.subject.topic(), Now::system());
    Ok(skills.lock().understand_as(skill, turn.text, turn.language, topic, &now))
}

fn permitted(turn: &Turn, plan: Plan) -> Option<Choice> {
    let is_for_the_model =
        matches!(plan.intent(), Intent::Repeat | Intent::StartOver | Intent::NeverMind);
    if is_for_the_model && turn.is_directed() {
        return None;
    }
    let adjusts = !matches!(plan.action(), None | Some(Action::Repeat | Action::StartOver));
    Some(match plan.skill() {
        Some(Skill::List | Skill::Fact) if !turn.has_notebook() => turn.say(Line::NoNotebook),
        Some(Skill::Timer) if turn.is_guest() => turn.say(Line::NoTimers),
        None if adjusts && turn.is_guest() => turn.say(Line::NoAdjusting),
        _ => Choice::Skill(plan),
    })
}
