//! Tables of questions and answers, as spreadsheets and people save them.

use std::cmp::Reverse;
use std::sync::Arc;

use riposte_text::is_question;

use super::lines::{joined, tidy};
use crate::error::FileError;
use crate::limits::{MAX_ANSWER_CHARS, MAX_HEADING_CHARS};
use crate::passage::{ParsedFile, Passage};

const DELIMITERS: [u8; 4] = *b"\t;|,";
const QUESTION_NAMES: &str =
    "q question questions faq 질문 문의 질의 frage pregunta pergunta domanda vraag 質問 问题 問題";
const ANSWER_NAMES: &str = "a answer answers response reply 답변 답 대답 응답 antwort réponse \
                            respuesta resposta risposta antwoord 回答 答え 答案";
/// Title rows may come before the header.
const HEADER_WITHIN: usize = 20;
const MAX_COLUMNS: usize = 64;
/// Put after the text as a row of its own, which an unclosed quotation mark swallows.
const END: &str = "\0";

struct Row {
    line: u64,
    cells: Vec<String>,
}

impl Row {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.trim())
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Columns {
    question: usize,
    answer: usize,
}

struct Table {
    delimiter: u8,
    /// Those with any text.
    rows: Vec<Row>,
    open_quote: Option<u64>,
}

pub(super) fn read(file: &Arc<str>, text: &str) -> ParsedFile {
    read_if_headed(file, text).unwrap_or_else(|| {
        let guesses = tables(text).filter_map(|table| Some((table.guess_columns()?, table)));
        // Of equals, the first: a comma is the likeliest to be mere punctuation.
        match guesses.min_by_key(|((fit, _), _)| Reverse(*fit)) {
            Some(((_, columns), table)) => {
                let first = table.rows.iter().position(|row| row.filled() > 1).unwrap_or(0);
                table.entries(file, first, columns)
            }
            None => FileError::NoColumns.into(),
        }
    })
}

/// `None` unless a row names a question column and an answer column.
pub(super) fn read_if_headed(file: &Arc<str>, text: &str) -> Option<ParsedFile> {
    tables(text).find_map(|table| {
        let mut rows = table.rows.iter().take(HEADER_WITHIN).enumerate();
        let (header, columns) = rows.find_map(|(at, row)| Some((at, named_columns(row)?)))?;
        Some(table.entries(file, header, columns))
    })
}

/// The text split by each delimiter that it might use.
fn tables(text: &str) -> impl Iterator<Item = Table> {
    let declared = match text.trim_start_matches('"').as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter, ..] => Some(*delimiter),
        _ => None,
    };
    let delimiters = declared.map_or(DELIMITERS.to_vec(), |delimiter| vec![delimiter]);
    delimiters.into_iter().map(move |delimiter| Table::parse(text, delimiter))
}

fn named_columns(row: &Row) -> Option<Columns> {
    // The name that is most nearly the whole cell: "Question", not "Question ID".
    let column = |names: &str| {
        let named = row.cells.iter().enumerate().filter_map(|(column, cell)| {
            let cell = tidy(cell).to_lowercase();
            let words = cell.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
            let words: Vec<_> = words.collect();
            let is_name = |word: &&str| names.split(' ').any(|name| name == *word);
            let is_named = match &words[..] {
                [word] => is_name(word),
                [_, _] | [_, _, _] => words.iter().any(|word| word.len() > 1 && is_name(word)),
                _ => false,
            };
            let is_number = words.iter().any(|word| matches!(*word, "id" | "no" | "번호"));
            (is_named && !is_number && !is_question(&cell)).then_some((words.len(), column))
        });
        named.min().map(|(_, column)| column)
    };
    let question = column(QUESTION_NAMES)?;
    let answer = column(ANSWER_NAMES)?;
    (question != answer).then_some(Columns { question, answer })
}

impl Table {
    fn parse(text: &str, delimiter: u8) -> Self {
        // A space after the delimiter would make the quotation marks part of the cell.
        let mark = char::from(delimiter);
        let text = format!("{text}\n{END}").replace(&format!("?{mark} \""), &format!("?{mark}\""));
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        let mut reader = builder.from_reader(text.as_bytes());
        let rows = reader.records().flatten().map(|record| {
            // The reader's position is before any empty lines that it skipped.
            let (line, byte) = record.position().map_or((0, 0), |at| (at.line(), at.byte()));
            let skipped =
                text.bytes().skip(byte as usize).take_while(|&byte| byte == b'\n').count();
            let cells = record.iter().take(MAX_COLUMNS).map(str::to_owned).collect();
            Row { line: line + skipped as u64, cells }
        });
        let mut rows: Vec<_> = rows.filter(|row| row.filled() > 0).collect();
        let open_quote = rows.pop().filter(|last| last.cells != [END]).map(|last| last.line);
        Self { delimiter, rows, open_quote }
    }

    /// With no header, questions are the column with most question marks, and answers the longest
    /// other. With no marks either, there must be just two columns of sentences. Also gives how
    /// many rows have marks and how many have both cells.
    fn guess_columns(&self) -> Option<((usize, usize), Columns)> {
        let rows: Vec<_> = self.rows.iter().filter(|row| row.filled() > 1).collect();
        let total = |column: usize, measure: fn(&str) -> usize| -> usize {
            rows.iter().map(|row| measure(row.cell(column))).sum()
        };
        let marks = |column| total(column, |cell| is_question(cell).into());
        let letters = |column| total(column, |cell| cell.matches(char::is_alphabetic).count());
        let words = |column| total(column, |cell| cell.split_whitespace().count());
        let worded: Vec<_> = (0..MAX_COLUMNS).filter(|&column| letters(column) > 0).collect();

        let question = *worded.iter().min_by_key(|&&column| Reverse(marks(column)))?;
        let others = worded.iter().copied().filter(|&column| column != question);
        let answer = others.max_by_key(|&column| letters(column))?;
        let is_prose = worded.len() == 2 && words(answer) >= 3 * rows.len();
        let whole = rows.iter().filter(|row| !row.cell(answer).is_empty()).count();
        (3 * marks(question) >= rows.len() || is_prose)
            .then_some(((marks(question), whole), Columns { question, answer }))
    }

    /// The entries from row `first`, which is the header if there is one.
    fn entries(&self, file: &Arc<str>, first: usize, columns: Columns) -> ParsedFile {
        let rows = &self.rows[first..];
        let answer_is_last = rows.first().is_some_and(|row| row.cells.len() == columns.answer + 1);
        let mut passages = Vec::new();
        let mut left_out = Vec::new();
        for row in rows.iter().filter(|row| named_columns(row) != Some(columns)) {
            let question = tidy(row.cell(columns.question));
            let answer = match row.cells.get(columns.answer..) {
                // Typed by hand, with delimiters in the answer and no quotation marks.
                Some(cells) if answer_is_last => {
                    let mark = char::from(self.delimiter);
                    joined(cells.join(&mark.to_string()).trim_end_matches([mark, ' ']).lines())
                }
                _ => joined(row.cell(columns.answer).lines()),
            };
            let fits = |text: &str, most| (1..=most).contains(&text.chars().count());
            let is_title = answer.is_empty() && row.filled() == 1 && !is_question(&question);
            if fits(&question, MAX_HEADING_CHARS) && fits(&answer, MAX_ANSWER_CHARS) {
                passages.push(Passage::faq(file, &question, answer));
            } else if !is_title && (!question.is_empty() || !answer.is_empty()) {
                left_out.push(row.line);
            }
        }
        let rows = left_out.first().map(|&line| FileError::Rows { count: left_out.len(), line });
        ParsedFile { passages, error: self.open_quote.map(FileError::OpenQuote).or(rows) }
    }
}
