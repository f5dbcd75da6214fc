//! Conversation: a transcript in, and the assistant's reply out as text.

use std::sync::PoisonError;

use riposte_core::ReplyOptions;
use riposte_pipeline::{Line, Output, Words};
use serde_json::{Value, json};

use crate::codec::Event;
use crate::fault::Fault;
use crate::peer::Peer;
use crate::request::{Context, Transcript, language_among};

const MAX_CHARACTERS: usize = 2000;
const MAX_ID_BYTES: usize = 256;

struct Reply {
    text: String,
    /// No stage failed, so the text is more than an apology.
    is_sound: bool,
}

pub(crate) fn converse(peer: &mut Peer, transcript: Transcript) -> Result<(), Fault> {
    let (Transcript { text, language, context }, shared) = (transcript, peer.shared);
    if text.chars().count() > MAX_CHARACTERS {
        return Err(Fault::TooLong(format!(
            "the request is over {MAX_CHARACTERS} characters long: ask something shorter"
        )));
    }
    let language = language.and_then(|tag| language_among(&shared.options.languages_heard, &tag));
    let Reply { text, is_sound } = match conversation_id(&context)? {
        _ if text.trim().is_empty() => Reply { text: String::new(), is_sound: false },
        None => answer(peer, &mut shared.open_line()?, &text, language)?,
        Some(id) => {
            let line = shared.conversations.line((peer.address, id), || shared.open_line())?;
            let mut line = line.lock().unwrap_or_else(PoisonError::into_inner);
            let reply = answer(peer, &mut line, &text, language)?;
            line.prepare();
            reply
        }
    };
    peer.send(&if is_sound && !text.is_empty() {
        let asks = text.ends_with(['?', '？', '؟']);
        let data = json!({ "text": text, "context": context, "continue_conversation": asks });
        Event::new("handled", data)
    } else {
        Event::new("not-handled", json!({ "text": text, "context": context }))
    })
}

fn conversation_id(context: &Context) -> Result<Option<String>, Fault> {
    match context.as_ref().and_then(|context| context.get("conversation_id")) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(id)) if id.len() <= MAX_ID_BYTES => {
            Ok(Some(id.clone()).filter(|id| !id.is_empty()))
        }
        Some(_) => Err(Fault::Invalid(format!(
            "`conversation_id` must be a string of at most {MAX_ID_BYTES} bytes"
        ))),
    }
}

fn answer(
    peer: &mut Peer,
    line: &mut Line,
    request: &str,
    language: Option<String>,
) -> Result<Reply, Fault> {
    line.set_options(ReplyOptions { language, ..ReplyOptions::default() });
    let mut stream = line.answer(&Words::typed(request.trim()), None)?;
    stream.permit();
    let (mut chunks, mut is_sound) = (Vec::new(), true);
    loop {
        match stream.poll() {
            Some(Output::Text(chunk)) => chunks.push(chunk),
            Some(Output::Trouble(cause)) => {
                tracing::warn!("a reply to a Wyoming client failed: {cause}");
                is_sound = false;
            }
            Some(Output::End(result)) => break result?,
            Some(Output::Audio(_) | Output::Call(_)) => {}
            None => peer.await_engines(line)?,
        }
    }
    let text = chunks.join(" ");
    stream.commit(&text, true);
    Ok(Reply { text, is_sound })
}
