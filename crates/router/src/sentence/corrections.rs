//! "Set a timer for five, no, ten minutes": the repair takes the place of the slip.

use std::ops::Range;

use riposte_core::EngineError;
use riposte_skills::{Cue, Tokens};

use super::{joined, parts};
use crate::choice::Choice;
use crate::handlers::exactly;
use crate::query::Query;

/// The most rewritings that are tried for one sentence.
const MAX_TRIES: usize = 60;
/// A slip that is not where the repair's first word points is at most this many words.
const MAX_LOOSE_SLIP: usize = 3;
const MAX_CORRECTIONS: usize = 3;

/// `whole` is the sentence read as it stands, with some free text.
pub(super) fn resolve(
    query: &Query,
    whole: Option<&Choice>,
) -> Result<Option<Choice>, EngineError> {
    let words = query.words();
    let mut markers = markers(&words);
    if whole.is_some() {
        // "Remind me to say sorry to Ann" corrects nothing, and nor does "Note: call Bob, no rush".
        markers.retain(|marker| is_plain(&words, marker));
    }
    if markers.is_empty() || markers.len() > MAX_CORRECTIONS {
        return Ok(None);
    }
    let mut request = words.written(0..markers[0].start).to_owned();
    let mut choice = None;
    for (index, marker) in markers.iter().enumerate() {
        let end = markers.get(index + 1).map_or(words.len(), |next| next.start);
        let repair = words.written(marker.end..end);
        match mend(query, &request, repair)? {
            Some((text, found)) => (request, choice) = (text, Some(found)),
            // "For five, no, six, no, ten minutes" is whole only at its end.
            None if end < words.len() => request = likeliest(query, &request, repair),
            None => return Ok(None),
        }
    }
    Ok(choice)
}

/// Each run of correcting words that has other words on both sides.
fn markers(words: &Tokens) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for cue in words.cues(Cue::Correction) {
        match runs.last_mut() {
            Some(run) if cue.start <= run.end => run.end = run.end.max(cue.end),
            _ => runs.push(cue),
        }
    }
    runs.retain(|run| run.start > 0 && run.end < words.len());
    runs
}

/// Whether a marker can hardly be anything else.
fn is_plain(words: &Tokens, marker: &Range<usize>) -> bool {
    let is_set_off = words.has_pause_before(marker.start)
        && (marker.len() > 1 || words.has_pause_before(marker.end));
    let follows_number =
        (marker.start.saturating_sub(2)..marker.start).any(|at| words.is_number(at));
    is_set_off || follows_number && words.is_number(marker.end)
}

/// The request with the repair in it, and what takes that.
fn mend(
    query: &Query,
    request: &str,
    repair: &str,
) -> Result<Option<(String, Choice)>, EngineError> {
    let languages = &query.setup.wording.languages;
    let (before, after) =
        (languages.words(request, query.language), languages.words(repair, query.language));
    let read = |text: String| -> Result<_, EngineError> {
        Ok(exactly(&query.saying(&text))?.filter(is_request).map(|choice| (text, choice)))
    };
    let rewritten = |slip: &Range<usize>| rewrite(&before, slip, repair);
    let (aligned, loose) = slips(&before, &after);
    for slip in aligned.iter().take(MAX_TRIES) {
        if let Some(found) = read(rewritten(slip))? {
            return Ok(Some(found));
        }
    }
    // The speaker may have started again.
    if let Some(found) = read(repair.into())?.filter(|_| after.len() > MAX_LOOSE_SLIP) {
        return Ok(Some(found));
    }
    let mut readings = Vec::new();
    for slip in loose.iter().take(MAX_TRIES) {
        readings.extend(read(rewritten(slip))?.map(|found| (before.written(slip.clone()), found)));
    }
    if readings.is_empty() {
        // "Turn on the hall light, no, the porch light, and set a timer for an hour."
        for text in aligned.iter().take(MAX_LOOSE_SLIP * 2).map(rewritten) {
            if let Some(choice) = parts::all_exact(&query.saying(&text))? {
                return Ok(Some((text, choice)));
            }
        }
        return Ok(None);
    }
    // "Add milk to my shopping list, no, eggs" is about the milk, which is most like eggs.
    let slips: Vec<_> = readings.iter().map(|(slip, _)| *slip).collect();
    let likeness = query.setup.triage.likeness(repair, &slips)?;
    let best = (0..readings.len()).rev().max_by(|&a, &b| likeness[a].total_cmp(&likeness[b]));
    Ok(best.map(|best| readings.swap_remove(best).1))
}

/// A question back is no sign that the rewriting was right.
fn is_request(choice: &Choice) -> bool {
    matches!(choice, Choice::Skill(_) | Choice::Calls(_) | Choice::Say(_))
}

fn likeliest(query: &Query, request: &str, repair: &str) -> String {
    let languages = &query.setup.wording.languages;
    let (before, after) =
        (languages.words(request, query.language), languages.words(repair, query.language));
    let (aligned, loose) = slips(&before, &after);
    aligned.first().or(loose.first()).map_or(request.into(), |slip| rewrite(&before, slip, repair))
}

fn rewrite(before: &Tokens, slip: &Range<usize>, repair: &str) -> String {
    joined(&[before.written(0..slip.start), repair, before.written(slip.end..before.len())])
}

/// What the repair may replace, likeliest first: the stretches that start as it does, and others.
fn slips(before: &Tokens, repair: &Tokens) -> (Vec<Range<usize>>, Vec<Range<usize>>) {
    let splits_number = |at: usize| at > 0 && before.is_number(at - 1) && before.is_number(at);
    let repeats_last =
        |end: usize| end < before.len() && before.folded(end) == repair.folded(repair.len() - 1);
    let (mut aligned, mut loose) = (Vec::new(), Vec::new());
    for start in (0..before.len()).rev().filter(|&start| !splits_number(start)) {
        let is_aligned = before.folded(start) == repair.folded(0)
            || before.is_number(start) && repair.is_number(0);
        for end in
            (start + 1..=before.len()).filter(|&end| !splits_number(end) && !repeats_last(end))
        {
            if is_aligned {
                aligned.push(start..end);
            } else if end - start <= MAX_LOOSE_SLIP {
                loose.push(start..end);
            }
        }
    }
    loose.sort_by_key(|slip| slip.len().abs_diff(repair.len()));
    (aligned, loose)
}
