//! The way out, callback side: from the ring to the device's buffer.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use cpal::{FromSample, Sample};
use ringbuf::HeapCons;
use ringbuf::traits::{Consumer, Observer};
use riposte_core::samples_in;

use crate::clock::{AtomicInstant, span};
use crate::played::Loopback;

/// Long enough not to click, short enough to sound like an instant stop.
const FADE: Duration = Duration::from_millis(5);

/// The values of [`PlayState::phase`]. Only the renderer sets `IDLE`, and only the player the others.
pub(crate) mod phase {
    /// The ring is empty, and the renderer leaves the reply's figures alone.
    pub const IDLE: u8 = 0;
    /// More audio may come.
    pub const OPEN: u8 = 1;
    /// The rest of the reply is in the ring.
    pub const COMPLETE: u8 = 2;
    /// Fade out, then empty the ring. Nothing more is pushed.
    pub const STOPPING: u8 = 3;
}

/// The current reply, as both threads see it.
pub(crate) struct PlayState {
    pub phase: AtomicU8,
    pub started: AtomicInstant,
    /// When the last sample taken so far has been heard.
    pub heard_until: AtomicInstant,
    /// Frames taken by the device.
    pub taken: AtomicUsize,
    pub underruns: AtomicU32,
}

/// The callback's half. It never locks, allocates or blocks.
pub(crate) struct Renderer {
    ring: HeapCons<f32>,
    reply: Arc<PlayState>,
    loopback: Arc<Loopback>,
    rate: u32,
    channels: usize,
    /// Frames of silence still owed to a device that has only just opened.
    lead_in: usize,
    fade_length: usize,
    fade_left: usize,
    /// The last block was filled to its end, so running dry now is a new underrun.
    flowing: bool,
}

impl Renderer {
    pub fn new(
        ring: HeapCons<f32>,
        reply: Arc<PlayState>,
        rate: u32,
        channels: u16,
        lead_in: Duration,
    ) -> Self {
        let lead_in = samples_in(lead_in, rate);
        let fade_length = samples_in(FADE, rate);
        let channels = usize::from(channels);
        Self {
            ring,
            reply,
            loopback: Loopback::new(rate),
            rate,
            channels,
            lead_in,
            fade_length,
            fade_left: fade_length,
            flowing: false,
        }
    }

    /// Where it copies all that it renders.
    pub fn loopback(&self) -> Arc<Loopback> {
        self.loopback.clone()
    }

    /// Fills interleaved frames, the first of which will be heard at `heard_at`.
    pub fn render<T: Sample + FromSample<f32>>(&mut self, block: &mut [T], heard_at: Instant)
    where
        f32: FromSample<T>,
    {
        block.fill(T::EQUILIBRIUM);
        let frames = block.len() / self.channels;
        let room = if self.lead_in > 0 { 0 } else { frames };
        self.lead_in = self.lead_in.saturating_sub(frames);

        let phase = self.reply.phase.load(Ordering::Acquire);
        match phase {
            phase::IDLE => {}
            phase::STOPPING => self.fade_out(block, heard_at),
            _ => {
                let taken = self.take(block, room, heard_at, |_| 1.0);
                let ran_dry = taken < room && (self.flowing || taken > 0);
                self.flowing = taken == frames;
                if phase == phase::OPEN {
                    self.reply.underruns.fetch_add(u32::from(ran_dry), Ordering::Relaxed);
                } else if self.ring.is_empty() {
                    self.end_reply();
                }
            }
        }
        let played = block.chunks_exact(self.channels).map(|frame| f32::from_sample(frame[0]));
        self.loopback.record(
            played,
            heard_at,
            self.reply.phase.load(Ordering::Acquire) != phase::IDLE,
        );
    }

    fn fade_out<T: Sample + FromSample<f32>>(&mut self, block: &mut [T], heard_at: Instant) {
        // A reply that is not sounding has nothing to fade, and must not be heard at all.
        let left = if self.flowing { self.fade_left } else { 0 };
        let length = self.fade_length;
        self.fade_left =
            left - self.take(block, left, heard_at, |frame| (left - frame) as f32 / length as f32);
        if self.fade_left == 0 || self.ring.is_empty() {
            self.ring.clear();
            self.end_reply();
        }
    }

    /// Copies up to `limit` samples to every channel, and says how many there were.
    fn take<T>(
        &mut self,
        block: &mut [T],
        limit: usize,
        heard_at: Instant,
        gain: impl Fn(usize) -> f32,
    ) -> usize
    where
        T: Sample + FromSample<f32>,
    {
        // Exactly 1.0 is out of range for the integer formats, and wraps around in the 24-bit ones.
        const CEILING: f32 = 1.0 - f32::EPSILON;
        let mut taken = 0;
        for (frame, sample) in
            block.chunks_exact_mut(self.channels).take(limit).zip(self.ring.iter())
        {
            frame.fill(T::from_sample((sample * gain(taken)).clamp(-1.0, CEILING)));
            taken += 1;
        }
        self.ring.skip(taken);
        if taken > 0 {
            if self.reply.started.load().is_none() {
                self.reply.started.store(heard_at);
            }
            self.reply.heard_until.store(heard_at + span(taken as u64, self.rate));
            self.reply.taken.fetch_add(taken, Ordering::Release);
        }
        taken
    }

    fn end_reply(&mut self) {
        self.flowing = false;
        self.fade_left = self.fade_length;
        self.reply.phase.store(phase::IDLE, Ordering::Release);
    }
}
