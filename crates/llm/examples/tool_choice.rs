//! Reports how often a model picks the right tool and arguments.
//!
//! `cargo run --release -p riposte-llm --example tool_choice -- MODEL.gguf [THREADS]`
//!
//! The requests in `tool_choice.tsv` are model-written and model-labelled. Each names the tool
//! nearest to it, and the arguments expected, or `-` if no tool fits.

use anyhow::{Context, Result, bail};
use riposte_core::{Cancel, ConversationId, LanguageModel, Slot, Step, Task, ToolCall, ToolSpec};
use riposte_llm::{
    DEFAULT_CONTEXT_TOKENS, DEFAULT_MAX_REPLY_TOKENS, DEFAULT_SYSTEM_PROMPT, DEFAULT_TEMPERATURE,
    Llama, Options,
};
use serde_json::{Map, Value, json};

struct Case {
    request: &'static str,
    nearest: usize,
    expected: Option<Map<String, Value>>,
}

fn tools() -> [ToolSpec; 5] {
    let tool = |name: &str, description: &str, properties: Value, required: &[&str]| ToolSpec {
        name: name.into(),
        description: description.into(),
        parameters: json!({"type": "object", "properties": properties, "required": required}),
    };
    let text = json!({"type": "string"});
    let light = json!({"room": text, "state": {"enum": ["on", "off"]}});
    let degrees = json!({"degrees": {"type": "integer", "minimum": 10, "maximum": 30}});
    let item = json!({"item": text, "quantity": {"type": "integer", "minimum": 1}});
    [
        tool("set_light", "Turn a room's light on or off.", light, &["room", "state"]),
        tool("set_thermostat", "Set the temperature of the house.", degrees, &["degrees"]),
        tool(
            "get_weather",
            "Get the weather forecast for a city.",
            json!({"city": text}),
            &["city"],
        ),
        tool("add_to_shopping_list", "Add an item to the shopping list.", item, &["item"]),
        tool(
            "play_music",
            "Play a song, an artist or a genre.",
            json!({"query": text}),
            &["query"],
        ),
    ]
}

fn case(line: &'static str, tools: &[ToolSpec]) -> Result<Case> {
    let [request, nearest, expected] = line.split('\t').collect::<Vec<_>>()[..] else {
        bail!("not three columns: {line}");
    };
    Ok(Case {
        request,
        nearest: tools.iter().position(|tool| tool.name == nearest).context("no such tool")?,
        expected: (expected != "-").then(|| serde_json::from_str(expected)).transpose()?,
    })
}

/// The call, or `None` as soon as the model answers in words.
fn choose(llama: &mut Llama, request: &str, tools: &[ToolSpec]) -> Result<Option<ToolCall>> {
    let (conversation, never) = (ConversationId(1), Cancel::new());
    llama.begin(conversation, request, Task::UseTools(tools), &never)?;
    loop {
        match llama.next(conversation, Slot::Quick, &never)? {
            Step::Call(call) => return Ok(Some(call)),
            Step::Text(text) if text.is_empty() => {}
            _ => return Ok(None),
        }
    }
}

/// Case is ignored, and so is a quantity of one.
fn same_arguments(given: &Map<String, Value>, expected: &Map<String, Value>) -> bool {
    let plain = |arguments: &Map<String, Value>| {
        let mut arguments = arguments.clone();
        arguments.retain(|name, value| name != "quantity" || *value != 1);
        Value::from(arguments).to_string().to_lowercase()
    };
    plain(given) == plain(expected)
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let mut llama = Llama::load(&Options {
        model: arguments.next().context("give the path of a GGUF file")?.into(),
        threads: arguments.next().map_or(Ok(1), |threads| threads.parse())?,
        gpu: true,
        context_tokens: DEFAULT_CONTEXT_TOKENS,
        max_reply_tokens: DEFAULT_MAX_REPLY_TOKENS,
        temperature: DEFAULT_TEMPERATURE,
        system_prompt: DEFAULT_SYSTEM_PROMPT.into(),
    })?;
    let tools = tools();
    let lines = include_str!("tool_choice.tsv").lines().skip(1);
    let cases = lines.map(|line| case(line, &tools)).collect::<Result<Vec<_>>>()?;
    let fitting = cases.iter().filter(|case| case.expected.is_some()).count();

    for (offered, only_nearest) in [("all five", false), ("the nearest", true)] {
        let (mut right_tool, mut right_arguments, mut left_alone) = (0, 0, 0);
        for &Case { request, nearest, ref expected } in &cases {
            let offer = if only_nearest { &tools[nearest..=nearest] } else { &tools };
            match (choose(&mut llama, request, offer), expected) {
                (Ok(None), None) => left_alone += 1,
                (Ok(Some(call)), Some(expected)) if call.name == tools[nearest].name => {
                    right_tool += 1;
                    if same_arguments(&call.arguments, expected) {
                        right_arguments += 1;
                    } else {
                        eprintln!("  {request} {}", Value::from(call.arguments));
                    }
                }
                (outcome, _) => eprintln!("  {request} {outcome:?}"),
            }
        }
        println!(
            "{offered} offered: right tool {right_tool} of {fitting}, with right arguments \
             {right_arguments}; no call {left_alone} of the {} that no tool fits",
            cases.len() - fitting
        );
    }
    Ok(())
}
