//! Which volumes are to be given back.
//!
//! A sound server remembers each program's last volume. So a program that stops while it is turned
//! down, or outlives a crash of this one, would stay quiet for good if this were not kept on disk.

use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Stream;

const VERSION: u32 = 1;
/// The server's scale is cubic, so half is 18 dB down.
const DIVISOR: u32 = 2;
/// PipeWire keeps volumes as floats, and gives them back a step or two off.
const ROUNDING: u32 = 8;
const MOST_ENTRIES: usize = 64;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Entry {
    application: String,
    /// Of each channel, before it was turned down.
    volume: Vec<u32>,
    /// The program's other streams at the time, whose volumes say nothing of what the server remembers.
    bystanders: Vec<u32>,
}

impl Entry {
    /// A program's next stream may have other channels, which then all get the loudest's volume.
    fn volume_for(&self, stream: &Stream) -> Vec<u32> {
        if stream.volume.len() == self.volume.len() {
            return self.volume.clone();
        }
        vec![self.volume.iter().copied().max().unwrap_or_default(); stream.volume.len()]
    }

    fn has_lowered(&self, stream: &Stream) -> bool {
        let is_lowered = |(before, now): (u32, &u32)| (before / DIVISOR).abs_diff(*now) <= ROUNDING;
        self.application == stream.application
            && self.volume_for(stream).into_iter().zip(&stream.volume).all(is_lowered)
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    lowered: Vec<Entry>,
}

/// A stream's index, and the volume to give it.
pub type Change = (u32, Vec<u32>);

pub struct Ledger {
    path: PathBuf,
    entries: Vec<Entry>,
    saved: Vec<Entry>,
}

impl Ledger {
    pub fn load(path: PathBuf) -> Self {
        let stored = std::fs::read(&path).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let stored = stored.filter(|stored: &Stored| stored.version == VERSION);
        let entries = stored.map(|stored| stored.lowered).unwrap_or_default();
        Self { path, saved: entries.clone(), entries }
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Notes each stream that is still to be turned down.
    pub fn lower(&mut self, streams: &[Stream]) -> Vec<Change> {
        let is_lowered = |stream| self.entries.iter().any(|entry| entry.has_lowered(stream));
        let loud: Vec<_> = streams.iter().filter(|it| it.competes && !is_lowered(it)).collect();
        let mut changes = Vec::new();
        for Stream { index, application, volume, .. } in loud {
            let others =
                streams.iter().filter(|it| it.application == *application && it.index != *index);
            self.entries.push(Entry {
                application: application.clone(),
                volume: volume.clone(),
                bystanders: others.map(|it| it.index).collect(),
            });
            changes.push((*index, volume.iter().map(|channel| channel / DIVISOR).collect()));
        }
        self.entries.drain(..self.entries.len().saturating_sub(MOST_ENTRIES));
        changes
    }

    /// A stream whose volume the user has changed meanwhile is left as it is.
    pub fn restorations(&self, streams: &[Stream]) -> Vec<Change> {
        let restore = |stream: &Stream| {
            let entry = self.entries.iter().rfind(|entry| entry.has_lowered(stream))?;
            Some((stream.index, entry.volume_for(stream)))
        };
        streams.iter().filter_map(restore).collect()
    }

    /// Keeps only the entries whose stream has ended, and has had no successor.
    pub fn settle(&mut self, streams: &[Stream]) {
        self.entries.retain(|entry| {
            let mut own = streams.iter().filter(|it| it.application == entry.application);
            own.all(|it| entry.bystanders.contains(&it.index))
        });
    }

    pub fn save(&mut self) -> io::Result<()> {
        if self.entries != self.saved {
            let stored = Stored { version: VERSION, lowered: self.entries.clone() };
            riposte_os::file::write_private(&self.path, &serde_json::to_vec(&stored)?)?;
            self.saved = stored.lowered;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stream(index: u32, application: &str, volume: &[u32]) -> Stream {
        Stream { index, application: application.into(), volume: volume.into(), competes: true }
    }

    #[test]
    fn a_stream_is_lowered_once_and_a_change_by_the_user_stands() {
        let mut ledger = Ledger::load("/nonexistent".into());
        let call = Stream { competes: false, ..stream(3, "call", &[1000]) };
        let before = [stream(1, "radio", &[1000, 800]), stream(2, "film", &[1000]), call];
        assert_eq!(ledger.lower(&before), [(1, vec![500, 400]), (2, vec![500])]);
        assert_eq!(ledger.lower(&[stream(1, "radio", &[501, 400])]), []);

        let after = [stream(1, "radio", &[501, 400]), stream(2, "film", &[700])];
        assert_eq!(ledger.restorations(&after), [(1, vec![1000, 800])]);
        ledger.settle(&after);
        assert!(ledger.is_empty());
    }

    #[test]
    fn a_program_that_stopped_while_lowered_is_restored_when_it_returns_even_after_a_crash() {
        let folder = tempfile::tempdir().unwrap();
        let mut ledger = Ledger::load(folder.path().join("ducked.json"));
        let paused = || Stream { competes: false, ..stream(2, "radio", &[1000]) };
        ledger.lower(&[stream(1, "radio", &[1000, 1000]), paused()]);
        ledger.settle(&[paused()]);
        ledger.save().unwrap();
        let ledger = Ledger::load(folder.path().join("ducked.json"));
        assert_eq!(ledger.restorations(&[stream(9, "radio", &[500])]), [(9, vec![1000])]);
    }
}
