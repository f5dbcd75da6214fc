//! Removes what is not addressed to the listener: reasoning, code blocks, tags and control tokens.

use super::Filter;
use crate::lexicon::{Words, is_invisible, starts_with_ignoring_case};
use crate::printable::Escapes;

/// In bytes. Anything longer that began like a tag is text after all.
const LONGEST_TAG: usize = 256;

/// Openers and closers of blocks that are dropped whole. An unclosed block runs to the end.
const BLOCKS: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("[think]", "[/think]"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|start_thinking|>", "<|end_thinking|>"),
    ("<|channel>", "<channel|>"),
    ("<tool_call>", "</tool_call>"),
    ("<script", "</script>"),
    ("<style", "</style>"),
    ("<!--", "-->"),
    ("```", "```"),
    ("~~~", "~~~"),
];

/// `<|` and `<｜` open the control tokens of most model families, whatever follows.
const CONTROL_TOKENS: Words = Words(
    "<| <｜ </s> <eos> <bos> <end_of_turn> <start_of_turn> <turn|> <end_of_utterance> <<sys>> \
     <</sys>> [inst] [/inst] [system_prompt] [/system_prompt] [tool_calls] [tool_results] [eos]",
);

/// At the start of a line, these mean that the model has begun to write the user's part.
const USER_LABELS: &[&str] = &["user:", "human:", "### user:", "### human:", "### instruction:"];

const DROPPED_AT_LINE_START: &[&str] = &["assistant:", "### response:", "- [x]", "* [x]"];

const REPLACED: &[(&str, &str)] = &[
    ("[/think]", ""),
    ("&amp;", "&"),
    ("&nbsp;", " "),
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&quot;", "\""),
    ("&apos;", "'"),
    ("&#39;", "'"),
];

const LINE_TAGS: Words = Words("br p div li ul ol tr table hr h1 h2 h3 h4 h5 h6 blockquote pre");
const CELL_TAGS: Words = Words("td th");

#[derive(Debug, Clone, Copy)]
enum Action {
    Replace(&'static str),
    HideUntil(&'static str),
    EndTurn,
}

enum Match {
    No,
    Partial,
    /// The first so many bytes are a marker.
    Whole(usize, Action),
}

#[derive(Debug, Default)]
pub(super) struct Hidden {
    /// Text that may yet turn out to be a marker.
    held: String,
    /// The closer of the block being dropped.
    closer: Option<&'static str>,
    escapes: Escapes,
    mid_line: bool,
    after_letter: bool,
    over: bool,
}

impl Hidden {
    pub fn is_over(&self) -> bool {
        self.over
    }

    fn drain(&mut self, ended: bool, out: &mut String) {
        while let Some(first) = self.held.chars().next() {
            let used = match self.find_marker(ended) {
                Match::Partial => return,
                Match::No => {
                    if self.closer.is_none() {
                        self.emit(first, out);
                    }
                    first.len_utf8()
                }
                Match::Whole(length, Action::Replace(text)) => {
                    self.closer = None;
                    for c in text.chars() {
                        self.emit(c, out);
                    }
                    length
                }
                Match::Whole(length, Action::HideUntil(closer)) => {
                    self.closer = Some(closer);
                    self.emit('\n', out);
                    length
                }
                Match::Whole(_, Action::EndTurn) => {
                    self.over = true;
                    self.held.len()
                }
            };
            self.held.drain(..used);
        }
    }

    fn emit(&mut self, c: char, out: &mut String) {
        self.mid_line = c != '\n' && (self.mid_line || c != ' ');
        self.after_letter = c.is_alphanumeric();
        out.push(c);
    }

    /// The first marker in order of precedence that the held text is, or could become.
    fn find_marker(&self, ended: bool) -> Match {
        for (marker, action) in self.markers() {
            if starts_with_ignoring_case(&self.held, marker) {
                return Match::Whole(marker.len(), action);
            }
            if starts_with_ignoring_case(marker, &self.held) {
                if !ended {
                    return Match::Partial;
                }
                // A reply cut off by its length limit in the middle of "<thi".
                if self.held.len() > 2 && marker.starts_with(['<', '[']) {
                    return Match::Whole(self.held.len(), Action::Replace(""));
                }
            }
        }
        match self.closer.is_none().then(|| tag(&self.held, self.after_letter)) {
            Some(Match::Partial) if ended => Match::No,
            found => found.unwrap_or(Match::No),
        }
    }

    fn markers(&self) -> Vec<(&'static str, Action)> {
        let mut markers = Vec::new();
        if self.closer.is_none() && self.mid_line && self.held.starts_with(char::is_alphanumeric) {
            return markers;
        }
        if let Some(closer) = self.closer {
            markers.push((closer, Action::Replace("")));
        } else {
            markers.extend(BLOCKS.iter().map(|&(open, close)| (open, Action::HideUntil(close))));
            markers.extend(REPLACED.iter().map(|&(from, to)| (from, Action::Replace(to))));
            if !self.mid_line {
                markers.extend(USER_LABELS.iter().map(|&label| (label, Action::EndTurn)));
                markers.extend(DROPPED_AT_LINE_START.iter().map(|&m| (m, Action::Replace(""))));
            }
        }
        markers.extend(CONTROL_TOKENS.iter().map(|token| (token, Action::EndTurn)));
        markers
    }
}

impl Filter for Hidden {
    fn push(&mut self, c: char, out: &mut String) {
        if self.over || self.escapes.swallows(c) {
            return;
        }
        match c {
            '\n' | '\r' | '\u{2028}' | '\u{2029}' => self.held.push('\n'),
            c if c.is_whitespace() => self.held.push(' '),
            c if c.is_control() || is_invisible(c) || c == char::REPLACEMENT_CHARACTER => return,
            c => self.held.push(c),
        }
        self.drain(false, out);
    }

    fn finish(&mut self, out: &mut String) {
        self.drain(true, out);
    }
}

/// Matches an HTML or XML tag. Attributes need an `=`, which keeps "a<b and c>d" as text.
fn tag(text: &str, after_letter: bool) -> Match {
    let Some(body) = text.strip_prefix('<') else { return Match::No };
    let type_parameter = after_letter && body.starts_with(char::is_uppercase);
    let body = body.strip_prefix('/').unwrap_or(body);
    if text.len() > LONGEST_TAG
        || type_parameter
        || body.starts_with(|c: char| !c.is_ascii_alphabetic())
    {
        return Match::No;
    }
    let name_end = body.find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '-');
    let (name, rest) = body.split_at(name_end.unwrap_or(body.len()));
    let (attributes, closed) = rest.split_once('>').map_or((rest, false), |(a, _)| (a, true));

    let first_attribute = attributes.split('=').next().unwrap_or_default().trim_matches([' ', '/']);
    let plausible = first_attribute.chars().all(|c| c.is_ascii_alphabetic() || c == '-')
        && !attributes.contains(['\n', '<']);
    if !plausible || (closed && !first_attribute.is_empty() && !attributes.contains('=')) {
        return Match::No;
    }
    if !closed {
        return Match::Partial;
    }
    let spoken = match name {
        name if LINE_TAGS.has(name) => "\n",
        name if CELL_TAGS.has(name) => "|",
        _ => "",
    };
    Match::Whole(text.len() - rest.len() + attributes.len() + 1, Action::Replace(spoken))
}
