//! Turns headings and blocks of text, whatever their markup was, into passages.

use std::sync::Arc;

use riposte_text::{is_question, sentences};

use super::lines::{is_punctuated, joined, tidy};
use crate::limits::MAX_HEADING_CHARS;
use crate::passage::Passage;
use crate::words::leans_on_previous;

/// In bytes. Text that runs on for longer is cut at a space.
const MAX_SENTENCE: usize = 600;
/// In bytes: about 45 tokens of English. Sentences are not joined beyond it.
const MAX_JOINED: usize = 200;
/// In bytes. Under a heading that is a question, this much text or less is an FAQ answer.
const MAX_SECTION_ANSWER: usize = 400;
const QUESTION_LABELS: [&str; 5] = ["Q:", "Q.", "Question:", "질문:", "문:"];
const ANSWER_LABELS: [&str; 5] = ["A:", "A.", "Answer:", "답변:", "답:"];
/// Below any of Markdown's six.
pub(super) const LOWEST_LEVEL: usize = 7;

pub(super) struct Outline {
    file: Arc<str>,
    /// The open headings and their levels, outermost first.
    headings: Vec<(usize, String)>,
    /// The innermost heading was marked as a question, whether or not it ends as one.
    labelled: bool,
    /// A sentence ending in a colon, which the items after it need.
    lead: Option<String>,
    items: Vec<String>,
    /// The current section's texts.
    texts: Vec<String>,
    passages: Vec<Passage>,
}

impl Outline {
    pub fn new(file: Arc<str>) -> Self {
        let (headings, items, texts, passages) = Default::default();
        Self { file, headings, labelled: false, lead: None, items, texts, passages }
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
        self.headings.push((level, question.unwrap_or(&text).trim_end_matches(':').to_owned()));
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

    /// A list item or a table row.
    pub fn item(&mut self, text: &str) {
        self.items.extend(Some(tidy(text)).filter(|text| !text.is_empty()));
    }

    pub fn finish(mut self) -> Vec<Passage> {
        self.end_section();
        self.passages
    }

    fn sentences(&mut self, text: &str) {
        self.end_list();
        let mut texts =
            units(without_label(text, ANSWER_LABELS).filter(|_| self.labelled).unwrap_or(text));
        self.lead = texts.pop_if(|last| last.ends_with(':'));
        self.texts.extend(texts);
    }

    /// A short list stays whole, as a question about it usually wants every item.
    fn end_list(&mut self) {
        let lead = self.lead.take();
        let items = std::mem::take(&mut self.items);
        let is_short = items.iter().map(String::len).sum::<usize>() <= MAX_JOINED
            && !items.iter().any(|item| is_punctuated(item) || item.contains(':'));
        let lead = lead.map(|lead| lead + " ").unwrap_or_default();
        if is_short {
            self.texts.push(format!("{lead}{}", items.join(", ")).trim_end().to_owned());
        } else {
            let texts = items.iter().flat_map(|item| units(item));
            self.texts.extend(texts.map(|text| format!("{lead}{text}")));
        }
    }

    fn end_section(&mut self) {
        self.end_list();
        let texts = self.texts.drain(..).filter(|text| text.contains(char::is_alphanumeric));
        let texts: Vec<_> = texts.map(with_full_stop).collect();
        let section = self.headings.last().map_or("", |(_, heading)| heading);
        let length = texts.iter().map(String::len).sum();
        if (self.labelled || is_question(section)) && (1..=MAX_SECTION_ANSWER).contains(&length) {
            return self.passages.push(Passage::faq(&self.file, section, texts.join(" ")));
        }
        // A title would pull all of a document's passages toward the same questions.
        let has_title = matches!(self.headings[..], [(1, _), _, ..]);
        let topic = self.headings.iter().skip(has_title.into()).map(|(_, heading)| &heading[..]);
        let topic: Arc<str> = topic.collect::<Vec<_>>().join(", ").into();
        let title: Arc<str> =
            if has_title { self.headings[0].1[..].into() } else { Arc::default() };
        let section: Arc<str> = section.into();
        self.passages.extend(texts.into_iter().map(|text| Passage {
            file: self.file.clone(),
            title: title.clone(),
            section: section.clone(),
            topic: topic.clone(),
            text,
            is_faq: false,
        }));
    }
}

fn without_label<'a>(text: &'a str, labels: [&str; 5]) -> Option<&'a str> {
    labels.iter().find_map(|label| text.strip_prefix(label)).map(str::trim_start)
}

fn with_full_stop(text: String) -> String {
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
