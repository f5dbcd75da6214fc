//! Which job takes the next step.

use std::time::{Duration, Instant};

use riposte_core::{LISTEN_RATE, duration_of};

use crate::job::{Job, Ticket, Work};

/// A reply with less audio than this in hand comes before anybody's first sound.
const LOW_WATER: Duration = Duration::from_millis(1000);
/// A client's is lower, or a few replies that have just begun would keep every other from starting.
const CLIENT_LOW_WATER: Duration = Duration::from_millis(500);
/// A client's recording gives way to later, shorter ones for this share of its length.
const SHARE_OF_LENGTH: f32 = 0.15;
/// A reply that takes more work than this to its first words, as with a long prompt, gives way to
/// later requests for twice the excess.
const USUAL_WORK: Duration = Duration::from_millis(200);
/// While others wait, a reply that has no audio to keep up with gets a step this often.
const WRITING_STEP: Duration = Duration::from_millis(100);
const THINKING_STEP: Duration = Duration::from_millis(300);

/// Most urgent first. Equals are served in order of arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Urgency {
    /// Costs nothing, and later work depends on it.
    Bookkeeping,
    RunningDry,
    FirstSound,
    /// It may show that a reply is being interrupted, and so need not be finished.
    Partial,
    /// With this much in hand. A reply that has begun is kept whole, and new work waits.
    ClientRunningDry(Duration),
    /// Reading ahead shortens the next gap of the device's own user, unless there is better to do.
    Local(Leisure),
    /// The earliest deadline goes first. It is later for long work, by a share of that work, so short
    /// work overtakes it only for a while, and none starves.
    Client(Instant),
    ClientPartial,
    ClientOptional,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Leisure {
    WellAhead,
    /// It takes seconds anyway, and must not keep the user from being heard.
    Thinking,
    Optional,
}

pub(super) fn urgency(job: &Job, now: Instant) -> Urgency {
    match (&job.work, &job.ticket) {
        (Work::Commit { .. } | Work::Dismiss | Work::Forget, _) => Urgency::Bookkeeping,
        (work, Some(ticket)) => of_client(work, ticket, now),
        (Work::Hear { partial: false, .. }, None) => Urgency::FirstSound,
        (Work::Hear { partial: true, .. }, None) => Urgency::Partial,
        (Work::Reply(reply), None) => match reply.in_hand(now) {
            _ if reply.is_thinking() => Urgency::Local(Leisure::Thinking),
            None => Urgency::FirstSound,
            Some(in_hand) if in_hand < LOW_WATER => Urgency::RunningDry,
            Some(_) => Urgency::Local(Leisure::WellAhead),
        },
        (Work::Anticipate { .. } | Work::Tidy(_), None) => Urgency::Local(Leisure::Optional),
    }
}

fn of_client(work: &Work, ticket: &Ticket, now: Instant) -> Urgency {
    match work {
        Work::Hear { partial: true, .. } => Urgency::ClientPartial,
        Work::Hear { audio, .. } => Urgency::Client(
            ticket.asked + duration_of(audio.len(), LISTEN_RATE).mul_f32(SHARE_OF_LENGTH),
        ),
        Work::Reply(reply) => match reply.in_hand(now) {
            _ if reply.is_thinking() => Urgency::Client(ticket.ready_since + THINKING_STEP),
            None if ticket.place.is_some() || reply.is_voiced() => {
                Urgency::Client(ticket.asked + ticket.worked.saturating_sub(USUAL_WORK) * 2)
            }
            None => Urgency::Client(ticket.ready_since + WRITING_STEP),
            Some(in_hand) if in_hand < CLIENT_LOW_WATER => Urgency::ClientRunningDry(in_hand),
            Some(in_hand) => Urgency::Client(now + (in_hand - CLIENT_LOW_WATER)),
        },
        _ => Urgency::ClientOptional,
    }
}

/// The index of the job to step, among those that are `ready`.
pub(super) fn next(jobs: &[Job], now: Instant, ready: impl Fn(&Job) -> bool) -> Option<usize> {
    let ranked = || {
        let ready = jobs.iter().enumerate().filter(|(_, job)| ready(job));
        ready.map(|(index, job)| (urgency(job, now), index))
    };
    let first = ranked().min()?;
    // Audio for many seconds ahead can wait for a client who has had nothing yet.
    let waiting = |&(urgency, _): &(Urgency, usize)| matches!(urgency, Urgency::Client(deadline) if deadline < now + LOW_WATER);
    let instead = match first.0 {
        Urgency::Local(Leisure::WellAhead) => ranked().filter(waiting).min(),
        _ => None,
    };
    Some(instead.unwrap_or(first).1)
}

#[cfg(test)]
mod tests {
    use crossbeam_channel::unbounded;
    use riposte_core::{AttemptId, Cancel, ConversationId};

    use super::*;
    use crate::attempt::Attempt;
    use crate::job::{Brief, PassId};
    use crate::load::Place;
    use crate::reply::Reply;

    fn hear(seconds: usize, partial: bool) -> Work {
        Work::Hear {
            pass: PassId(0),
            audio: vec![0.0; seconds * LISTEN_RATE as usize],
            draft: None,
            partial,
            wake: Default::default(),
            voiced: Duration::ZERO,
            language: None,
        }
    }

    /// The order in which these are served. A client's has the millisecond at which it was asked for.
    fn served(work: impl IntoIterator<Item = (Work, Option<u64>)>) -> Vec<u64> {
        let start = Instant::now();
        let ticket =
            |ms| Ticket::new(None, start + Duration::from_millis(ms), Duration::MAX, unbounded().0);
        let job = |((work, asked), id): ((Work, Option<u64>), u64)| Job {
            conversation: ConversationId(id),
            cancel: Cancel::new(),
            reports: unbounded().0,
            ticket: asked.map(ticket),
            work,
        };
        let mut jobs: Vec<Job> = work.into_iter().zip(0..).map(job).collect();
        let take = || next(&jobs, start, |_| true).map(|index| jobs.remove(index).conversation.0);
        std::iter::from_fn(take).collect()
    }

    #[test]
    fn short_work_overtakes_long_work_but_not_once_that_has_aged() {
        let asked = |seconds, ms| (hear(seconds, false), Some(ms));
        assert_eq!(
            served([asked(20, 0), asked(2, 100), asked(2, 2600), asked(2, 2800)]),
            [1, 2, 0, 3]
        );
    }

    #[test]
    fn a_reply_with_a_long_prompt_gives_way_to_later_ones() {
        let start = Instant::now();
        let attempt = Attempt::new(AttemptId(1), start, LISTEN_RATE);
        let work = Work::Reply(Box::new(Reply::new(&attempt, Brief::default(), 0)));
        let urgency = |asked_ms, worked_ms| {
            let (place, asked) =
                (Place::among(&Default::default(), 1), Duration::from_millis(asked_ms));
            let mut ticket = Ticket::new(place, start + asked, Duration::MAX, unbounded().0);
            ticket.worked = Duration::from_millis(worked_ms);
            of_client(&work, &ticket, start)
        };
        assert!(urgency(0, 150) < urgency(10, 0));
        assert!(urgency(700, 100) < urgency(0, 700) && urgency(0, 700) < urgency(1100, 0));
    }

    #[test]
    fn the_local_user_comes_before_every_client_and_a_clients_guesses_come_last() {
        let tidy = || Work::Tidy(Brief::default());
        let jobs = [
            (tidy(), Some(0)),
            (hear(1, true), Some(0)),
            (hear(1, false), Some(0)),
            (tidy(), None),
            (hear(9, true), None),
            (hear(9, false), None),
        ];
        assert_eq!(served(jobs), [5, 4, 3, 2, 1, 0]);
    }
}
