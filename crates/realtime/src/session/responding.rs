//! Starts and ends a session's responses.

use std::time::Instant;

use riposte_core::Trust;
use riposte_pipeline::{Line, Stream, Switchboard, Words};

use super::Session;
use super::response::{Ending, Place, Response};
use crate::fault::Fault;
use crate::history::Context;
use crate::limits::{HISTORY_BYTES, HISTORY_ITEMS, OUT_OF_BAND};
use crate::protocol::{Body, Given, Item, Kind, Part, ReplyConfig, ResponseParams};

/// An item of a response's own `input`.
enum Input {
    Own(Item),
    /// Its index in the history.
    Shared(usize),
}

impl Session {
    /// The index of the response that is being added to the conversation.
    pub(super) fn in_band(&self) -> Option<usize> {
        self.responses.iter().position(Response::is_in_band)
    }

    /// Passes on what the responses have made, and starts one that is owed.
    pub(super) fn respond(&mut self) {
        for index in (0..self.responses.len()).rev() {
            if let Some(ending) = self.responses[index].pump(&mut self.history, &self.out) {
                self.finish(index, ending);
            }
        }
        if self.owes_response && self.turn.is_none() && self.in_band().is_none() {
            self.owes_response = false;
            let has_request = !Context::of(self.history.items()).request.text.is_empty();
            if self.config.responds() && (has_request || self.unheard.is_some()) {
                self.answer_history();
            }
        }
    }

    /// Lets the language model read the conversation while it has nothing else to do.
    pub(super) fn prepare(&mut self) {
        let is_free = self.guess.is_none() && self.in_band().is_none();
        if !self.is_prepared && is_free && self.config.kind == Kind::Realtime {
            let (context, language) = (Context::of(self.history.items()), self.language());
            brief(&mut self.line, context, &self.config.reply, language);
            self.line.prepare();
            self.is_prepared = true;
        }
    }

    /// A refusal is left for the end of the turn, when the reply is tried again.
    pub(super) fn guess_reply(&mut self, words: &Words) {
        self.guess = None;
        if self.config.responds() && self.in_band().is_none() {
            self.guess = self.answer_turn(words).ok();
        }
    }

    /// Starts the reply to words that are not yet an item.
    pub(super) fn answer_turn(&mut self, words: &Words) -> Result<Stream, Fault> {
        let context = Context::of(self.history.items()).followed_by(words);
        let language = self.language();
        answer(&mut self.line, context, &self.config.reply, language)
    }

    pub(super) fn answer_history(&mut self) {
        // The session's own settings have been checked, and a refusal ends the response.
        _ = self.create_response(ResponseParams::default(), None);
    }

    /// Opens a response to a turn, with the session's own settings.
    pub(super) fn begin_usual(&mut self, stream: Result<Stream, Fault>) {
        self.begin(Response::new(self.config.reply.clone(), self.next_place()), stream);
    }

    pub(super) fn create_response(
        &mut self,
        mut params: ResponseParams,
        event_id: Option<&str>,
    ) -> Result<(), Fault> {
        let is_aside = params.is_out_of_band();
        self.check_room(is_aside)?;
        let within = |fault: Fault| fault.within("response");
        let config = params.take_config(&self.config.reply).map_err(within)?;
        let input = params.input.map(|input| self.read_input(input)).transpose().map_err(within)?;
        let (items, language) = (self.history.items(), self.language());
        let context = input.as_ref().map_or_else(
            || Context::of(items),
            |input| {
                Context::of(input.iter().map(|input| match input {
                    Input::Own(item) => item,
                    Input::Shared(index) => &items[*index],
                }))
            },
        );
        let mut response = Response::new(config, self.next_place().filter(|_| !is_aside));
        (response.metadata, response.cause) = (params.metadata, event_id.map(str::to_owned));
        let stream = if is_aside {
            aside(&self.board, &mut response, context, language)
        } else if let Some(fault) = self.unheard.take().filter(|_| input.is_none()) {
            Err(fault)
        } else {
            answer(&mut self.line, context, &response.config, language)
        };
        self.begin(response, stream);
        Ok(())
    }

    fn check_room(&self, is_aside: bool) -> Result<(), Fault> {
        let asides = self.responses.iter().filter(|response| !response.is_in_band()).count();
        let message = match self.in_band() {
            _ if self.config.kind == Kind::Transcription => {
                let message = "a transcription session has no responses: open a realtime one";
                return Err(Fault::unsupported("type", message));
            }
            _ if is_aside && asides >= OUT_OF_BAND => {
                format!("{asides} out-of-band responses are under way: wait for one to end")
            }
            Some(index) if !is_aside => {
                format!("{} is under way: cancel it, or wait for its end", self.responses[index].id)
            }
            _ => return Ok(()),
        };
        Err(Fault::request("conversation_already_has_active_response", message))
    }

    fn read_input(&self, input: Vec<Given>) -> Result<Vec<Input>, Fault> {
        let too_much = || {
            let limits = format!("{HISTORY_ITEMS} items and {HISTORY_BYTES} bytes of text");
            Fault::invalid("input", format!("give at most {limits}"))
        };
        let (mut read, mut bytes) = (Vec::new(), 0);
        for (index, given) in input.into_iter().enumerate() {
            let one =
                self.read_one(given).map_err(|fault| fault.within(&format!("input[{index}]")))?;
            bytes += match &one {
                Input::Own(item) => item.text().len(),
                Input::Shared(index) => self.history.items()[*index].text().len(),
            };
            if index >= HISTORY_ITEMS || bytes > HISTORY_BYTES {
                return Err(too_much());
            }
            read.push(one);
        }
        Ok(read)
    }

    fn read_one(&self, given: Given) -> Result<Input, Fault> {
        if let Given::ItemReference { id } = &given {
            return self.history.index_of(id).map(Input::Shared);
        }
        let mut item = Item::try_from(given)?;
        for (part, audio, _) in self.recordings(&item)? {
            let Words { text, language, .. } = self.transcribe(&audio)?;
            if let Body::User(parts) = &mut item.body {
                parts[part] = Part::Heard { text, language };
            }
        }
        Ok(Input::Own(item))
    }

    pub(super) fn cancel_response(&mut self, id: Option<&str>) -> Result<(), Fault> {
        let index = match id {
            Some(id) => self.responses.iter().position(|response| response.id == id),
            None => self.in_band(),
        };
        let none = || Fault::request("response_cancel_not_active", "no such response is under way");
        self.finish(index.ok_or_else(none)?, Ending::Cancelled("client_cancelled"));
        Ok(())
    }

    fn next_place(&self) -> Option<Place> {
        Some(Place { conversation_id: self.conversation_id.clone(), after: self.history.last_id() })
    }

    fn begin(&mut self, mut response: Response, stream: Result<Stream, Fault>) {
        if response.is_in_band() {
            (self.owes_response, self.idle_since) = (false, None);
        }
        let opened = response.open(stream, self.board.sample_rate(), &self.out);
        self.responses.push(response);
        let index = self.responses.len() - 1;
        // A reply that was guessed has rung its bell already.
        let ending = match opened {
            Ok(()) => self.responses[index].pump(&mut self.history, &self.out),
            Err(fault) => Some(Ending::Failed(fault)),
        };
        ending.into_iter().for_each(|ending| self.finish(index, ending));
    }

    pub(super) fn finish(&mut self, index: usize, ending: Ending) {
        let response = self.responses.remove(index);
        if response.is_in_band() && self.turn.is_none() {
            self.idle_since = Some(response.played_out.max(Instant::now()));
        }
        response.close(ending, &mut self.history, &self.out);
        self.shed();
    }

    /// The language that the client has chosen, if there is a voice to answer in it.
    fn language(&self) -> Option<String> {
        self.config.language.clone().filter(|code| self.board.languages().contains(code))
    }
}

/// Gives the line all but the request, which it returns.
fn brief(
    line: &mut Line,
    context: Context,
    config: &ReplyConfig,
    language: Option<String>,
) -> Words {
    line.set_options(config.terms(&context.notes, language));
    line.set_history(context.said);
    context.request
}

fn answer(
    line: &mut Line,
    context: Context,
    config: &ReplyConfig,
    language: Option<String>,
) -> Result<Stream, Fault> {
    let request = brief(line, context, config, language);
    Ok(line.answer(&request, config.spoken())?)
}

/// A response outside the conversation has a line of its own, so that it can run beside one inside.
/// That line is a guest's, as it would otherwise carry out the user's last request a second time.
fn aside(
    board: &Switchboard,
    response: &mut Response,
    context: Context,
    language: Option<String>,
) -> Result<Stream, Fault> {
    let line = response.own_line.insert(board.open(Trust::Guest)?);
    answer(line, context, &response.config, language)
}
