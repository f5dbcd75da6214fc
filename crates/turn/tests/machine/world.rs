//! Scripted speakers and engines around the machine, in virtual time.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use riposte_core::{AttemptId, ActionKind};
use riposte_turn::{Action, Input, Machine, Mode, Outcome, Settings};

pub const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub const SETTINGS: Settings = Settings {
    mode: Mode::Open,
    min_silence: ms(200),
    first_silence: ms(0),
    max_silence: ms(1400),
    min_gap: ms(0),
    max_turn: ms(30_000),
    resume_window: ms(1000),
    working_after: Some(ms(800)),
    barge_in: true,
    speculate: true,
    preview_every: Some(ms(500)),
    listen_window: ms(8000),
    forget_after: None,
};

/// How long the segmenter takes to notice an edge.
const NOTICE: u64 = 64;

/// An input, made from its own time, and that time.
pub type Timed = (u64, fn(Instant) -> Input);

/// A stretch of speech, and how the turn reads when it ends there. Times are in milliseconds.
#[derive(Clone, Copy)]
pub struct Said(pub u64, pub u64, pub Reads);

#[derive(Clone, Copy, PartialEq)]
pub enum Reads {
    /// With this probability of being unfinished.
    Request(f32),
    /// A request whose reply thinks, or runs a tool.
    Slow {
        deed: Option<ActionKind>,
    },
    Cough,
    Stop,
    Phrase,
    PhraseAndRequest,
}

pub const DONE: Reads = Reads::Request(0.0);
pub const UNFINISHED: Reads = Reads::Request(0.9);

/// An admitted turn: its speech, and when each of its replies began.
#[derive(Debug, Default, PartialEq)]
pub struct Turn {
    pub from: u64,
    pub until: u64,
    pub plays: Vec<u64>,
    pub unanswered: Option<Outcome>,
}

pub fn answered(from: u64, until: u64, plays: &[u64]) -> Turn {
    Turn { from, until, plays: plays.to_vec(), unanswered: None }
}

#[derive(Clone, Copy)]
pub enum Stage {
    Transcribe,
    Respond,
    Play,
}

/// Engines that have a reply ready 300 ms after they start; it lasts 3 s.
pub fn steady(stage: Stage) -> u64 {
    match stage {
        Stage::Transcribe => 100,
        Stage::Respond => 200,
        Stage::Play => 3000,
    }
}

struct Open {
    from: u64,
    until: u64,
    admitted: bool,
    woke: bool,
    attempt: Option<AttemptId>,
}

pub struct World<'a> {
    pub turns: Vec<Turn>,
    log: Vec<(u64, Action)>,
    script: &'a [Said],
    start: Instant,
    queue: BTreeMap<(u64, usize), Input>,
    posted: usize,
    open: Option<Open>,
    reply: Option<AttemptId>,
}

/// Runs a script, with `others` told to the machine at their times.
pub fn converse<'a>(
    settings: Settings,
    script: &'a [Said],
    others: &[Timed],
    mut delay: impl FnMut(Stage) -> u64,
) -> World<'a> {
    let start = Instant::now();
    let (turns, log, queue) = Default::default();
    let mut world = World { turns, log, script, start, queue, posted: 0, open: None, reply: None };
    for &Said(from, until, _) in script {
        world.post(from + NOTICE, Input::Speech { since: start + ms(from) });
        world.post(until + NOTICE, Input::Pause { since: start + ms(until), fade: ms(0) });
    }
    others.iter().for_each(|&(at, input)| world.post(at, input(start + ms(at))));
    let mut machine = Machine::new(settings);
    loop {
        let next = world.queue.first_key_value().map(|(&(at, _), _)| start + ms(at));
        let (now, input) = match machine.deadline() {
            Some(deadline) if next.is_none_or(|next| deadline < next) => (deadline, Input::Tick),
            _ => match world.queue.pop_first() {
                Some(((at, _), input)) => (start + ms(at), input),
                None => break,
            },
        };
        for action in machine.handle(now, input) {
            world.act(world.clock(now), action, machine.is_awake(), &mut delay);
        }
    }
    assert!(machine.is_idle() && world.open.is_none() && world.reply.is_none());
    world
}

impl World<'_> {
    pub fn times_of(&self, wanted: Action) -> Vec<u64> {
        self.log.iter().filter(|(_, action)| *action == wanted).map(|(at, _)| *at).collect()
    }

    /// Engines report even when cancelled, as real ones may.
    fn act(&mut self, now: u64, action: Action, awake: bool, delay: &mut impl FnMut(Stage) -> u64) {
        self.log.push((now, action));
        match action {
            Action::Open { since, .. } => {
                let (from, attempt) = (self.clock(since), None);
                let open = Open { from, until: from, admitted: false, woke: false, attempt };
                assert!(self.open.replace(open).is_none(), "two turns are open");
            }
            Action::Admit { turn } => {
                assert!(self.reply.is_none(), "a turn was admitted under a reply");
                self.open().admitted = true;
                let from = self.open().from;
                self.turns.push(Turn { from, ..Turn::default() });
                assert_eq!(turn.0 as usize, self.turns.len());
            }
            Action::Preview => _ = self.check_phrase(now + 100, now, awake),
            Action::Transcribe { attempt, until } => {
                assert_eq!(self.open().attempt.replace(attempt), None, "two attempts are live");
                let (until, done) = (self.clock(until), now + delay(Stage::Transcribe));
                self.open().until = until;
                if self.check_phrase(done, until, awake) {
                    self.post(done, self.verdict(attempt, until));
                }
            }
            Action::Respond { attempt, .. } => {
                assert_eq!(self.open().attempt, Some(attempt), "a cancelled attempt was answered");
                let until = self.open().until;
                if let Reads::Slow { deed } = self.reads(until) {
                    self.post(now, Input::Slow { attempt, deed });
                }
                self.post(now + delay(Stage::Respond), Input::Ready { attempt });
            }
            Action::Resume { .. } => self.open().attempt = None,
            Action::Play { attempt } => {
                assert_eq!(self.open().attempt, Some(attempt), "a cancelled attempt was played");
                assert_eq!(self.reply.replace(attempt), None, "two replies have the floor");
                self.end_turn().expect("the turn was admitted").plays.push(now);
                self.post(now + delay(Stage::Play), Input::Finished { attempt });
            }
            Action::Close { outcome } => {
                self.end_turn().into_iter().for_each(|turn| turn.unanswered = Some(outcome));
            }
            Action::Announce { attempt, .. } => {
                assert!(self.open.is_none(), "the user was talked over");
                assert_eq!(self.reply.replace(attempt), None, "two replies have the floor");
                self.turns.push(answered(now, now, &[now]));
                self.post(now + delay(Stage::Play), Input::Finished { attempt });
            }
            Action::Revive { attempt } => {
                assert!(self.open.is_none(), "the user was talked over");
                assert_eq!(self.reply.replace(attempt), None, "two replies have the floor");
                self.post(now + delay(Stage::Play), Input::Finished { attempt });
            }
            Action::Working => {
                assert!(self.reply.is_some() || self.open().attempt.is_some(), "nothing is coming");
            }
            Action::Hush => {
                let attempt = self.reply.expect("a reply has the floor");
                self.queue.retain(|_, input| *input != Input::Finished { attempt });
            }
            Action::Continue => {
                let attempt = self.reply.expect("a reply has the floor");
                self.post(now + delay(Stage::Play), Input::Finished { attempt });
            }
            Action::Rejoin => {
                assert!(self.reply.take().is_some());
                self.open().admitted = true;
            }
            Action::Yield => assert!(self.reply.take().is_some()),
            Action::Sleep | Action::Forget => {}
        }
    }

    /// Reports `at` that time on the open turn's wake phrase, and says whether it may be heard.
    fn check_phrase(&mut self, at: u64, until: u64, awake: bool) -> bool {
        let from = self.open().from;
        let calls = |said: &Said| {
            said.0 == from && matches!(said.2, Reads::Phrase | Reads::PhraseAndRequest)
        };
        if self.script.iter().any(calls) && !std::mem::replace(&mut self.open().woke, true) {
            self.post(at, Input::Woke);
        }
        let addressed = awake || self.open().woke || self.open().admitted;
        if !addressed {
            self.post(at, Input::Unaddressed { until: self.start + ms(until) });
        }
        addressed
    }

    fn verdict(&self, attempt: AttemptId, until: u64) -> Input {
        let words = |unfinished| Input::Words { attempt, unfinished, grew: true };
        match self.reads(until) {
            Reads::Request(unfinished) => words(unfinished),
            Reads::PhraseAndRequest | Reads::Slow { .. } => words(0.0),
            Reads::Cough | Reads::Phrase => Input::NoWords { attempt },
            Reads::Stop => Input::Dismissal { attempt },
        }
    }

    fn reads(&self, until: u64) -> Reads {
        self.script.iter().rfind(|said| said.0 <= until).expect("somebody spoke").2
    }

    fn end_turn(&mut self) -> Option<&mut Turn> {
        let open = self.open.take().expect("a turn is open");
        let turn = self.turns.last_mut().filter(|_| open.admitted)?;
        turn.until = open.until;
        Some(turn)
    }

    fn open(&mut self) -> &mut Open {
        self.open.as_mut().expect("a turn is open")
    }

    fn post(&mut self, at: u64, input: Input) {
        self.posted += 1;
        self.queue.insert((at, self.posted), input);
    }

    fn clock(&self, at: Instant) -> u64 {
        (at - self.start).as_micros().div_ceil(1000) as u64
    }
}
