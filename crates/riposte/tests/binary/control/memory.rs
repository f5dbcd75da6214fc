//! What a daemon holds between conversations.
#![cfg(target_os = "linux")]

use super::served::Served;
use crate::harness::wait_until;

#[test]
fn an_idle_daemon_gives_back_what_its_last_reply_needed() {
    let daemon = Served::start("", &[]);
    let resident_mb = || {
        let status = std::fs::read_to_string(format!("/proc/{}/status", daemon.child.id()));
        let status = status.unwrap();
        let size = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
        size.trim_end_matches("kB").trim().parse::<u64>().unwrap() / 1024
    };
    let text = "The ferry leaves the harbour at dawn and crosses the bay before the wind gets up.";
    let mut saying = daemon.home.command(&["ctl", "say", text]).spawn().unwrap();
    let mut most = 0;
    wait_until("the announcement", || {
        most = most.max(resident_mb());
        saying.try_wait().unwrap().is_some()
    });
    assert!(saying.wait().unwrap().success());
    wait_until("memory to be given back", || resident_mb() + 15 < most);
}
