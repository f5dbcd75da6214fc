"""The manual's steps, and then what befalls a machine in use. Each goes on from the one before."""

import json
import shlex
import tomllib

import manual
from pc import Pc
from service import Service, expect

PAGE = "raspberry-pi.md"
CONFIG = "/etc/riposte/config.toml"
PADDING = "/var/cache/riposte/riposte/padding"
MICROPHONE_STATE = "/proc/asound/Intel/pcm0c/sub0/status"
HDA_DRIVER = "/sys/bus/pci/drivers/snd_hda_intel"


class Checks:
    def __init__(self, pc: Pc, service: Service) -> None:
        self._pc = pc
        self._service = service
        installing, self._starting = manual.blocks(PAGE, "sh")
        self._installing = manual.adapt(installing, "arm64", "amd64")
        # Each command has a new shell, where a person would have kept one.
        [self._alias] = [line for line in installing.splitlines() if line.startswith("alias ")]
        self._devices = ""

    def the_package_installs_and_stays_off(self) -> None:
        self._service.until("[[ -d /proc/asound/Intel && -d /proc/asound/Audio ]]")
        self._pc.run(
            "sudo mkdir /media/stick; sudo mount -r /dev/vdb1 /media/stick; cp /media/stick/*.deb ."
        )
        self._devices = self._pc.run(self._installing)
        states = self._service.unit("UnitFileState"), self._service.unit("ActiveState")
        expect(states == ("disabled", "inactive"), f"the unit is {states}")

    def the_documented_device_names_are_listed_and_open(self) -> None:
        [config] = manual.blocks(PAGE, "toml")
        config = manual.adapt(config, '"lite"', '"reference"')
        config = manual.adapt(config, r"(input = .*CARD=)Device", r"\1Intel")
        config = manual.adapt(config, r"(output = .*CARD=)Device", r"\1Audio")
        audio = tomllib.loads(config)["audio"]
        microphones, _, speakers = self._devices.partition("Speakers")
        is_listed = audio["input"] in microphones.split() and audio["output"] in speakers.split()
        expect(is_listed, f"{audio} are not among:\n{self._devices}")
        self._pc.run(f"printf %s {shlex.quote(config)} | sudo tee {CONFIG}")
        self._pc.run(f"{self._alias}\nservice-riposte devices --check")

    def a_bundle_imports_doctor_passes_and_the_unit_starts(self) -> None:
        [importing] = manual.spans("install.md", "riposte models import [^`]+")
        self._pc.run(f"{self._alias}\nservice-{importing}")
        self._pc.run(f"sudo -u riposte install -D -t {PADDING} /media/stick/padding/*")
        self._pc.run(f"sudo -u riposte test {PADDING} -ef ~riposte/.cache/riposte/padding")
        self._pc.run(f"{self._alias}\n{self._starting}")
        self._service.until_shown("listening")
        status = self._service.status()
        expect(status["healthy"] and status["wake_phrases"] == ["computer"], str(status))

    def it_has_its_user_and_its_priorities(self) -> None:
        pid = self._service.unit("MainPID")
        listed = self._pc.run(f"ps -L -o user=,class=,nice= -p {pid}")
        threads = [line.split() for line in listed.splitlines()]
        expect({user for user, _, _ in threads} == {"riposte"}, listed)
        expect(any(policy in ("FF", "RR") for _, policy, _ in threads), listed)
        expect(any(nice == "-10" for _, _, nice in threads), listed)

    def a_spoken_question_is_answered_through_the_card(self) -> None:
        self._service.check_answers()
        journal = self._service.journal()
        expect(" ERROR " not in journal and "denied" not in journal, journal)

    def a_reload_applies_the_config(self) -> None:
        [reloading] = manual.spans(PAGE, "sudo systemctl reload [^`]+")
        pid = self._service.unit("MainPID")
        self._pc.run(f"""sudo sed -i 's/"computer"/["computer", "jeeves"]/' {CONFIG}""")
        self._pc.run(reloading)
        status = self._service.status()
        expect("jeeves" in status["wake_phrases"] and status["pid"] == int(pid), str(status))

    def a_replugged_speaker_works_with_no_restart(self) -> None:
        pid = self._service.unit("MainPID")
        self._pc.unplug_speaker()
        self._service.until_shown("speaker")
        self._pc.plug_in_speaker()
        self._service.until_shown("listening")
        self._service.check_speaks()
        expect(self._service.unit("MainPID") == pid, "the daemon was restarted")

    def a_replugged_microphone_works_with_no_restart(self) -> None:
        """qemu has no USB microphone, so the kernel takes the card from its driver."""
        pid = self._service.unit("MainPID")
        card = self._pc.run(f"basename {HDA_DRIVER}/0000:*")
        self._pc.run(f"echo {card} | sudo tee {HDA_DRIVER}/unbind")
        self._service.until_shown("microphone")
        self._pc.run(f"echo {card} | sudo tee {HDA_DRIVER}/bind")
        self._service.until_shown("listening")
        self._service.check_answers()
        expect(self._service.unit("MainPID") == pid, "the daemon was restarted")

    def a_speaker_that_stays_away_costs_one_restart(self) -> None:
        pid = self._service.unit("MainPID")
        self._pc.unplug_speaker()
        self._service.until_replaced(pid)
        self._service.until_shown("speaker")
        pid = self._service.unit("MainPID")
        # Longer than the unit's WatchdogSec.
        self._pc.run("sleep 40")
        self._pc.plug_in_speaker()
        self._service.until_shown("listening")
        self._service.check_speaks()
        expect(self._service.unit("MainPID") == pid, "the daemon was restarted again")

    def the_watchdog_restarts_a_hung_daemon(self) -> None:
        pid = self._service.unit("MainPID")
        timeouts = self._service.journal().count("Watchdog timeout")
        self._pc.run(f"sudo kill -STOP {pid}")
        self._service.until_replaced(pid)
        self._service.until_shown("listening")
        journal = self._service.journal()
        expect(journal.count("Watchdog timeout") == timeouts + 1, journal)
        self._service.check_speaks()

    def a_timer_and_the_mute_survive_a_reboot(self) -> None:
        self._pc.run("sudo riposte ctl ask 'Set a timer for ten hours.'; sudo riposte ctl mute")
        due = self._timer_due()
        self._pc.reboot()
        self._service.until_shown("muted")
        expect(self._pc.run(f"cat {MICROPHONE_STATE}") == "closed", "the microphone is open")
        moved = self._timer_due() - due
        expect(abs(moved) < 3, f"the timer has moved by {moved:.1f} s")
        self._pc.run("sudo riposte ctl unmute")
        self._service.until(f"grep -q RUNNING {MICROPHONE_STATE}")

    def an_upgrade_restarts_it_with_the_documented_sandbox_changes(self) -> None:
        pid = self._service.unit("MainPID")
        settings = manual.spans(PAGE, "[A-Z][A-Za-z]+=[^`]+")
        drop_in = shlex.quote("\n".join(["[Service]", *settings]))
        # Raspberry Pi OS has this group. `systemctl edit` needs a terminal, and writes this file.
        self._pc.run(
            "sudo groupadd gpio; sudo install -d -o riposte /srv/notes\n"
            "sudo mkdir /etc/systemd/system/riposte.service.d\n"
            f"echo {drop_in} | sudo tee /etc/systemd/system/riposte.service.d/override.conf\n"
            "sudo dpkg --install riposte_*.deb"
        )
        self._service.until_replaced(pid)
        expect(self._service.unit("ReadWritePaths") == "/srv/notes", "the drop-in was not read")
        self._service.until_shown("listening")
        self._service.check_speaks()

    def removal_stops_it_and_leaves_its_data(self) -> None:
        self._pc.run("sudo apt-get remove --yes riposte")
        expect(self._pc.attempt("pgrep -u riposte") == (1, ""), "it still runs")
        expect(not self._pc.run("find /etc/systemd -name riposte.service"), "it is still enabled")
        self._pc.run("sudo -u riposte test -d /var/lib/riposte/.local/share/riposte/models")

    def _timer_due(self) -> float:
        now, status = self._pc.run("date +%s.%N; sudo riposte ctl status --json").splitlines()
        timers = json.loads(status)["timers"]
        expect(len(timers) == 1, f"the timers are {timers}")
        return float(now) + float(timers[0]["left_ms"]) / 1000
