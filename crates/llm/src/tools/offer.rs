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
use crate::cache::shared_length;
use crate::prompt::{Prompter, shorten};
use crate::template::{Dialogue, Exchange, Mode};

/// The generic prompt is the same up to the tools on offer, so it is read only once.
const LESSON: &str = "Call the function that does what is asked. If none does, call none().";
/// Functions, a request and its call.
const EXAMPLES: [[&str; 3]; 4] = [
    [
        r#"Send a text message: send_text({"to": string, "text": string})"#,
        "Tell Maria that I am late.",
        r#"send_text({"to": "Maria", "text": "I am late"})"#,
    ],
    [r#"Book a taxi: book_taxi({"destination": string})"#, "Who invented the car?", NO_CALL],
    [
        r#"Start or stop the fan: set_fan({"mode": "start"|"stop", "speed": number})"#,
        "Run the fan at speed three.",
        r#"set_fan({"mode": "start", "speed": 3})"#,
    ],
    [r#"Open the blinds: open_blinds({"window": string})"#, "Wash the dishes.", NO_CALL],
];
/// Of a description, and of a list of arguments, in the generic prompt.
const MAX_BYTES: usize = 400;

pub struct Offer<'a> {
    prompter: &'a Prompter,
    dialogue: Dialogue<'a>,
    listing: Listing,
}

enum Listing {
    Declared(Value),
    Taught { examples: Vec<Exchange>, functions: String },
}

impl<'a> Offer<'a> {
    pub fn new(
        prompter: &'a Prompter,
        syntax: Syntax,
        dialogue: Dialogue<'a>,
        tools: &[ToolSpec],
    ) -> Self {
        let listing = if syntax == Syntax::Generic {
            let example = |[functions, request, call]: [&str; 3]| Exchange {
                message: question(functions, request),
                reply: call.into(),
            };
            let functions: Vec<_> =
                tools.iter().map(|tool| prompter.clean(&signature(tool))).collect();
            Listing::Taught {
                examples: EXAMPLES.map(example).into(),
                functions: functions.join("\n"),
            }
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
        let mut tokens = self.render(dialogue, "A")?;
        tokens.truncate(shared_length(&tokens, &self.render(dialogue, "z")?));
        Ok(tokens)
    }

    fn render(&self, dialogue: Dialogue, message: &str) -> Result<Vec<LlamaToken>, EngineError> {
        match &self.listing {
            Listing::Declared(tools) => self.prompter.tokens(dialogue, message, Mode::Tools(tools)),
            Listing::Taught { examples, functions } => {
                let lesson = Dialogue { system_prompt: LESSON, history: examples };
                self.prompter.tokens(lesson, &question(functions, message), Mode::Plain)
            }
        }
    }
}

fn question(functions: &str, request: &str) -> String {
    format!("{functions}\nRequest: {request}")
}

fn signature(tool: &ToolSpec) -> String {
    let description = tool.description.split_whitespace().collect::<Vec<_>>().join(" ");
    let description = shorten(description.trim_end_matches('.'), MAX_BYTES);
    let arguments = shorten(&outline(&schema::arguments(&tool.parameters)), MAX_BYTES);
    format!("{description}: {}({arguments})", tool.name)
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
