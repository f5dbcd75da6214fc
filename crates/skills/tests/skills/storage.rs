//! The timer file across restarts, kills and damage.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use riposte_skills::{Now, StoreError};
use tempfile::TempDir;

use crate::{HOUR, Host, MINUTE, start};

fn with_timer() -> (TempDir, PathBuf, Host) {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("state/timers.json");
    let mut host = Host::open(Some(&file), start());
    host.say("set a tea timer for ten minutes");
    assert!(host.skills.lock().take_problem().is_none());
    (folder, file, host)
}

/// Nothing is written on drop, so this is also what a kill leaves.
fn kill(host: Host) -> Now {
    host.now
}

fn reboot(host: Host) -> Now {
    Now { boot: Some("second"), uptime: Duration::from_secs(5), ..kill(host) }
}

#[test]
fn a_restart_in_the_same_boot_goes_by_elapsed_time() {
    let (_folder, file, mut host) = with_timer();
    host.wait(MINUTE);
    host.jump(86_400);
    assert_eq!(Host::open(Some(&file), kill(host)).due_in(), Some(9 * MINUTE));
}

#[test]
fn a_reboot_goes_by_the_wall_clock_as_last_seen() {
    let (_folder, file, mut host) = with_timer();
    host.jump(86_400);
    host.due_in();
    host.wait(MINUTE);
    assert_eq!(Host::open(Some(&file), reboot(host)).due_in(), Some(9 * MINUTE));
}

#[test]
fn what_fell_due_while_off_rings_once_and_says_so() {
    let (_folder, file, mut host) = with_timer();
    host.wait(HOUR);
    let mut host = Host::open(Some(&file), reboot(host));
    assert_eq!(host.due_in(), Some(0));
    assert_eq!(host.ring().unwrap(), "Your tea timer was due 50 minutes ago, while I was off.");
    assert_eq!(host.ring(), None);
    assert_eq!(Host::open(Some(&file), kill(host)).due_in(), None);
}

#[test]
fn a_missed_reminder_is_kept_until_somebody_is_there_to_hear_it() {
    let (_folder, file, mut host) = with_timer();
    host.say("cancel the timer");
    host.say("remind me in ten minutes to call the dentist");
    host.wait(HOUR);
    for _restart in 0..2 {
        host = Host::open(Some(&file), kill(host));
        assert!(host.ring().unwrap().contains("dentist"));
        assert_eq!((host.ring(), host.due_in()), (None, None));
        assert!(!host.skills.lock().listing(&host.now)[0].ringing);
        assert!(!host.skills.lock().dismiss(&host.now), "a later \"stop\" is for something else");
    }
    host.skills.lock().note_presence();
    assert_eq!(host.due_in(), Some(0));
    assert!(host.ring().unwrap().contains("dentist"));
    assert_eq!(host.ring(), None);
    assert_eq!(Host::open(Some(&file), kill(host)).due_in(), None);
}

#[test]
fn ringing_and_pausing_survive_a_restart() {
    let (_folder, file, mut host) = with_timer();
    host.say("pause the timer");
    host.say("one minute timer");
    host.wait(MINUTE);
    let ringing = host.ring();
    let mut host = Host::open(Some(&file), kill(host));
    assert_eq!([host.ring(), host.ring()], [ringing.clone(), ringing]);
    host.talk("check the tea timer => The tea timer is paused with 10 minutes left.");
}

#[test]
fn a_kill_in_mid_write_leaves_the_old_timers() {
    let (_folder, file, host) = with_timer();
    fs::write(file.with_added_extension("new"), "{\"vers").unwrap();
    let mut host = Host::open(Some(&file), kill(host));
    assert_eq!(host.due_in(), Some(10 * MINUTE));
    assert!(host.skills.lock().take_problem().is_none());
}

#[test]
fn damaged_and_newer_files_are_kept_aside() {
    let (_folder, file, host) = with_timer();
    drop(host);
    let good = fs::read_to_string(&file).unwrap();
    let cases = [
        (String::new(), "damaged"),
        (good[..good.len() / 2].to_owned(), "damaged"),
        (good.replace("600000", "-1"), "damaged"),
        (good.replace("\"version\": 1", "\"version\": 2"), "upgrade"),
    ];
    for (contents, advice) in &cases {
        fs::write(&file, contents).unwrap();
        let mut host = Host::open(Some(&file), start());
        let message = host.skills.lock().take_problem().unwrap().to_string();
        assert!(message.contains(advice) && message.contains("timers.json.kept-"), "{message}");
        host.say("one minute timer");
        assert_eq!(Host::open(Some(&file), kill(host)).due_in(), Some(MINUTE));
    }
    for (index, (contents, _)) in cases.iter().enumerate() {
        let kept = file.with_added_extension(format!("kept-{}", index + 1));
        assert_eq!(&fs::read_to_string(kept).unwrap(), contents);
    }
}

#[test]
fn timers_work_while_saving_fails_and_are_saved_when_it_recovers() {
    let (_folder, file, mut host) = with_timer();
    let obstacle = file.with_added_extension("new");
    fs::create_dir(&obstacle).unwrap();
    host.say("two minute timer");
    assert!(matches!(host.skills.lock().take_problem(), Some(StoreError::Save { .. })));
    host.wait(30);
    assert_eq!(host.due_in(), Some(90));
    assert!(host.skills.lock().take_problem().is_none());
    fs::remove_dir(obstacle).unwrap();
    host.wait(30);
    host.due_in();
    assert_eq!(Host::open(Some(&file), kill(host)).due_in(), Some(60));
}

#[test]
fn a_second_process_leaves_the_file_alone() {
    let (_folder, file, host) = with_timer();
    let mut second = Host::open(Some(&file), start());
    assert!(matches!(second.skills.lock().take_problem(), Some(StoreError::InUse { .. })));
    second.say("one minute timer");
    assert_eq!(Host::open(Some(&file), kill(host)).due_in(), Some(10 * MINUTE));
}
