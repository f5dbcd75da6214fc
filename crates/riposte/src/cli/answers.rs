//! `riposte ask` and `riposte unanswered`.

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, ensure};
use riposte_core::{
    AttemptId, Cancel, ConversationId, Piece, ReplyId, Request, Responder, Route, Stock,
};
use riposte_text::{ReplyStream, printable};

use crate::answering::{self, Answering};
use crate::config::keys::Keys;

const REST: Duration = Duration::from_millis(5);

/// Prints the answer as it would be spoken, a sentence at a time.
pub(super) fn ask(keys: &Keys, question: &str) -> Result<()> {
    ensure!(!question.trim().is_empty(), "the question is empty");
    let mut selector = super::selector(keys)?;
    let answering = Answering::choose(&mut selector)?;
    let mut router =
        answering.load(keys, Default::default()).map_err(|error| selector.explain(error))?;
    let id = ReplyId { conversation: ConversationId::default(), attempt: AttemptId(1) };
    let (mut out, mut separator) = (std::io::stdout(), "");
    let (_, route) = answer(&mut router, id, question, |chunk| {
        write!(out, "{}{}", std::mem::replace(&mut separator, " "), printable(chunk))?;
        out.flush()
    })?;
    writeln!(out)?;
    route.sources.iter().for_each(|source| tracing::info!("source: {}", printable(source)));
    if let Some(problem) = answering.skills.and_then(|skills| skills.lock().take_problem()) {
        tracing::warn!("{problem}");
    }
    Ok(())
}

/// Takes one whole typed turn, and gives its reply. `show` gets each sentence as it comes.
pub(super) fn answer(
    responder: &mut dyn Responder,
    id: ReplyId,
    message: &str,
    mut show: impl FnMut(&str) -> std::io::Result<()>,
) -> Result<(String, Route)> {
    let (request, cancel) =
        (Request { message: message.into(), ..Request::default() }, Cancel::new());
    let mut route = responder.begin(id, &request, &cancel)?;
    let (mut stream, mut chunks) = (ReplyStream::new(0), Vec::new());
    let mut is_over = false;
    while !is_over {
        let shown = chunks.len();
        match if stream.is_over() { Piece::End } else { responder.next(id, &cancel)? } {
            Piece::Text(text) => chunks.extend(stream.push(&text)),
            Piece::Call(_) | Piece::End => {
                chunks.extend(stream.finish());
                if chunks.is_empty() {
                    chunks.push(responder.stock(Stock::NoAnswer, &route.language));
                }
                is_over = true;
            }
            Piece::Waiting => std::thread::sleep(REST),
            Piece::Acting(_) => responder.permit(id),
            Piece::Rerouted(other) => route = other,
            Piece::Called { tool, .. } => tracing::info!("called the tool {}", printable(&tool)),
        }
        chunks[shown..].iter().try_for_each(|chunk| show(chunk))?;
    }
    let reply = chunks.join(" ");
    responder.commit(id, &reply, true);
    Ok((reply, route))
}

pub(super) fn unanswered(keys: &Keys) -> Result<()> {
    let questions = answering::unanswered()?.read()?;
    if questions.is_empty() && !keys.documents.keep_unanswered {
        tracing::info!("none are kept unless documents.keep_unanswered is true");
    }
    let mut out = std::io::stdout();
    Ok(questions
        .iter()
        .try_for_each(|asked| writeln!(out, "{}\t{}", asked.count, asked.question))?)
}
