//! Calls that a request spells out, which need no language model, and the check on a model's.

use riposte_core::{Embedder, ToolCall};
use riposte_skills::{Cue, Tokens};
use serde_json::{Map, Value};

use crate::account::{Account, Mention};
use crate::call::Checked;
use crate::catalogue::Tool;
use crate::pattern::speakable;
use crate::schema::number;

/// The most calls that one request makes.
const MAX_CALLS: usize = 8;
/// More choices than this are not read out.
const MAX_LISTED: usize = 8;

/// What a request asks of a tool.
#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    Calls(Vec<ToolCall>),
    Lacks(Lack),
}

/// A call that waits for one of a parameter's choices.
#[derive(Clone, Debug, PartialEq)]
pub struct Lack {
    pub call: ToolCall,
    /// As they are spoken.
    pub parameter: String,
    pub choices: Vec<String>,
}

/// How far a model's call is what the request asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Audit {
    Whole,
    /// An argument was not said, or words are left over.
    Doubtful,
    /// The model made a choice up.
    Lacks(Lack),
    /// The request has an exception, a condition or a number that the call leaves out.
    Qualified,
}

/// What `words` ask of `tool`, if every one of them is accounted for. What they leave out is as in
/// the `earlier` calls of it.
pub(crate) fn read(
    tool: &Tool,
    words: &Tokens,
    earlier: &[ToolCall],
    embedder: Option<&dyn Embedder>,
) -> Option<Reading> {
    let mut account = Account::of(tool, words);
    let said = values(tool, &mut account)?;
    if !earlier.is_empty() {
        account.allow(Cue::Reference);
    } else if account.is_query() {
        return None;
    }
    let is_complete = tool.required().all(|name| said.iter().any(|(given, _)| given == name));
    // Otherwise the unknown word may be the very thing that is missing.
    if let Some(embedder) = embedder.filter(|_| is_complete) {
        account.allow_synonyms(embedder);
    }
    let is_for_tool = account.names_tool || said.len() > 1 || !earlier.is_empty();
    if said.is_empty() || !is_for_tool || account.is_qualified() || !account.left_over().is_empty()
    {
        return None;
    }

    let mut all: Vec<Map<String, Value>> = earlier.iter().map(|it| it.arguments.clone()).collect();
    if all.is_empty() {
        all.push(Map::new());
    }
    for (name, values) in &said {
        let mut with_these = Vec::new();
        for (arguments, value) in all.iter().flat_map(|it| values.iter().map(move |v| (it, v))) {
            let mut arguments = arguments.clone();
            arguments.insert(name.clone(), value.clone());
            if !with_these.contains(&arguments) {
                with_these.push(arguments);
            }
        }
        all = with_these;
    }
    let call = |arguments| ToolCall { name: tool.spec.name.clone(), arguments };
    match tool.required().find(|name| !all[0].contains_key(*name)) {
        Some(name) if all.len() == 1 => lack(tool, call(all.remove(0)), name).map(Reading::Lacks),
        None if all.len() <= MAX_CALLS => Some(Reading::Calls(all.into_iter().map(call).collect())),
        _ => None,
    }
}

/// Each parameter that the request gives values, of which only one may have several. `None` if it
/// is unclear what goes where.
fn values(tool: &Tool, account: &mut Account) -> Option<Vec<(String, Vec<Value>)>> {
    let mut said = Vec::new();
    for parameter in tool.parameters() {
        let named = account.named(parameter);
        let is_shared = |mention: &&Mention| {
            account.mentions.iter().any(|it| it.span == mention.span && it.parameter != parameter)
        };
        if named.iter().any(is_shared) || !is_list(account.words, &named) {
            return None;
        }
        if !named.is_empty() {
            let values = named.iter().map(|mention| Value::from(mention.value.as_str()));
            said.push((parameter.to_owned(), values.collect::<Vec<_>>()));
        }
    }
    let unsaid: Vec<_> = tool
        .parameters()
        .filter(|name| account.named(name).is_empty() && !tool.choices(name).is_empty())
        .collect();
    // "All the lights" is every room, but says nothing of on or off.
    if let [parameter] = unsaid[..]
        && let choices = tool.choices(parameter)
        && (account.words.has(Cue::All) || account.words.has(Cue::Both) && choices.len() == 2)
        && !choices.iter().flat_map(|(_, all)| all).any(|it| is_direction(account.words, it))
    {
        account.allow(Cue::All);
        account.allow(Cue::Both);
        said.push((parameter.into(), choices.into_iter().map(|(value, _)| value.into()).collect()));
    }
    let numeric: Vec<_> = tool.parameters().filter(|name| tool.is_numeric(name)).collect();
    if let ([parameter], [(span, value)]) = (&numeric[..], &account.numbers.clone()[..])
        && value.is_finite()
    {
        account.take_as_argument(span.clone());
        said.push(((*parameter).into(), vec![number(*value)]));
    }
    (said.iter().filter(|(_, values)| values.len() > 1).count() <= 1).then_some(said)
}

fn is_direction(words: &Tokens, wording: &str) -> bool {
    words.of(wording).has(Cue::Direction)
}

/// Whether the mentions are listed, as in "the hall, the porch and the attic".
fn is_list(words: &Tokens, mentions: &[&Mention]) -> bool {
    let [.., before, last] = mentions else { return true };
    let is_joined =
        (before.span.end..last.span.start).any(|at| words.cue_at(Cue::Join, at).is_some());
    // Korean joins with a particle, which is part of the word before.
    is_joined || !words.is_spaced() && before.span.end == last.span.start
}

fn lack(tool: &Tool, mut call: ToolCall, parameter: &str) -> Option<Lack> {
    call.arguments.remove(parameter);
    let choices = tool.choices(parameter);
    let choices: Vec<_> =
        choices.into_iter().filter_map(|(_, all)| all.into_iter().next()).collect();
    let is_sayable = (2..=MAX_LISTED).contains(&choices.len());
    is_sayable.then(|| Lack { call, parameter: speakable(parameter), choices })
}

/// `given` names the arguments that the model wrote.
pub(crate) fn audit(
    call: &Checked,
    given: &[String],
    words: &Tokens,
    embedder: Option<&dyn Embedder>,
) -> Audit {
    let tool = &*call.tool;
    let mut account = Account::of(tool, words);
    let unsaid = account.take_arguments(&call.arguments, given);
    // A model may have turned "ten minutes" into 600, which a yes can vouch for.
    let has_converted = unsaid.iter().any(|name| tool.is_numeric(name));
    if has_converted {
        for (span, _) in account.numbers.clone() {
            account.take_as_argument(span);
        }
    }
    if account.is_qualified() && !call.takes_dictation() {
        return Audit::Qualified;
    }
    // Between on and off, a yes or a no settles it as quickly.
    if let [name] = &unsaid[..]
        && account.named(name).is_empty()
        && !tool.choices(name).iter().all(|(_, all)| all.iter().any(|it| is_direction(words, it)))
    {
        return lack(tool, call.to_call(), name).map_or(Audit::Doubtful, Audit::Lacks);
    }
    if let Some(embedder) = embedder.filter(|_| unsaid.is_empty()) {
        account.allow_synonyms(embedder);
    }
    if !call.takes_dictation() {
        account.allow_verb();
    }
    let names_two =
        !call.takes_dictation() && tool.parameters().any(|it| account.named(it).len() > 1);
    let is_unclear = names_two || account.is_qualified() || account.is_query();
    if unsaid.is_empty() && !is_unclear && account.left_over().is_empty() {
        Audit::Whole
    } else {
        Audit::Doubtful
    }
}
