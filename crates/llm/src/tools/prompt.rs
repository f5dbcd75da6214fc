//! The prompt that offers tools: the template's own, or a lesson by example.

use std::sync::Arc;

use llama_cpp_2::token::LlamaToken;
use minijinja::Value;
use minijinja::value::{Enumerator, Object};
use riposte_core::{EngineError, ToolSpec};
use serde_json::{Value as Json, json};

use super::grammar::Rule;
use super::schema;
use super::syntax::{NO_CALL, Syntax};
use crate::prompt::{Prompter, common_start, shorten};
use crate::template::{Dialogue, Exchange, PromptMode};

/// A small model learns from turns, and not from a list. So each tool is shown as a turn that asks
/// its description and is answered with its signature.
const LESSON: &str =
    "Turn each request into a function call. For a general question or anything else, call chat().";
/// These come before the tools on offer, so they are read only once.
const EXAMPLES: [(&str, &str); 12] = [
    ("Send a text message.", r#"send_text({"to": string, "text": string})"#),
    ("Tell Maria that I am late.", r#"send_text({"to": "Maria", "text": "I am late"})"#),
    ("Book a taxi.", r#"book_taxi({"destination": string})"#),
    ("Who invented the car?", NO_CALL),
    ("Start or stop the fan.", r#"set_fan({"mode": "start"|"stop", "speed": number})"#),
    ("Run the fan at speed three.", r#"set_fan({"mode": "start", "speed": 3})"#),
    ("Open the blinds.", r#"open_blinds({"window": string})"#),
    ("Wash the dishes.", NO_CALL),
    ("Get a share price.", r#"get_price({"company": string})"#),
    ("How is Nokia doing today?", r#"get_price({"company": "Nokia"})"#),
    ("Water the garden.", r#"water_garden({"minutes": number})"#),
    ("Why are leaves green?", NO_CALL),
];
/// Comes after the tools. Without it, SmolLM2-135M calls the last of them for nearly anything.
const LAST_EXAMPLE: (&str, &str) = ("What is a comet?", NO_CALL);
/// Of a description, and of a list of arguments, in the generic prompt.
const MAX_BYTES: usize = 400;

pub struct ToolPrompt<'a> {
    prompter: &'a Prompter,
    dialogue: Dialogue<'a>,
    listing: Listing,
}

enum Listing {
    Declared(Value),
    Taught(Vec<Exchange>),
}

impl<'a> ToolPrompt<'a> {
    pub fn new(
        prompter: &'a Prompter,
        syntax: Syntax,
        dialogue: Dialogue<'a>,
        tools: &[ToolSpec],
    ) -> Self {
        let listing = if syntax == Syntax::Generic {
            let example = |(message, reply): (&str, &str)| Exchange {
                message: message.into(),
                reply: reply.into(),
            };
            let offered = tools.iter().map(|tool| introduce(prompter, tool));
            Listing::Taught(
                EXAMPLES
                    .map(example)
                    .into_iter()
                    .chain(offered)
                    .chain([example(LAST_EXAMPLE)])
                    .collect(),
            )
        } else {
            Listing::Declared(declare(prompter, tools))
        };
        Self { prompter, dialogue, listing }
    }

    /// The prompt for a cleaned `message`.
    pub fn prompt(&self, message: &str) -> Result<Vec<LlamaToken>, EngineError> {
        let fitted = self.prompter.fit(self.dialogue, message)?;
        self.render(fitted.dialogue, &fitted.message)
    }

    /// What the prompts for these tools all start with, whatever has been said.
    pub fn opening(&self) -> Result<Vec<LlamaToken>, EngineError> {
        let dialogue = Dialogue { history: &[], ..self.dialogue };
        common_start("", |message| self.render(dialogue, message))
    }

    /// What the prompts for all messages that start with the cleaned `words` start with.
    pub fn reading(&self, words: &str) -> Result<Vec<LlamaToken>, EngineError> {
        common_start(words, |message| self.prompt(message))
    }

    /// What the prompts for any tools all start with.
    pub fn lesson(
        prompter: &'a Prompter,
        syntax: Syntax,
        dialogue: Dialogue<'a>,
    ) -> Result<Vec<LlamaToken>, EngineError> {
        let dialogue = Dialogue { history: &[], ..dialogue };
        common_start("", |name| {
            let tool =
                ToolSpec { name: name.into(), description: name.into(), parameters: json!({}) };
            Self::new(prompter, syntax, dialogue, &[tool]).render(dialogue, "A")
        })
    }

    fn render(&self, dialogue: Dialogue, message: &str) -> Result<Vec<LlamaToken>, EngineError> {
        match &self.listing {
            Listing::Declared(tools) => {
                self.prompter.tokens(dialogue, message, PromptMode::Tools(tools))
            }
            Listing::Taught(history) => self.prompter.tokens(
                Dialogue { system_prompt: LESSON, history, spare: 0 },
                message,
                PromptMode::Plain,
            ),
        }
    }
}

fn introduce(prompter: &Prompter, tool: &ToolSpec) -> Exchange {
    let description =
        if tool.description.trim().is_empty() { &tool.name } else { &tool.description };
    let description =
        shorten(&description.split_whitespace().collect::<Vec<_>>().join(" "), MAX_BYTES);
    let arguments = shorten(&outline(&schema::arguments(&tool.parameters)), MAX_BYTES);
    Exchange {
        message: prompter.clean(&description),
        reply: prompter.clean(&format!("{}({arguments})", tool.name)),
    }
}

/// A rule in the manner of a TypeScript type, which takes a third of the tokens of its schema.
fn outline(rule: &Rule) -> String {
    let all = |rules: &[Rule]| rules.iter().map(outline).collect::<Vec<_>>();
    match rule {
        Rule::Literal(text) => text.clone(),
        Rule::Sequence(parts) => all(parts).concat(),
        Rule::Choice(choices) => all(choices).join("|"),
        Rule::List { item, .. } => outline(item),
        Rule::Members { required, optional, separator } => {
            [all(required), all(optional)].concat().join(separator)
        }
        Rule::Quoted(_) | Rule::Line(_) => "string".into(),
        Rule::Number(_) => "number".into(),
        Rule::Any => "any".into(),
    }
}

/// `tools` as a template expects them. A server may have written their text, so it is cleaned.
pub fn declare(prompter: &Prompter, tools: &[ToolSpec]) -> Value {
    let declaration = |ToolSpec { name, description, parameters }: &ToolSpec| {
        let function = json!({"name": name, "description": description, "parameters": parameters});
        json!({"type": "function", "function": function})
    };
    convert(prompter, &tools.iter().map(declaration).collect())
}

fn convert(prompter: &Prompter, json: &Json) -> Value {
    match json {
        Json::String(text) => prompter.clean(text).into(),
        Json::Array(items) => {
            items.iter().map(|item| convert(prompter, item)).collect::<Vec<_>>().into()
        }
        Json::Object(fields) => {
            let mut fields: Vec<_> = fields
                .iter()
                .map(|(key, value)| (prompter.clean(key), convert(prompter, value)))
                .collect();
            fields
                .sort_by_key(|(key, _)| ["type", "name", "description"].map(|first| key != first));
            Value::from_object(Fields(fields))
        }
        scalar => minijinja::value::Serde(scalar).into(),
    }
}

/// An object whose keys stay in the order that models are trained on, where a map would sort them.
#[derive(Debug)]
struct Fields(Vec<(String, Value)>);

impl Object for Fields {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let (_, value) = self.0.iter().find(|(name, _)| Some(name.as_str()) == key.as_str())?;
        Some(value.clone())
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.0.iter().map(|(name, _)| name.as_str().into()).collect())
    }
}
