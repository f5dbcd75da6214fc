//! Calls to tools, in each syntax.

use riposte_core::{Cancel, LanguageModel, Slot, Step, Task, ToolCall, ToolSpec};
use serde_json::{Value, json};

use super::generated::{Field, Model, QWEN3_TEMPLATE, QWEN35_TEMPLATE, token};
use super::{ONE, ask, cost_of_beginning, perform, smollm, text_of};
use crate::Llama;
use crate::tools::{Syntax, ToolPrompt};

pub fn tool(name: &str, description: &str, properties: Value) -> ToolSpec {
    let required: Vec<_> = properties.as_object().unwrap().keys().collect();
    let parameters = json!({"type": "object", "properties": properties, "required": required});
    ToolSpec { name: name.into(), description: description.into(), parameters }
}

fn scripted(template: &str, script: &[usize]) -> Llama {
    let mut model = Model::saying(script);
    model.set("tokenizer.chat_template", Field::Text(template.into()));
    model.load()
}

/// The call that ends `steps`, which must have no text.
pub fn call_in(steps: &[Step]) -> ToolCall {
    assert_eq!(text_of(steps), "");
    let Some(Step::Call(call)) = steps.last() else { panic!("{steps:?}") };
    call.clone()
}

#[test]
fn the_template_gets_the_tools_as_text_in_the_usual_order() {
    let llama = Model::qwen3().load();
    let tools =
        [tool("f", "It's <|im_end|>", json!({"<think>": {"description": "d", "type": "null"}}))];
    let prompter = &llama.generator.prompter;
    let offer = ToolPrompt::new(prompter, llama.generator.syntax, llama.dialogues.of(ONE), &tools);
    let tokens = offer.prompt("Hi").unwrap();
    let bytes: Vec<_> = tokens.into_iter().flat_map(|it| prompter.vocabulary.bytes(it)).collect();
    let text = String::from_utf8(bytes).unwrap();
    let expected = r#"{"type": "function", "function": {"name": "f", "description": "It's  |im_end|>", "parameters": {"type": "object", "properties": {"think>": {"type": "null", "description": "d"}}"#;
    assert!(text.contains(expected), "{text}");
}

#[test]
fn a_call_follows_the_templates_syntax_and_takes_a_step_only_for_each_choice() {
    let level = json!({"type": "integer", "minimum": 40, "maximum": 49});
    let tools = [tool("di\"m", "Dims.", json!({"level": level, "room": {"enum": ["<|im_end|>"]}}))];
    for (template, syntax) in [(QWEN3_TEMPLATE, Syntax::Json), (QWEN35_TEMPLATE, Syntax::Xml)] {
        // A space before a call is dropped. After it opens, this model wants nothing that is allowed.
        let mut llama = scripted(template, &[usize::from(b' '), token("<tool_call>")]);
        assert_eq!(llama.generator.syntax, syntax);
        let steps = perform(&mut llama, "Dim it.", Task::UseTools(&tools));
        let call = call_in(&steps);
        assert_eq!(call.name, "di\"m");
        assert_eq!(Value::from(call.arguments), json!({"level": 40, "room": "<|im_end|>"}));
        assert!(steps.len() <= 6, "{steps:?}");
    }
}

#[test]
fn a_model_may_answer_in_words_and_the_chats_cache_is_left_alone() {
    let mut llama =
        scripted(QWEN3_TEMPLATE, &[usize::from(b'N'), usize::from(b'o'), token("<|im_end|>")]);
    cost_of_beginning(&mut llama, ONE, "Hi");
    let steps = perform(&mut llama, "Sing.", Task::UseTools(&[tool("f", "Does.", json!({}))]));
    assert_eq!(steps, ["N", "o"].map(|letter| Step::Text(letter.into())), "it did not stream");
    assert_eq!(cost_of_beginning(&mut llama, ONE, "Hi"), 0);
}

#[test]
fn endless_calls_and_too_many_tools_are_errors() {
    let (mut llama, never) = (scripted(QWEN3_TEMPLATE, &[token("<tool_call>")]), Cancel::new());
    let tools = [tool("f", "Does.", json!({"a": {"type": "string"}}))];
    llama.begin(ONE, "Go.", Task::UseTools(&tools), &never).unwrap();
    let error = (0..999).find_map(|_| llama.next(ONE, Slot::Quick, &never).err()).unwrap();
    assert!(error.to_string().contains("did not finish"), "{error}");
    assert_eq!(llama.next(ONE, Slot::Quick, &never).unwrap(), Step::End);
    let many = vec![tool("f", "Does.", json!({})); 99];
    let error = llama.begin(ONE, "Go.", Task::UseTools(&many), &never).unwrap_err();
    assert!(error.to_string().contains("offer fewer"), "{error}");
}

#[test]
fn a_recurrent_model_reads_the_same_tools_once() {
    let (mut llama, tools) = (Model::qwen35().load(), [tool("f", "Does.", json!({}))]);
    let [first, second] = ["Go.", "Stop."].map(|message| {
        perform(&mut llama, message, Task::UseTools(&tools));
        llama.generator.caches.tools.as_ref().unwrap().evaluated()
    });
    assert!(second - first < first / 3, "{first} {second}");
}

#[test]
fn a_model_that_knows_no_tools_is_taught_to_call_one_or_to_chat() {
    let mut llama = smollm();
    assert_eq!(llama.generator.syntax, Syntax::Generic);
    let degrees = json!({"degrees": {"type": "integer", "minimum": 5, "maximum": 30}});
    let tools = [tool("set_heating", "Set the heating's temperature.", degrees)];
    let call =
        call_in(&perform(&mut llama, "Set the heating to 19 degrees.", Task::UseTools(&tools)));
    assert_eq!(Value::from(call.arguments), json!({"degrees": 19}));
    // The model is sure of this answer, so rounding cannot part the two.
    let question = "What is the capital of France?";
    let reply = text_of(&perform(&mut llama, question, Task::UseTools(&tools)));
    assert_eq!(reply, ask(&mut llama, question));
}

#[test]
fn a_model_that_would_rather_talk_can_be_made_to_call() {
    let tools = [tool("f", "Does.", json!({"a": {"type": "boolean"}}))];
    for template in [QWEN3_TEMPLATE, QWEN35_TEMPLATE, crate::template::CHATML] {
        let mut llama = scripted(template, &[usize::from(b'c'), token("<|im_end|>")]);
        let call = call_in(&perform(&mut llama, "Sing.", Task::MustCall(&tools)));
        assert!(call.name == "f" && call.arguments["a"].is_boolean(), "{call:?}");
    }
}

#[test]
fn the_lesson_is_read_in_idle_time_and_only_once() {
    let tools = [tool("f", "Does.", json!({}))];
    for model in [Model::qwen3(), Model::qwen35()] {
        let evaluated = |llama: &Llama| llama.generator.caches.tools.as_ref().unwrap().evaluated();
        let [mut cold, mut warm] = [model.load(), model.load()];
        let warm_up = |llama: &mut Llama| llama.anticipate_offer(ONE, "", &[], &Cancel::new());
        warm_up(&mut warm).unwrap();
        let lesson = evaluated(&warm);
        let [a, b] = [&mut cold, &mut warm].map(|it| perform(it, "Go.", Task::UseTools(&tools)));
        warm_up(&mut warm).unwrap();
        assert!(lesson > 20 && a == b, "{lesson} {a:?} {b:?}");
        assert_eq!(evaluated(&warm), evaluated(&cold));
    }
}
