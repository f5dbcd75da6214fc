//! Rings the timers and alarms that are due, until they are dismissed.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use riposte_audio::Health;
use riposte_pipeline::{Announcement, Announcements};
use riposte_skills::{Now, SharedSkills};

/// A suspend or a clock jump can make something due at any moment.
const LOOK_EVERY: Duration = Duration::from_millis(250);
/// From the start of one ring to the next.
const RING_EVERY: Duration = Duration::from_secs(7);

/// Runs until `dismissals` closes. Each of them silences what has rung. Nothing rings while the
/// `speaker` is lost, since what was missed is announced only once.
pub(crate) fn ring(
    skills: &SharedSkills,
    announcements: &Announcements,
    speaker: &Health,
    dismissals: &Receiver<()>,
) {
    let mut next_ring = Instant::now();
    loop {
        let dismissed = match dismissals.recv_timeout(LOOK_EVERY) {
            Err(RecvTimeoutError::Disconnected) => return,
            news => news.is_ok(),
        };
        let (mut skills, now) = (skills.lock(), Now::system());
        if dismissed {
            skills.dismiss(&now);
        }
        if skills.next_due(&now) != Some(Duration::ZERO) {
            announcements.withdraw();
            next_ring = Instant::now();
        } else if announcements.is_waiting() {
            next_ring = Instant::now() + RING_EVERY;
        } else if next_ring <= Instant::now()
            && speaker.is_flowing()
            && let Some(ring) = skills.ring(&now)
        {
            announcements.offer(Announcement { text: ring.text, language: ring.language });
            next_ring = Instant::now() + RING_EVERY;
        }
        if let Some(problem) = skills.take_problem() {
            tracing::warn!("{problem}");
        }
    }
}
