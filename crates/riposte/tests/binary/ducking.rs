//! Other programs' sound, on both sound servers.

use std::process::Stdio;

use riposte_testkit::pulse::PulseServer;

use crate::harness::{Home, Process, wait_until};

fn start(home: &Home, room: &PulseServer, more: &[&str]) -> Process {
    _ = std::fs::remove_file(home.path("events.jsonl"));
    let args = ["run", "--events", "events.jsonl", "--set", "server.listen=off"];
    let mut command = home.command(&args);
    let daemon = Process::start(command.args(more).envs(room.env()).stdout(Stdio::null()));
    home.await_event("ready");
    daemon
}

fn announce(home: &Home) -> Process {
    Process::start(&mut home.command(&["ctl", "say", &"The train is late. ".repeat(40)]))
}

#[test]
fn music_is_turned_down_for_a_reply_and_comes_back_even_after_a_kill() {
    for mut room in [PulseServer::start(), PulseServer::pipewire()] {
        let home = Home::new();
        room.play_as("radio");
        let await_volume =
            |percent| wait_until("a volume", || room.volume_of("radio") == Some(percent));
        let mut daemon = start(&home, &room, &[]);

        let _saying = announce(&home);
        await_volume(50);
        assert_eq!(room.pactl("list sink-inputs").matches(" 50% ").count(), 1, "it lowered itself");
        home.ok(&["ctl", "stop"]);
        await_volume(100);

        let _saying = announce(&home);
        await_volume(50);
        daemon.stop("KILL");
        let _daemon = start(&home, &room, &[]);
        await_volume(100);
    }
}
