//! Keeps the assistant from taking its own voice for the user's, where a canceller does not.

use std::time::{Duration, Instant};

/// A reply may reach the microphone for this long after its end: wireless delay, then the room.
const TAIL: Duration = Duration::from_millis(500);

/// How much of a reply comes back through the microphone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Echo {
    /// None can, as with files.
    Impossible,
    /// Little should, but words that repeat the reply are not believed.
    Cancelled,
    /// So much that the microphone is ignored during replies.
    HalfDuplex,
}

/// Knows when the microphone may be hearing a reply.
#[derive(Debug)]
pub struct EchoGuard {
    echo: Echo,
    reply: Reply,
}

#[derive(Clone, Copy, Debug)]
enum Reply {
    None,
    Audible,
    Silent { since: Instant },
}

impl EchoGuard {
    pub fn new(echo: Echo) -> Self {
        Self { echo, reply: Reply::None }
    }

    pub fn reply_started(&mut self) {
        self.reply = Reply::Audible;
    }

    /// The reply has ended, or been paused.
    pub fn reply_fell_silent(&mut self, since: Instant) {
        self.reply = Reply::Silent { since };
    }

    /// Whether what reached the microphone `at` this moment is to be taken as silence.
    pub fn is_deaf(&self, at: Instant) -> bool {
        self.echo == Echo::HalfDuplex && self.may_echo(at)
    }

    /// Whether words `heard` up to `until` are the assistant's own, which `said` holds the latest
    /// of. Speech that outlasts the reply is a person, whatever it says.
    pub fn is_echo(&self, heard: &str, until: Instant, said: &str) -> bool {
        self.may_echo(until) && repeats(heard, said)
    }

    fn may_echo(&self, at: Instant) -> bool {
        self.echo != Echo::Impossible
            && match self.reply {
                Reply::None => false,
                Reply::Audible => true,
                Reply::Silent { since } => at < since + TAIL,
            }
    }
}

/// Whether most of what was `heard` is in what was `said`. A word or two from a question is more
/// likely an answer to "Tea or coffee?".
fn repeats(heard: &str, said: &str) -> bool {
    let words = |text: &str| -> Vec<String> {
        text.split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase)
            .collect()
    };
    let fewest = if said.ends_with(['?', '？']) { 3 } else { 1 };
    let (heard, said) = (words(heard), words(said));
    let shared = heard.iter().filter(|word| said.contains(word)).count();
    heard.len() >= fewest && shared * 3 >= heard.len() * 2
}

#[cfg(test)]
mod tests {
    use super::*;

    const REPLY: &str = "The capital of France is Paris.";

    fn after_a_reply(echo: Echo) -> (EchoGuard, Instant) {
        let (mut guard, end) = (EchoGuard::new(echo), Instant::now());
        guard.reply_started();
        guard.reply_fell_silent(end);
        (guard, end)
    }

    #[test]
    fn only_half_duplex_is_deaf_and_only_until_the_tail_has_passed() {
        let (guard, end) = after_a_reply(Echo::HalfDuplex);
        assert!(guard.is_deaf(end + TAIL / 2) && !guard.is_deaf(end + TAIL));
        assert!(!after_a_reply(Echo::Cancelled).0.is_deaf(end));
    }

    #[test]
    fn a_misheard_piece_of_the_reply_repeats_it_and_a_follow_up_does_not() {
        let (guard, end) = after_a_reply(Echo::Cancelled);
        assert!(guard.is_echo("capital of friends is Paris", end, REPLY));
        assert!(guard.is_echo("Paris.", end, REPLY));
        assert!(!guard.is_echo("Coffee.", end, "Tea or coffee?"));
        assert!(!guard.is_echo("And what about Spain?", end, REPLY));
    }

    #[test]
    fn a_person_may_say_the_reply_back() {
        let (guard, end) = after_a_reply(Echo::Cancelled);
        assert!(!guard.is_echo(REPLY, end + TAIL, REPLY));
        assert!(!after_a_reply(Echo::Impossible).0.is_echo(REPLY, end, REPLY));
    }
}
