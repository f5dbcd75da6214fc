//! Checks `Remote` against a real llama-server with SmolLM2-135M. `scripts/test-remote` runs it.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::{Duration, Instant};

use riposte_core::{
    Budget, Cancel, ConversationId, EngineError, LanguageModel, Slot, Step, Task, ToolSpec,
};
use riposte_remote::{Options, Remote};
use serde_json::json;

const ME: ConversationId = ConversationId(1);
const KEY: &str = "sk-test";
const LOCAL: &str = "The local model answered.";
const CUT: &str = " [cut]";
const FRANCE: &str = "What is the capital of France?";
const PATIENCE: Duration = Duration::from_secs(300);

/// SmolLM2 knows neither tools nor thinking. From this template the server learns to parse both,
/// and the model is started on a thought that it never closes.
const TEMPLATE: &str = r#"
{%- for tool in tools or [] %}{{ tool | tojson }}
{% endfor %}
{%- for message in messages %}<|im_start|>{{ message.role }}
{% if message.reasoning_content %}<think>{{ message.reasoning_content }}</think>{% endif %}
{{- message.content or '' }}
{%- for call in message.tool_calls or [] -%}
<tool_call>{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}</tool_call>
{%- endfor %}<|im_end|>
{% endfor %}
{%- if add_generation_prompt %}<|im_start|>assistant
{% if enable_thinking %}<think>Let me recall. The capital of{% endif %}{% endif %}"#;

fn main() {
    let program = std::env::args().nth(1).expect("usage: llama_server PATH-OF-LLAMA-SERVER");
    tracing_subscriber::fmt().init();
    let folder = tempfile::tempdir().unwrap();
    let key = folder.path().join("key");
    std::fs::write(&key, KEY).unwrap();

    let server = Server::start(&program, &[]);
    let mut remote = server.remote(Some(&key), 48);
    answers_each_task(&mut remote);
    survives_a_full_context(&mut remote);
    answers_after_a_cancelled_reply(&server, &key);
    let story = ask(&mut server.remote(Some(&key), 4), "Tell me a long story.", Task::Chat);
    check("a reply that reaches its length", &story, CUT);
    check("no key", &ask(&mut server.remote(None, 48), FRANCE, Task::Chat), LOCAL);
    drop(server);
    check("a dead server", &ask(&mut remote, FRANCE, Task::Chat), LOCAL);

    let template = folder.path().join("template.jinja");
    std::fs::write(&template, TEMPLATE).unwrap();
    let server = Server::start(&program, &["--chat-template-file", template.to_str().unwrap()]);
    thinks_and_calls_a_tool(&mut server.remote(Some(&key), 48));
}

fn thinks_and_calls_a_tool(remote: &mut Remote) {
    let answer = ask(remote, FRANCE, Task::Think(Budget { tokens: 8, time: PATIENCE }));
    check("after reasoning", &answer, "The capital of France is Paris");
    let call = r#"<tool_call>{"name": "lamp", "arguments": {"on": true}}</tool_call>"#;
    remote.instruct(ME, &format!("Reply with exactly this: {call}"));
    remote.commit(ME, "Lamp on.", call);
    check("a tool", &ask(remote, "Lamp on.", Task::UseTools(&[lamp()])), r#"lamp {"on":true}"#);
}

fn answers_each_task(remote: &mut Remote) {
    check("chat", &ask(remote, FRANCE, Task::Chat), "Paris");
    let passages = ["The museum opens at 10 in the morning.".to_owned()];
    let answer = ask(remote, "When does the museum open?", Task::AnswerFrom(&passages));
    check("documents", &answer, "10");
    for tokens in [200, 3] {
        let think = Task::Think(Budget { tokens, time: PATIENCE });
        check("a deep question", &ask(remote, FRANCE, think), "Paris");
    }
    check("no tool fits", &ask(remote, FRANCE, Task::UseTools(&[lamp()])), "Paris");
    remote.commit(ME, "My name is Priya.", "Hello, Priya.");
    check("history", &ask(remote, "What is my name?", Task::Chat), "Priya");
}

fn survives_a_full_context(remote: &mut Remote) {
    remote.commit(ME, &"1 2 3 ".repeat(600), "Yes.");
    check("a full context", &ask(remote, FRANCE, Task::Chat), "Paris");
    remote.forget(ME);
}

fn answers_after_a_cancelled_reply(server: &Server, key: &Path) {
    let mut remote = server.remote(Some(key), 900);
    let cancel = Cancel::new();
    remote.instruct(ME, "");
    remote.begin(ME, "Write a very long story about a dragon.", Task::Chat, &cancel).unwrap();
    wait_until(|| remote.next(ME, Slot::Quick, &cancel).unwrap() != Step::Waiting);
    cancel.cancel();
    remote.forget(ME);
    check("after cancelling", &ask(&mut remote, FRANCE, Task::Chat), "Paris");
}

fn lamp() -> ToolSpec {
    let properties = json!({ "on": { "type": "boolean" } });
    let parameters = json!({ "type": "object", "properties": properties, "required": ["on"] });
    ToolSpec { name: "lamp".into(), description: "Switches the lamp".into(), parameters }
}

fn check(name: &str, answer: &str, expected: &str) {
    println!("{name}: {answer:?}");
    assert!(answer.contains(expected), "expected {expected:?}");
}

/// The answer, or the call as its name and arguments.
fn ask(remote: &mut Remote, message: &str, task: Task<'_>) -> String {
    let cancel = Cancel::new();
    remote.begin(ME, message, task, &cancel).unwrap();
    let mut answer = String::new();
    wait_until(|| {
        match remote.next(ME, task.slot(), &cancel).unwrap() {
            Step::Text(text) => answer += &text,
            Step::Call(call) => answer += &format!("{} {}", call.name, json!(call.arguments)),
            Step::Cut => answer += CUT,
            Step::Waiting => {}
            Step::End => return true,
        }
        false
    });
    answer
}

fn wait_until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < PATIENCE, "llama-server did not answer");
        sleep(Duration::from_millis(5));
    }
}

struct Server {
    child: Child,
    address: String,
}

impl Server {
    fn start(program: &str, arguments: &[&str]) -> Self {
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let child = Command::new(program)
            .arg("--model")
            .arg(riposte_testkit::model_file("smollm2-135m", "model.gguf"))
            .args(["--host", "127.0.0.1", "--port", &address.port().to_string()])
            .args(["--threads", "1", "--parallel", "1", "--ctx-size", "1024", "--jinja"])
            .args(["--api-key", KEY, "--log-verbosity", "1"])
            .args(arguments)
            .env("OMP_NUM_THREADS", "1")
            .spawn()
            .expect("llama-server starts");
        let mut server = Self { child, address: address.to_string() };
        wait_until(|| {
            assert_eq!(server.child.try_wait().unwrap(), None, "llama-server has exited");
            server.is_ready().unwrap_or(false)
        });
        server
    }

    fn is_ready(&self) -> std::io::Result<bool> {
        let mut socket = TcpStream::connect(&self.address)?;
        socket.write_all(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")?;
        let mut status = [0; 12];
        socket.read_exact(&mut status)?;
        Ok(status.ends_with(b"200"))
    }

    fn remote(&self, key: Option<&Path>, max_reply_tokens: u32) -> Remote {
        let options = Options {
            url: self.address.clone(),
            model: String::new(),
            api_key_file: key.map(Path::to_owned),
            api_key_variable: None,
            slots: vec![Slot::Quick, Slot::Deep],
            timeout: PATIENCE,
            system_prompt: "You are a helpful voice assistant. Answer in one short sentence."
                .into(),
            max_reply_tokens,
            temperature: Some(0.0),
        };
        Remote::new(options, Box::new(Local(None))).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // It may have exited already.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// Answers [`LOCAL`], so that a fallback cannot pass for the server.
struct Local(Option<String>);

impl LanguageModel for Local {
    fn instruct(&mut self, _: ConversationId, _: &str) {}

    fn anticipate(&mut self, _: ConversationId, _: &str, _: &Cancel) -> Result<(), EngineError> {
        Ok(())
    }

    fn begin(
        &mut self,
        _: ConversationId,
        _: &str,
        _: Task<'_>,
        _: &Cancel,
    ) -> Result<(), EngineError> {
        self.0 = Some(LOCAL.into());
        Ok(())
    }

    fn next(&mut self, _: ConversationId, _: Slot, _: &Cancel) -> Result<Step, EngineError> {
        Ok(self.0.take().map_or(Step::End, Step::Text))
    }

    fn commit(&mut self, _: ConversationId, _: &str, _: &str) {}

    fn tidy(&mut self, _: ConversationId, _: &Cancel) -> Result<(), EngineError> {
        Ok(())
    }

    fn forget(&mut self, _: ConversationId) {}
}
