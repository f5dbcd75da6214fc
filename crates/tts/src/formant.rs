//! espeak-ng's own voices, which are robotic but need no model.
//!
//! Its audio has no mark for the end of a text, so each chunk gets a child process of its own. That
//! takes about 10 ms to start, and dropping the utterance kills it.

use std::io::{self, ErrorKind, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use riposte_core::{Cancel, EngineError, Prosody, Synthesizer, Utterance};

use crate::child::{Child, PATIENCE, as_plain_text};
use crate::level::Gain;
use crate::phonemes::final_pause;
use crate::silence::{Pause, Trimmer};
use crate::{TtsError, language};

pub const RATE: u32 = 22_050;

/// Words a minute at speed 1, and the range that espeak-ng accepts.
const PACE: f32 = 160.0;
const PACES: (f32, f32) = (80.0, 450.0);

/// Bytes read in a step: 200 ms.
const WINDOW: usize = RATE as usize / 5 * 2;
const WAV_HEADER: usize = 44;

/// How often a wait for audio looks at the cancel flag.
const POLL: Duration = Duration::from_millis(20);

pub struct Formant {
    language: String,
    gain: Gain,
}

impl Formant {
    /// Has the voice say a sample, which proves it and gives its level.
    pub fn open(language: &str) -> Result<Self, TtsError> {
        // espeak-ng would also take the name of a file.
        if !(2..=3).contains(&language.len()) || !language.bytes().all(|b| b.is_ascii_lowercase()) {
            return Err(TtsError::NoVoice(language.into()));
        }
        let mut sample = Vec::new();
        let mut process = Process::start(language, "1 2 3 4 5 6 7 8.", 1.0)?;
        loop {
            match process.read(&Cancel::new()) {
                Ok(Some(audio)) => sample.extend(audio),
                Ok(None) => {
                    return Ok(Self { language: language.into(), gain: Gain::for_sample(&sample) });
                }
                Err(error) if error.kind() == ErrorKind::TimedOut => {
                    return Err(failed(language, error));
                }
                Err(_) => return Err(TtsError::NoVoice(language.into())),
            }
        }
    }
}

impl Synthesizer for Formant {
    fn sample_rate(&self) -> u32 {
        RATE
    }

    fn speak(
        &mut self,
        text: &str,
        prosody: Prosody<'_>,
        _: &Cancel,
    ) -> Result<Box<dyn Utterance>, EngineError> {
        Ok(Box::new(Speech {
            language: self.language.clone(),
            pause: final_pause(text),
            state: State::Waiting { text: text.into(), speed: prosody.speed },
            gain: self.gain,
            trimmer: Trimmer::new(RATE),
        }))
    }
}

enum State {
    /// No process runs until audio is wanted, so a text in many parts has one at a time.
    Waiting {
        text: String,
        speed: f32,
    },
    Speaking(Process),
    Finished,
}

struct Speech {
    language: String,
    state: State,
    gain: Gain,
    trimmer: Trimmer,
    pause: Pause,
}

impl Utterance for Speech {
    fn next(&mut self, cancel: &Cancel) -> Result<Option<Vec<f32>>, EngineError> {
        let mut out = Vec::new();
        while out.len() < WINDOW / 4 {
            cancel.check()?;
            match &mut self.state {
                State::Waiting { text, speed } => {
                    self.state = State::Speaking(Process::start(&self.language, text, *speed)?);
                }
                State::Speaking(process) => match process.read(cancel) {
                    Ok(Some(mut audio)) => {
                        self.gain.apply(&mut audio);
                        self.trimmer.push(&audio, &mut out);
                    }
                    Ok(None) => {
                        self.trimmer.finish(self.pause, &mut out);
                        self.state = State::Finished;
                    }
                    Err(cause) => {
                        self.state = State::Finished;
                        cancel.check()?;
                        return Err(failed(&self.language, cause).into());
                    }
                },
                State::Finished => break,
            }
        }
        Ok((!out.is_empty()).then_some(out))
    }
}

/// espeak-ng, writing one text as a WAV stream.
struct Process {
    child: Child,
    socket: UnixStream,
    past_header: bool,
}

impl Process {
    fn start(language: &str, text: &str, speed: f32) -> Result<Self, TtsError> {
        let pace = ((PACE * speed).clamp(PACES.0, PACES.1) as u32).to_string();
        let voice = language::espeak_voice(language);
        let arguments = ["--stdin", "--stdout", "-b", "1", "-v", voice, "-s", &pace];
        let (child, mut socket) =
            Child::spawn("espeak-ng", &arguments, PATIENCE).map_err(TtsError::EspeakMissing)?;
        // It reads all its input before it writes. If it has already ended, reading says so.
        let _ = socket.write_all(format!("{}\n", as_plain_text(text)).as_bytes());
        let _ = socket.shutdown(Shutdown::Write);
        socket.set_read_timeout(Some(POLL)).map_err(|cause| failed(language, cause))?;
        Ok(Self { child, socket, past_header: false })
    }

    /// The next window, or `None` once the process has ended well.
    fn read(&mut self, cancel: &Cancel) -> io::Result<Option<Vec<f32>>> {
        if !std::mem::replace(&mut self.past_header, true) {
            let header = self.take(WAV_HEADER, cancel)?;
            if header.get(24..28) != Some(&RATE.to_le_bytes()) {
                return Err(io::Error::other("it wrote no audio at 22,050 Hz"));
            }
        }
        let bytes = self.take(WINDOW, cancel)?;
        if bytes.is_empty() {
            return self.child.finish().map(|()| None);
        }
        let samples = bytes.as_chunks().0.iter().map(|&pair| i16::from_le_bytes(pair));
        Ok(Some(samples.map(|sample| f32::from(sample) / 32_768.0).collect()))
    }

    /// `count` bytes, or fewer at the end of the stream.
    fn take(&mut self, count: usize, cancel: &Cancel) -> io::Result<Vec<u8>> {
        let (mut bytes, began) = (Vec::with_capacity(count), Instant::now());
        loop {
            match (&self.socket).take((count - bytes.len()) as u64).read_to_end(&mut bytes) {
                Ok(_) => return Ok(bytes),
                Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
                Err(_) if cancel.is_cancelled() || began.elapsed() > PATIENCE => {
                    return Err(io::Error::new(ErrorKind::TimedOut, "it hung"));
                }
                Err(_) => {}
            }
        }
    }
}

fn failed(language: &str, cause: io::Error) -> TtsError {
    TtsError::Espeak { language: language::espeak_voice(language).into(), cause }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_that_dies_in_mid_text_is_an_error_and_not_an_ending() {
        let mut process = Process::start("en", &"One more word. ".repeat(100), 1.0).unwrap();
        assert!(process.read(&Cancel::new()).unwrap().is_some());
        process.child.0.kill().unwrap();
        let mut rest = std::iter::repeat_with(|| process.read(&Cancel::new()));
        assert!(rest.find(|read| !matches!(read, Ok(Some(_)))).unwrap().is_err());
    }
}
