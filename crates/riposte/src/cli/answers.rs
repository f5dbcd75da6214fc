//! `riposte ask` and `riposte unanswered`.

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, ensure};
use riposte_core::{AttemptId, Cancel, ConversationId, Piece, ReplyId, Request, Responder, Stock};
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
    let (request, cancel) =
        (Request { message: question.into(), ..Request::default() }, Cancel::new());
    let mut route = router.begin(id, &request, &cancel)?;
    let (mut stream, mut out) = (ReplyStream::new(0), std::io::stdout());
    let (mut separator, mut over) = ("", false);
    while !over {
        let mut chunks = Vec::new();
        match if stream.is_over() { Piece::End } else { router.next(id, &cancel)? } {
            Piece::Text(text) => chunks.extend(stream.push(&text)),
            Piece::Call(_) | Piece::End => (chunks, over) = (stream.finish(), true),
            Piece::Waiting => std::thread::sleep(REST),
            Piece::Acting(_) => router.permit(id),
            Piece::Rerouted(other) => route = other,
            Piece::Called { tool, .. } => tracing::info!("called the tool {}", printable(&tool)),
        }
        for chunk in chunks {
            write!(out, "{}{}", std::mem::replace(&mut separator, " "), printable(&chunk))?;
            out.flush()?;
        }
    }
    router.commit(id, "", true);
    let fallback = separator.is_empty().then(|| router.stock(Stock::NoAnswer, &route.language));
    writeln!(out, "{}", fallback.unwrap_or_default())?;
    route.sources.iter().for_each(|source| tracing::info!("source: {}", printable(source)));
    if let Some(problem) = answering.skills.and_then(|skills| skills.lock().take_problem()) {
        tracing::warn!("{problem}");
    }
    Ok(())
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
