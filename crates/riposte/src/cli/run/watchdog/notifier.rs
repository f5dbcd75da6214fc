//! What systemd is told, by the protocol of sd_notify(3). Without `NOTIFY_SOCKET` it does nothing.

use std::sync::{Arc, Once};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};
use riposte_audio::Health;
use riposte_pipeline::Controls;
use riposte_server::ServerState;
use sd_notify::NotifyState::{self, ExtendTimeoutUsec, Ready, Status, Stopping, Watchdog};

use crate::cli::progress::Bar;
use crate::config::keys::Keys;
use crate::select::Selector;

const EVERY: Duration = Duration::from_secs(1);
/// Each sign of progress in a download buys this long, which also covers loading the models.
const TO_START: Duration = Duration::from_secs(600);
/// A device that opens and passes nothing looks well for a few seconds.
const PROVEN: Duration = Duration::from_secs(10);

/// A selector that shows its downloads, to systemd as well: a first start may take hours.
pub(in crate::cli::run) fn selector(keys: &Keys) -> Result<Selector<'_>> {
    let mut bar = Bar::default();
    let mut told = None::<Instant>;
    Ok(Selector::new(keys)?.with_progress(Box::new(move |id, progress| {
        if progress.is_none() || told.is_none_or(|told| told.elapsed() >= EVERY) {
            told = Some(Instant::now());
            let doing = if progress.is_some() { "fetching" } else { "done with" };
            notify(&[Status(&format!("{doing} {id}")), extension(TO_START)]);
        }
        bar.show(id, progress);
    })))
}

/// Says that the daemon is stopping when it is dropped.
pub(in crate::cli::run) struct Notifier(Option<(Sender<()>, JoinHandle<()>)>);

impl Notifier {
    pub(in crate::cli::run) fn start(
        state: &Arc<ServerState>,
        devices: Vec<Health>,
        controls: Controls,
    ) -> Result<Self> {
        if std::env::var_os("NOTIFY_SOCKET").is_none() {
            return Ok(Self(None));
        }
        let state = state.clone();
        let (ready, readiness) = bounded(1);
        let take_snapshot = move || Snapshot {
            problems: state.problems(),
            devices_lost: devices.iter().filter(|device| !device.is_flowing()).count(),
            is_muted: controls.is_muted(),
        };
        let thread = std::thread::Builder::new().name("notifier".into());
        let thread = thread.spawn(move || report(&readiness, take_snapshot));
        Ok(Self(Some((ready, thread.context("cannot start a thread")?))))
    }

    pub(in crate::cli::run) fn ready(&self) {
        if let Some((ready, _)) = &self.0 {
            _ = ready.try_send(());
        }
    }
}

impl Drop for Notifier {
    fn drop(&mut self) {
        if let Some((ready, thread)) = self.0.take() {
            drop(ready);
            drop(thread.join());
        }
    }
}

/// Returns when `readiness` is hung up.
fn report(readiness: &Receiver<()>, take_snapshot: impl Fn() -> Snapshot) {
    if readiness.recv().is_err() {
        return;
    }
    let limit = sd_notify::watchdog_enabled();
    let pause = limit.map_or(EVERY, |limit| EVERY.min(limit / 4));
    let mut policy = RestartPolicy::default();
    let mut shown = String::new();
    notify(&[Ready]);
    loop {
        let snapshot = take_snapshot();
        let status = snapshot.status();
        if status != shown {
            notify(&[Status(&status)]);
            shown = status;
        }
        match (policy.decide(&snapshot, pause), limit) {
            (WatchdogAction::Ping, Some(_)) => notify(&[Watchdog]),
            (WatchdogAction::Extend, Some(limit)) => notify(&[extension(limit)]),
            _ => {}
        }
        if readiness.recv_timeout(pause) == Err(RecvTimeoutError::Disconnected) {
            return notify(&[Stopping]);
        }
    }
}

struct Snapshot {
    /// One for each lost device, and one for each other fault.
    problems: Vec<String>,
    devices_lost: usize,
    is_muted: bool,
}

impl Snapshot {
    fn status(&self) -> String {
        match self.problems[..] {
            [] if self.is_muted => "muted".into(),
            [] => "listening".into(),
            _ => self.problems.join("; "),
        }
    }
}

#[derive(Debug, PartialEq)]
enum WatchdogAction {
    Ping,
    /// A device is missing, and a restart would do more harm than good.
    Extend,
    /// systemd hears nothing, and restarts the daemon if that lasts.
    Expire,
}

/// A restart may bring back a device that had been working, but not one that this process never
/// had. So an unplugged device costs one restart, and not one a minute for as long as it is away.
#[derive(Default)]
struct RestartPolicy {
    healthy_for: Duration,
}

impl RestartPolicy {
    fn decide(&mut self, snapshot: &Snapshot, since_last: Duration) -> WatchdogAction {
        if snapshot.problems.is_empty() {
            self.healthy_for += since_last;
            return WatchdogAction::Ping;
        }
        let had_worked = self.healthy_for >= PROVEN;
        if !had_worked {
            self.healthy_for = Duration::ZERO;
        }
        if snapshot.problems.len() > snapshot.devices_lost || had_worked {
            WatchdogAction::Expire
        } else {
            WatchdogAction::Extend
        }
    }
}

/// It puts off the watchdog as well as the time limit on starting.
fn extension(by: Duration) -> NotifyState<'static> {
    ExtendTimeoutUsec(by.as_micros().try_into().unwrap_or(u32::MAX))
}

fn notify(states: &[NotifyState<'_>]) {
    static WARNED: Once = Once::new();
    if let Err(error) = sd_notify::notify(states) {
        WARNED.call_once(|| tracing::warn!("cannot reach systemd at NOTIFY_SOCKET: {error}"));
    }
}

#[cfg(test)]
mod tests {
    use super::WatchdogAction::{Expire, Extend, Ping};
    use super::*;

    fn snapshot(problems: usize, devices_lost: usize) -> Snapshot {
        Snapshot { problems: vec![String::new(); problems], devices_lost, is_muted: false }
    }

    #[test]
    fn a_device_that_never_worked_is_waited_for_however_often_it_flickers() {
        let mut policy = RestartPolicy::default();
        for _ in 0..100 {
            assert_eq!(policy.decide(&snapshot(0, 0), PROVEN / 4), Ping);
            assert_eq!(policy.decide(&snapshot(2, 2), PROVEN), Extend);
        }
        assert_eq!(policy.decide(&snapshot(2, 1), EVERY), Expire);
    }

    #[test]
    fn a_device_that_had_worked_is_worth_a_restart() {
        let mut policy = RestartPolicy::default();
        assert_eq!(policy.decide(&snapshot(0, 0), PROVEN), Ping);
        assert_eq!(policy.decide(&snapshot(1, 1), EVERY), Expire);
        assert_eq!(policy.decide(&snapshot(0, 0), EVERY), Ping);
    }
}
