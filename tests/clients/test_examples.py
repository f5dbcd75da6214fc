"""The examples that work a daemon through `riposte ctl`."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def with_riposte_on_the_path(daemon, folder):
    (folder / "riposte").symlink_to(os.environ["RIPOSTE_BINARY"])
    return daemon.environment | {"PATH": f"{folder}:{os.environ['PATH']}"}


def test_the_event_subscriber_prints_an_exchange(daemon, tmp_path):
    command = [sys.executable, EXAMPLES / "events.py", "1"]
    environment = with_riposte_on_the_path(daemon, tmp_path)
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as example:
        # It may not have subscribed by the first request.
        for _ in range(20):
            answer = daemon.run("ctl", "ask", "What is two plus two?").strip()
            if example.poll() is not None:
                break
        printed = example.communicate(timeout=60)[0]
    assert printed.startswith(f"'What is two plus two?' -> {answer!r} (")


def test_the_hotkey_works_the_talk_button(start_daemon, tmp_path):
    daemon = start_daemon("mode=push-to-talk", "wake.listen_s=600")
    environment = with_riposte_on_the_path(daemon, tmp_path)

    def state_after(movement, wanted):
        subprocess.run([EXAMPLES / "push-to-talk.sh", movement], env=environment, check=True)
        for _ in range(600):
            state = json.loads(daemon.run("ctl", "status", "--json"))["state"]
            if state == wanted:
                break
            time.sleep(0.1)
        return state

    assert state_after("down", "listening") == "listening"
    # Anything shorter would be a tap.
    time.sleep(1)
    assert state_after("up", "asleep") == "asleep"
    assert state_after("toggle", "listening") == "listening"
    daemon.run("ctl", "say", "--no-wait", "This goes on for a long time. " * 20)
    while json.loads(daemon.run("ctl", "status", "--json"))["state"] != "speaking":
        time.sleep(0.1)
    assert state_after("toggle", "asleep") == "asleep"
