//! The model's own Jinja chat template, rendered as Hugging Face's `transformers` would.

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Kwargs;
use minijinja::{Environment, Error, ErrorKind, Value, context};

use crate::text_stream::is_mid_sentence;

/// About four English words.
const FRAGMENT_BYTES: usize = 24;

pub const THINK_OPEN: &str = "<think>";
pub const THINK_END: &str = "</think>";
/// What models are trained to see after [`THINK_OPEN`] when they are not to think.
pub const THINK_CLOSE: &str = "\n\n</think>\n\n";

/// For a file that has no template, but has these two tokens.
pub const CHATML: &str = "{% for message in messages %}<|im_start|>{{ message.role }}\n\
    {{ message.content }}<|im_end|>\n{% endfor %}{{ '<|im_start|>assistant\n' }}";

/// Instructions per render. A message takes a few hundred, so only a runaway template meets this.
const FUEL: u64 = 2_000_000;
const NAME: &str = "chat";

/// One message and what was heard of its reply.
pub struct Exchange {
    pub message: String,
    pub reply: String,
}

impl Exchange {
    pub fn was_cut_off(&self) -> bool {
        self.reply.is_empty() || is_mid_sentence(&self.reply)
    }

    /// Whether too little was heard to be worth remembering. After one such reply, a small model
    /// may answer everything with those same few words.
    pub fn is_fragment(&self) -> bool {
        self.was_cut_off() && self.reply.len() < FRAGMENT_BYTES
    }

    /// Whether `message` takes this one's place. A try that was cut off would be copied, cut and all.
    pub fn is_retried_by(&self, message: &str) -> bool {
        self.was_cut_off() && self.message == message
    }
}

/// All that comes before a message.
#[derive(Clone, Copy, Default)]
pub struct Dialogue<'a> {
    pub system_prompt: &'a str,
    pub history: &'a [Exchange],
    /// How many tokens its prompts may have beyond the usual room.
    pub spare: usize,
}

impl Dialogue<'_> {
    /// Without a last exchange that `message` is another try at.
    pub fn before(self, message: &str) -> Self {
        match self.history {
            [history @ .., last] if last.is_retried_by(message) => Self { history, ..self },
            _ => self,
        }
    }
}

/// What the template is asked to allow.
#[derive(Clone, Copy)]
pub enum PromptMode<'a> {
    Plain,
    Thinking,
    /// A list in the form of OpenAI's `tools`.
    Tools(&'a Value),
}

pub struct Template {
    environment: Environment<'static>,
    /// Otherwise the system prompt leads the first message.
    has_system_role: bool,
}

impl Template {
    /// Compiles `source` and tries it on a short conversation.
    pub fn new(source: &str, [bos, eos]: [String; 2]) -> Result<Self, Error> {
        let mut environment = Environment::new();
        environment
            .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        environment.set_debug(false);
        environment.set_fuel(Some(FUEL));
        environment
            .set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.add_function("raise_exception", raise_exception);
        environment.add_function("strftime_now", strftime_now);
        environment.add_filter("tojson", tojson);
        environment.add_global("bos_token", bos);
        environment.add_global("eos_token", eos);
        environment.add_template_owned(NAME, without_generation_tags(source))?;

        // Some templates raise an error at a system message, and some leave it out in silence.
        let mut template = Self { environment, has_system_role: true };
        let history = [Exchange { message: "Hello.".into(), reply: "Hello.".into() }];
        let probe = Dialogue { system_prompt: "SYSTEM-PROBE", history: &history, spare: 0 };
        template.has_system_role = template
            .render(probe, "Hello.", PromptMode::Plain)
            .is_ok_and(|text| text.contains("SYSTEM-PROBE"));
        if !template.render(probe, "USER-PROBE", PromptMode::Plain)?.contains("USER-PROBE") {
            return Err(Error::new(
                ErrorKind::InvalidOperation,
                "it leaves out the user's message",
            ));
        }
        Ok(template)
    }

    /// The prompt up to the first word of the answer to `message`.
    pub fn render(
        &self,
        dialogue: Dialogue,
        message: &str,
        mode: PromptMode,
    ) -> Result<String, Error> {
        let Dialogue { system_prompt, history, .. } = dialogue;
        let mut turns = Vec::with_capacity(2 * history.len() + 2);
        for exchange in history {
            turns.extend([
                ("user", exchange.message.clone()),
                ("assistant", exchange.reply.clone()),
            ]);
        }
        turns.push(("user", message.into()));
        match (system_prompt, self.has_system_role) {
            ("", _) => {}
            (system, true) => turns.insert(0, ("system", system.into())),
            (system, false) => turns[0].1.insert_str(0, &format!("{system}\n\n")),
        }
        let messages: Vec<_> =
            turns.into_iter().map(|(role, content)| context! { role, content }).collect();
        let thinking = matches!(mode, PromptMode::Thinking);
        // Templates test for none, which an undefined value is not.
        let tools =
            if let PromptMode::Tools(tools) = mode { tools.clone() } else { Value::from(()) };
        let mut prompt = self.environment.get_template(NAME)?.render(context! {
            messages,
            tools,
            add_generation_prompt => true,
            // Families name this switch differently.
            enable_thinking => thinking,
            thinking,
        })?;
        if !thinking && prompt.trim_end().ends_with(THINK_OPEN) {
            prompt.truncate(prompt.trim_end().len());
            prompt.push_str(THINK_CLOSE);
        }
        Ok(prompt)
    }
}

/// The local time, which some templates put in the system prompt.
fn strftime_now(format: &str) -> Result<String, Error> {
    jiff::fmt::strtime::format(format, &jiff::ZonedDateTime::now())
        .map_err(|error| Error::new(ErrorKind::InvalidOperation, error.to_string()))
}

fn raise_exception(message: String) -> Result<Value, Error> {
    Err(Error::new(ErrorKind::InvalidOperation, message))
}

/// MiniJinja's filter, which would refuse Python's layout options and escape for HTML.
fn tojson(value: &Value, indent: Option<Value>, options: Kwargs) -> Result<Value, Error> {
    for ignored in ["ensure_ascii", "separators", "sort_keys"] {
        options.get::<Option<Value>>(ignored)?;
    }
    let json = minijinja::filters::tojson(value, indent, options)?.to_string();
    let unescape = |part: &str| {
        [(r"\u0026", "&"), (r"\u0027", "'"), (r"\u003c", "<"), (r"\u003e", ">")]
            .iter()
            .fold(part.to_owned(), |part, (escape, plain)| part.replace(escape, plain))
    };
    // An escaped backslash starts no escape.
    Ok(Value::from_safe_string(json.split(r"\\").map(unescape).collect::<Vec<_>>().join(r"\\")))
}

/// `{% generation %}` only marks text for training, and is not Jinja.
fn without_generation_tags(source: &str) -> String {
    ["{% ", "{%- "].iter().fold(source.into(), |source: String, open| {
        source
            .replace(&format!("{open}generation "), &format!("{open}if true "))
            .replace(&format!("{open}endgeneration "), &format!("{open}endif "))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: &str = "{% for m in messages %}[{{ m.role }}:{{ m['content'] }}]{% endfor %}";

    fn render(source: &str, message: &str) -> Result<String, Error> {
        let history = [Exchange { message: "Hi".into(), reply: "Yes?".into() }];
        let dialogue = Dialogue { system_prompt: "Be brief.", history: &history, spare: 0 };
        Template::new(source, ["<s>".into(), "</s>".into()])?.render(
            dialogue,
            message,
            PromptMode::Plain,
        )
    }

    #[test]
    fn words_are_never_template_source() {
        let prompt = render(PLAIN, "{{ 6 * 7 }} {% if <&>").unwrap();
        assert_eq!(
            prompt,
            "[system:Be brief.][user:Hi][assistant:Yes?][user:{{ 6 * 7 }} {% if <&>]"
        );
    }

    #[test]
    fn without_a_system_role_the_prompt_leads_the_first_message() {
        let refuses = format!(
            "{{% if messages[0].role == 'system' %}}{{{{ raise_exception('no') }}}}{{% endif %}}{PLAIN}"
        );
        let ignores = PLAIN.replace("in messages", "in messages if m.role != 'system'");
        for source in [refuses, ignores] {
            assert_eq!(
                render(&source, "Go").unwrap(),
                "[user:Be brief.\n\nHi][assistant:Yes?][user:Go]"
            );
        }
    }

    #[test]
    fn a_think_block_left_open_is_closed() {
        let prompt = render(&format!("{PLAIN}{{{{ '<think>\\n' }}}}"), "Go").unwrap();
        assert!(prompt.ends_with("[user:Go]<think>\n\n</think>\n\n"), "{prompt}");
    }

    #[test]
    fn the_dialect_of_transformers_is_understood() {
        let source = "{{ bos_token }}\n  {% generation %}\n{{ messages[::-1][0].content.strip().split(' ') \
            | tojson(ensure_ascii=False) }}{%- endgeneration -%} {{ strftime_now('%Y') | int > 2023 and eos_token }}";
        assert_eq!(render(source, " a b ").unwrap(), "<s>\n[\"a\", \"b\"]</s>");
    }

    #[test]
    fn with_no_tools_a_template_finds_none() {
        let source = "{% if tools is not none %}TOOLS{% endif %}{{ messages[-1].content }}";
        assert_eq!(render(source, "Go").unwrap(), "Go");
    }

    #[test]
    fn json_is_not_escaped_for_html() {
        let json = render("{{ messages[-1].content | tojson }}", r"it's <a> & \u003c").unwrap();
        assert_eq!(json, r#""it's <a> & \\u003c""#);
    }

    #[test]
    fn broken_and_runaway_templates_are_errors() {
        let kind = |source| render(source, "Go").unwrap_err().kind();
        assert_eq!(kind("{% for"), ErrorKind::SyntaxError);
        assert_eq!(kind("no messages"), ErrorKind::InvalidOperation);
        assert_eq!(
            kind(
                "{% for a in range(9999) %}{% for b in range(9999) %}{{ '' }}{% endfor %}{% endfor %}"
            ),
            ErrorKind::OutOfFuel
        );
    }
}
