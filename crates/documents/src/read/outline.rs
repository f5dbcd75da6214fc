//! Turns headings and blocks of text, whatever their markup was, into passages.

use std::collections::HashSet;
use std::sync::Arc;

use riposte_text::{is_question, sentences};

use super::lines::{is_name, is_punctuated, joined, tidy};
use super::table::with_days_in_full;
use crate::error::FileError;
use crate::limits::{MAX_HEADING_CHARS, MAX_PASSAGES};
use crate::passage::{ParsedFile, Passage};
use crate::words::leans_on_previous;

/// In bytes. Text that runs on for longer is cut at a space.
const MAX_SENTENCE: usize = 600;
/// In bytes: about 45 tokens of English. Sentences are not joined beyond it.
const MAX_JOINED: usize = 200;
/// In bytes. Under a heading that is a question, this much text or less is an FAQ answer.
const MAX_SECTION_ANSWER: usize = 400;
/// With nothing that leads in to it, a list with a longer item is of statements, and not of things.
const MAX_NAME_WORDS: usize = 5;
const QUESTION_LABELS: [&str; 5] = ["Q:", "Q.", "Question:", "질문:", "문:"];
const ANSWER_LABELS: [&str; 5] = ["A:", "A.", "Answer:", "답변:", "답:"];
/// Below any of Markdown's six.
pub(super) const LOWEST_LEVEL: usize = 7;

#[derive(Default)]
pub(super) struct Outline {
    file: Arc<str>,
    /// The open headings and their levels, outermost first.
    headings: Vec<(usize, String)>,
    /// The innermost heading was marked as a question, whether or not it ends as one.
    labelled: bool,
    /// A sentence ending in a colon, which the items after it need.
    lead: Option<String>,
    items: Vec<String>,
    /// The current section's texts, each with what it is about besides its headings.
    texts: Vec<(String, String)>,
    /// Every heading so far, in lower case.
    seen: HashSet<String>,
    parsed: ParsedFile,
}

impl Outline {
    pub fn new(file: Arc<str>) -> Self {
        Self { file, ..Self::default() }
    }

    pub fn heading(&mut self, level: usize, text: &str) {
        let text = tidy(text);
        if text.chars().count() > MAX_HEADING_CHARS {
            return self.sentences(&text);
        }
        self.end_section();
        let question = without_label(&text, QUESTION_LABELS);
        self.labelled = question.is_some();
        self.headings.retain(|(open, _)| *open < level);
        let text = question.unwrap_or(&text).trim_end_matches(':');
        self.seen.insert(text.to_lowercase());
        self.headings.push((level, text.to_owned()));
    }

    /// Ends the section of the heading at `level`, if there is one.
    pub fn close(&mut self, level: usize) {
        if self.headings.last().is_some_and(|(open, _)| *open >= level) {
            self.end_section();
            self.labelled = false;
            self.headings.retain(|(open, _)| *open < level);
        }
    }

    /// Lines with no blank one between them.
    pub fn paragraph(&mut self, lines: &[&str]) {
        let is_asked = |line: &str| without_label(line.trim(), QUESTION_LABELS).is_some();
        for lines in lines.chunk_by(|line, next| !is_asked(line) && !is_asked(next)) {
            match lines {
                [question] if is_asked(question) => self.heading(LOWEST_LEVEL, question),
                _ => self.sentences(&joined(lines.iter().copied())),
            }
        }
    }

    /// A list item.
    pub fn item(&mut self, text: &str) {
        self.items.extend(Some(tidy(text)).filter(|text| !text.is_empty()));
    }

    /// A table's row, as sentences. `kind` is what its rows are of, which they do not say.
    pub fn row(&mut self, kind: &str, text: &str) {
        if !self.items.is_empty() {
            self.end_list();
        }
        let kind = self.lead.as_deref().map_or(kind, |lead| lead.trim_end_matches(':')).to_owned();
        let texts = if text.len() <= MAX_SENTENCE { vec![text.to_owned()] } else { units(text) };
        self.texts.extend(texts.into_iter().map(|text| (text, kind.clone())));
    }

    /// What led in to a table does not lead in to the text after it.
    pub fn end_table(&mut self) {
        self.end_list();
    }

    pub fn faq(&mut self, question: &str, answer: String) {
        self.end_section();
        self.parsed.passages.push(Passage::faq(&self.file, question, answer));
    }

    /// Says why a part is left out. The first cause is kept.
    pub fn report(&mut self, cause: FileError) {
        self.parsed.error.get_or_insert(cause);
    }

    /// Whether the file is past being indexed, so that reading on would only take memory.
    pub fn is_full(&self) -> bool {
        self.parsed.passages.len() + self.texts.len() > MAX_PASSAGES
    }

    pub fn finish(mut self) -> ParsedFile {
        self.end_section();
        if self.is_full() {
            return FileError::TooManyPassages.into();
        }
        // A table of contents, or a question that was left open, answers nothing.
        let is_heading = |text: &str| self.seen.contains(&text.to_lowercase());
        self.parsed.passages.retain(|Passage { text, is_faq, .. }| {
            let text = text.trim_end_matches('.');
            let is_open_question = is_question(text) && sentences(text).len() == 1;
            *is_faq || !(is_heading(text) || text.split(", ").all(is_heading) || is_open_question)
        });
        self.parsed
    }

    fn sentences(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        let lead = self.lead.take_if(|_| self.items.is_empty());
        self.end_list();
        let text = without_label(text, ANSWER_LABELS).filter(|_| self.labelled).unwrap_or(text);
        let mut texts = units(text);
        if let (Some(lead), Some(first)) = (lead, texts.first_mut()) {
            if lead.len() <= MAX_JOINED {
                *first = format!("{lead} {first}");
            } else {
                self.push(lead);
            }
        }
        self.lead = texts.pop_if(|last| last.ends_with(':'));
        for text in texts {
            self.push(text);
        }
    }

    fn push(&mut self, text: String) {
        if !self.is_full() && text.contains(char::is_alphanumeric) {
            self.texts.push((with_days_in_full(text), String::new()));
        }
    }

    /// A short list stays whole, as a question about it usually wants every item.
    fn end_list(&mut self) {
        let lead = self.lead.take();
        let items = std::mem::take(&mut self.items);
        // "Opening hours:" with nothing after it is a heading.
        if items.is_empty() && lead.as_ref().is_none_or(|lead| is_name(lead.trim_end_matches(':')))
        {
            return;
        }
        let is_short = items.iter().map(String::len).sum::<usize>() <= MAX_JOINED
            && !items.iter().any(|item| is_punctuated(item) || item.contains(':'))
            && (lead.is_some() || items.iter().all(|it| it.split(' ').count() <= MAX_NAME_WORDS));
        let lead = lead.map(|lead| lead + " ").unwrap_or_default();
        if is_short {
            self.push(format!("{lead}{}", items.join(", ")).trim_end().to_owned());
        } else {
            // An item is about one thing, whatever its sentences start with.
            let parts =
                |item: String| if item.len() <= MAX_JOINED { vec![item] } else { units(&item) };
            for text in items.into_iter().flat_map(parts) {
                self.push(format!("{lead}{text}"));
            }
        }
    }

    fn end_section(&mut self) {
        self.end_list();
        let (texts, kinds): (Vec<_>, Vec<_>) =
            self.texts.drain(..).map(|(text, kind)| (with_full_stop(text), kind)).unzip();
        let section = self.headings.last().map_or("", |(_, heading)| heading);
        let length = texts.iter().map(String::len).sum();
        if (self.labelled || is_question(section)) && (1..=MAX_SECTION_ANSWER).contains(&length) {
            return self.parsed.passages.push(Passage::faq(&self.file, section, texts.join(" ")));
        }
        // A title would pull all of a document's passages toward the same questions.
        let has_title = matches!(self.headings[..], [(1, _), _, ..]);
        let topic = self.headings.iter().skip(has_title.into()).map(|(_, heading)| &heading[..]);
        let topic: Arc<str> = topic.collect::<Vec<_>>().join(", ").into();
        let title: Arc<str> =
            if has_title { self.headings[0].1[..].into() } else { Arc::default() };
        let section: Arc<str> = section.into();
        self.parsed.passages.extend(texts.into_iter().zip(kinds).map(|(text, kind)| Passage {
            file: self.file.clone(),
            title: title.clone(),
            section: section.clone(),
            topic: match &*topic {
                said if said.to_lowercase().contains(&kind.to_lowercase()) => topic.clone(),
                "" => kind.into(),
                said => format!("{said}, {kind}").into(),
            },
            text,
            is_faq: false,
        }));
    }
}

/// Whether `text` is the "Q:" or "A:" that opens a question or an answer.
pub(super) fn is_label(text: &str) -> bool {
    QUESTION_LABELS.contains(&text) || ANSWER_LABELS.contains(&text)
}

fn without_label<'a>(text: &'a str, labels: [&str; 5]) -> Option<&'a str> {
    labels.iter().find_map(|label| text.strip_prefix(label)).map(str::trim_start)
}

pub(super) fn with_full_stop(text: String) -> String {
    let text = text.trim_end_matches([':', ';', ',']);
    if is_punctuated(text) { text.to_owned() } else { format!("{text}.") }
}

/// The sentences of a tidy text, each joined to the one before if it needs that one.
fn units(mut text: &str) -> Vec<String> {
    let mut units: Vec<String> = Vec::new();
    // The detector's time grows with the square of a sentence's length, so it gets a window.
    while !text.is_empty() {
        let mut window = &text[..text.floor_char_boundary(MAX_SENTENCE)];
        let is_cut = window.len() < text.len();
        if is_cut {
            window = window.rsplit_once(' ').map_or(window, |(whole_words, _)| whole_words);
        }
        let mut found = sentences(window);
        let unfinished = if is_cut && found.len() > 1 { found.pop() } else { None };
        text = text[window.len() - unfinished.map_or(0, |last| last.len())..].trim_start();
        for sentence in found {
            match units.last_mut() {
                Some(last)
                    if (leans_on_previous(&sentence) || is_question(last))
                        && last.len() + sentence.len() <= MAX_JOINED =>
                {
                    last.extend([" ", &sentence]);
                }
                _ => units.push(sentence),
            }
        }
    }
    units
}
