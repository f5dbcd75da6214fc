//! From the microphone's frames to the starts and ends of speech.

use std::time::Duration;

use riposte_core::{FRAME, LISTEN_RATE, duration_of};
use riposte_turn::{Edge, Input, Mode, Reading};

use super::Conductor;
use crate::listen::Frame;
use crate::tape::IDLE_TAPE;

/// The breath and rustle after a request last into its reply, and must not pause it.
const SETTLING: Duration = Duration::from_millis(650);

impl Conductor<'_> {
    pub(super) fn on_frame(&mut self, mut frame: Box<Frame>) {
        if self.echo.is_deaf(frame.reading.until) {
            (frame.samples, frame.level) = ([0.0; FRAME], self.segmenter.floor());
            frame.reading = Reading { score: 0.0, level: self.segmenter.floor(), ..frame.reading };
        }
        let reading = frame.reading;
        self.level = Some(reading.level);
        self.tape.push(frame);
        if self.machine.is_idle() {
            self.tape.erase_before(reading.until - IDLE_TAPE);
        }
        let over_reply = self.answer.as_ref().is_some_and(|answer| answer.hushed.is_none());
        // A needless pause is soon made up for, but talking on over somebody is not.
        let played = self.answer.as_ref().map(|answer| answer.attempt.playhead.get());
        self.segmenter.set_eager(played.is_some_and(|played| played > SETTLING));
        let edge = self.segmenter.push(self.foreground.screen(reading, over_reply));
        self.on_edge(edge);
        self.inputs.extend(self.segmenter.is_stirring().then_some(Input::Stir));
        if matches!(self.settings.turn.mode, Mode::Wake { .. })
            && self.foreground.is_louder(reading)
        {
            let since = reading.until - duration_of(FRAME, LISTEN_RATE);
            self.inputs.push_back(Input::Louder { since });
        }
    }

    pub(super) fn on_input_stopped(&mut self) {
        self.level = None;
        let edge = self.segmenter.end();
        self.on_edge(edge);
    }

    fn on_edge(&mut self, edge: Option<Edge>) {
        self.inputs.extend(edge.map(|edge| match edge {
            Edge::Speech { since } => Input::Speech { since },
            Edge::Pause { since } => Input::Pause { since, fade: self.segmenter.fade() },
        }));
    }
}
