//! Phonemes from espeak-ng, as one long-lived child process.
//!
//! It reads a line at a time and answers with any number of lines, so each request is followed by
//! a marker, whose known answer ends the reply. The marker is phoneme input, which text cannot be.

use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;

use crate::TtsError;
use crate::child::{Child, PATIENCE, as_plain_text};

/// Pairs of bare consonants, which no text is pronounced as.
const MARKER: &str = "[[pk tp kt]]";

/// Stands in for the rest of an unfinished clause, so that its last word takes the form that it
/// has in mid-phrase: "it is a" must not end on the name of a letter.
const NEXT_WORD: &str = "[[pk'a]]";
const NEXT_WORD_START: &str = "pk";

/// Bytes of text in a request. espeak-ng cuts a line after 999, even inside a character.
const LONGEST_LINE: usize = 600;

pub struct Espeak {
    program: &'static str,
    language: String,
    /// `None` after a failure, until the next request.
    process: Option<Process>,
}

impl Espeak {
    pub fn start(language: &str) -> Result<Self, TtsError> {
        Self::start_program("espeak-ng", language)
    }

    fn start_program(program: &'static str, language: &str) -> Result<Self, TtsError> {
        let mut espeak = Self { program, language: language.to_owned(), process: None };
        espeak.process = Some(espeak.spawn()?);
        Ok(espeak)
    }

    /// The IPA of one clause, with a space between words. `unfinished` if more words will follow.
    pub fn phonemes(&mut self, clause: &str, unfinished: bool) -> Result<String, TtsError> {
        let text = as_plain_text(clause);
        let mut rest = text.as_str();
        let mut answer = String::new();
        while rest.len() > LONGEST_LINE {
            let limit = rest.floor_char_boundary(LONGEST_LINE);
            let (line, after) = rest.split_at(rest[..limit].rfind(' ').map_or(limit, |at| at + 1));
            answer += &self.ask(line)?;
            rest = after;
        }
        if unfinished {
            let last = self.ask(&format!("{rest} {NEXT_WORD}"))?;
            let word = last.trim_end().rfind(' ').unwrap_or(0);
            // A clitic may have been joined to the stand-in.
            answer += &last[..word + last[word..].rfind(NEXT_WORD_START).unwrap_or(0)];
        } else {
            answer += &self.ask(rest)?;
        }
        Ok(without_language_flags(&answer).split_whitespace().collect::<Vec<_>>().join(" "))
    }

    /// A process that has died or hung is replaced, and the new one gets one try.
    fn ask(&mut self, line: &str) -> Result<String, TtsError> {
        if let Some(process) = &mut self.process {
            match process.ask(line) {
                Ok(answer) => return Ok(answer),
                Err(cause) => tracing::warn!("restarting espeak-ng: {cause}"),
            }
        }
        self.process = None;
        let mut process = self.spawn()?;
        let answer = process.ask(line).map_err(|cause| self.failed(cause))?;
        self.process = Some(process);
        Ok(answer)
    }

    fn spawn(&self) -> Result<Process, TtsError> {
        let mut process =
            Process::spawn(self.program, &self.language).map_err(TtsError::EspeakMissing)?;
        process.learn_marker().map_err(|cause| self.failed(cause))?;
        Ok(process)
    }

    fn failed(&self, cause: io::Error) -> TtsError {
        TtsError::Espeak { language: self.language.clone(), cause }
    }
}

struct Process {
    _child: Child,
    socket: BufReader<UnixStream>,
    /// What it prints for [`MARKER`], which depends on the language.
    marker: String,
}

impl Process {
    fn spawn(program: &str, language: &str) -> io::Result<Self> {
        // Even when quiet it renders audio, so have it talk fast and not pause at the end.
        let arguments = ["-q", "--ipa", "-b", "1", "-v", language, "-s", "440", "-z"];
        let (_child, socket) = Child::spawn(program, &arguments, PATIENCE)?;
        Ok(Self { _child, socket: BufReader::new(socket), marker: String::new() })
    }

    fn learn_marker(&mut self) -> io::Result<()> {
        self.socket.get_mut().write_all(format!("{MARKER}\n").as_bytes())?;
        // It may print a notice as it starts, such as that a dictionary is incomplete.
        while !(1..=3).contains(&self.marker.split_whitespace().count()) {
            self.marker = self.read_line()?;
        }
        Ok(())
    }

    fn ask(&mut self, line: &str) -> io::Result<String> {
        self.socket.get_mut().write_all(format!("{line}\n{MARKER}\n").as_bytes())?;
        let mut answer = String::new();
        loop {
            let line = self.read_line()?;
            if line == self.marker {
                return Ok(answer);
            }
            answer.extend([line.as_str(), " "]);
        }
    }

    fn read_line(&mut self) -> io::Result<String> {
        let mut line = Vec::new();
        match self.socket.read_until(b'\n', &mut line) {
            Ok(1..) => Ok(String::from_utf8_lossy(&line).trim().to_owned()),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Err(io::Error::other("it hung")),
            _ => Err(io::Error::other("it exited")),
        }
    }
}

/// Removes flags such as `(en)`, which surround a word that was read in another language.
fn without_language_flags(phonemes: &str) -> String {
    phonemes
        .split('(')
        .map(|piece| piece.split_once(')').map_or(piece, |(_, after)| after))
        .collect()
}

#[cfg(test)]
mod tests {
    use std::process::Command;
    use std::time::Duration;

    use super::*;

    fn say(espeak: &mut Espeak, text: &str) -> String {
        espeak.phonemes(text, false).unwrap()
    }

    fn child(espeak: &mut Espeak) -> &mut std::process::Child {
        &mut espeak.process.as_mut().unwrap()._child.0
    }

    #[test]
    fn text_is_only_ever_text() {
        let mut espeak = Espeak::start("en").unwrap();
        let first = child(&mut espeak).id();
        for (text, like) in [
            ("[[h@loU]]", "((h@loU))"),
            ("[\u{ad}[h@loU]]", "((h@loU))"),
            (MARKER, "((pk tp kt))"),
            ("one \u{1}50S two", "one 50S two"),
            ("one\ntwo\0three", "one two three"),
            ("--version", "version"),
        ] {
            assert_eq!(say(&mut espeak, text), say(&mut espeak, like), "{text:?}");
        }
        assert!(say(&mut espeak, "<break time='9s'/>").contains("bɹˈeɪk"));
        assert_eq!(say(&mut espeak, ". . ."), "");
        assert_eq!(say(&mut espeak, "two"), "tˈuː");
        assert_eq!(child(&mut espeak).id(), first);
    }

    #[test]
    fn a_long_line_loses_no_word() {
        let mut espeak = Espeak::start("en").unwrap();
        let answer = say(&mut espeak, &"café ".repeat(500));
        assert_eq!(answer, vec![say(&mut espeak, "café"); 500].join(" "));
        assert!(!say(&mut espeak, &"é".repeat(700)).is_empty());
    }

    #[test]
    fn an_unfinished_clause_ends_on_a_weak_form() {
        assert_eq!(Espeak::start("en").unwrap().phonemes("It is a", true).unwrap(), "ɪt ɪz ɐ");
    }

    #[test]
    fn language_switches_leave_no_flag() {
        let answer = say(&mut Espeak::start("ru").unwrap(), "это window");
        assert!(answer.contains("wˈɪnd") && !answer.contains(['(', ')']), "{answer}");
    }

    #[test]
    fn a_dead_or_hung_process_is_replaced() {
        let mut espeak = Espeak::start("en").unwrap();
        child(&mut espeak).kill().unwrap();
        assert_eq!(say(&mut espeak, "two"), "tˈuː");

        let hung = child(&mut espeak).id();
        let stop = Command::new("sh").args(["-c", &format!("kill -STOP {hung}")]).status();
        assert!(stop.unwrap().success());
        let socket = espeak.process.as_ref().unwrap().socket.get_ref();
        socket.set_read_timeout(Some(Duration::from_millis(50))).unwrap();
        assert_eq!(say(&mut espeak, "two"), "tˈuː");
        assert_ne!(child(&mut espeak).id(), hung);
    }

    #[test]
    fn the_process_ends_with_its_input() {
        let mut process = Process::spawn("espeak-ng", "en").unwrap();
        process.socket.get_ref().shutdown(std::net::Shutdown::Write).unwrap();
        process._child.finish().unwrap();
    }

    #[test]
    fn a_missing_program_or_language_names_the_fix() {
        let missing = Espeak::start_program("/nonexistent/espeak-ng", "en").err().unwrap();
        assert!(missing.to_string().contains("apt install espeak-ng"), "{missing}");
        let unknown = Espeak::start("zz").err().unwrap();
        assert!(unknown.to_string().contains("-v zz"), "{unknown}");
    }
}
