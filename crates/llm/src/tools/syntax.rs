//! The ways in which models write a call.

use riposte_core::{ToolCall, ToolSpec};
use serde_json::{Map, Value, json};

use super::grammar::{ANY_COUNT, Fit, Rule};
use super::prompt::declare;
use super::schema::{self, Property};
use crate::prompt::Prompter;
use crate::template::{Dialogue, PromptMode};
use crate::vocabulary::CALL_OPEN;

/// What a model writes in the generic syntax when no tool fits.
pub const NO_CALL: &str = "chat()";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Syntax {
    /// After `<tool_call>`, `{"name": …, "arguments": {…}}`, as in Hermes and Qwen3.
    Json,
    /// After `<tool_call>`, `<function=…>` and a `<parameter=…>` for each argument, as in Qwen3.5.
    Xml,
    /// `name({…})`, which any other model is taught by example.
    Generic,
}

impl Syntax {
    /// The syntax that the template asks for when it is given a tool.
    pub fn of(prompter: &Prompter) -> Self {
        let parameters = json!({"type": "object", "properties": {}});
        let probe =
            ToolSpec { name: "tool_probe".into(), description: "Probes.".into(), parameters };
        let dialogue = Dialogue::default();
        let tools = declare(prompter, &[probe]);
        let text = prompter.text(dialogue, "Hello.", PromptMode::Tools(&tools)).unwrap_or_default();
        if prompter.vocabulary.call.is_none()
            || !text.contains("tool_probe")
            || !text.contains(CALL_OPEN)
        {
            Self::Generic
        } else if text.contains("<function=") && text.contains("<parameter=") {
            Self::Xml
        } else if text.contains("\"arguments\"") {
            Self::Json
        } else {
            Self::Generic
        }
    }

    /// The rule for a call to `tool`, as far as its last argument.
    pub(super) fn rule(self, tool: &ToolSpec) -> Rule {
        let ToolSpec { name, parameters, .. } = tool;
        match self {
            Self::Json => schema::arguments(parameters)
                .between(format!("\n{{\"name\": {}, \"arguments\": ", json!(name)), "}"),
            Self::Xml => {
                let member = |Property { name, value, .. }| {
                    unquoted(value).between(format!("<parameter={name}>\n"), "\n</parameter>\n")
                };
                schema::members(schema::properties(parameters), "", member)
                    .between(format!("\n<function={name}>\n"), "</function>")
            }
            Self::Generic => schema::arguments(parameters).between(format!("{name}("), ")"),
        }
    }

    /// Reads a `text` that fits the rule for `tool`.
    pub(super) fn parse(self, tool: &ToolSpec, text: &str) -> Option<ToolCall> {
        let arguments = match self {
            Self::Json => {
                serde_json::from_str::<Value>(text).ok()?["arguments"].as_object()?.clone()
            }
            Self::Xml => parameters(tool, text)?,
            Self::Generic => serde_json::from_str(
                text.strip_prefix(&tool.name)?.strip_prefix('(')?.strip_suffix(')')?,
            )
            .ok()?,
        };
        Some(ToolCall { name: tool.name.clone(), arguments })
    }
}

/// In the XML syntax a string is written bare, and any other value as JSON.
fn unquoted(rule: Rule) -> Rule {
    match rule {
        Rule::Literal(json) => Rule::Literal(serde_json::from_str(&json).unwrap_or(json)),
        Rule::Choice(choices) => Rule::Choice(choices.into_iter().map(unquoted).collect()),
        Rule::Quoted(length) => Rule::Line(length),
        Rule::Any => Rule::Line(ANY_COUNT),
        other => other,
    }
}

fn parameters(tool: &ToolSpec, text: &str) -> Option<Map<String, Value>> {
    let properties = schema::properties(&tool.parameters);
    let mut arguments = Map::new();
    let mut rest = text.strip_prefix(&format!("\n<function={}>\n", tool.name))?;
    while let Some(member) = rest.strip_prefix("<parameter=") {
        let (name, member) = member.split_once(">\n")?;
        let (bare, after) = member.split_once("\n</parameter>\n")?;
        let rule = &properties.iter().find(|property| property.name == name)?.value;
        let is_json = !bare.starts_with('"') && rule.fit(bare.as_bytes()) == Fit::Whole;
        arguments.insert(
            name.into(),
            if is_json { serde_json::from_str(bare).ok()? } else { bare.into() },
        );
        rest = after;
    }
    Some(arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_syntax_gives_the_same_call() {
        let properties = json!({
            "code": {"type": "string"},
            "mode": {"enum": ["a \"b\"", "c"]},
            "sizes": {"type": "array", "items": {"type": "integer"}},
        });
        let parameters = json!({"properties": properties, "required": ["code"]});
        let tool = ToolSpec { name: "do\"it".into(), description: String::new(), parameters };
        let json = r#"{"code": "42", "sizes": [1, 2], "mode": "a \"b\""}"#;
        let xml = "\n<function=do\"it>\n<parameter=code>\n42\n</parameter>\n<parameter=sizes>\n[1, 2]\n\
            </parameter>\n<parameter=mode>\na \"b\"\n</parameter>\n</function>";
        for (syntax, text) in [
            (Syntax::Json, format!("\n{{\"name\": \"do\\\"it\", \"arguments\": {json}}}")),
            (Syntax::Xml, xml.into()),
            (Syntax::Generic, format!("do\"it({json})")),
        ] {
            assert_eq!(syntax.rule(&tool).fit(text.as_bytes()), Fit::Whole, "{syntax:?}");
            let expected = ToolCall {
                name: tool.name.clone(),
                arguments: serde_json::from_str(json).unwrap(),
            };
            assert_eq!(syntax.parse(&tool, &text), Some(expected));
        }
    }
}
