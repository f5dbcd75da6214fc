"""An emulated PC with no network, a USB speaker, an HDA microphone and a FAT stick."""

import base64
import json
import os
import socket
import subprocess
import time
from pathlib import Path
from typing import Any

from microphone import Microphone

SPEAKER = {"driver": "usb-audio", "id": "speaker", "audiodev": "speaker", "buffer": 49152}
SPEAKER_RATE = 48000
# On the host's clock. It only turns a hang into a failure.
PATIENCE_S = 3600


class Failure(Exception):
    pass


class Channel:
    """Lines of JSON on a Unix socket, as qemu's monitor and its guest agent both speak."""

    def __init__(self, listener: socket.socket) -> None:
        with listener:
            connection, _ = listener.accept()
        connection.settimeout(PATIENCE_S)
        self._file = connection.makefile("rw")

    def call(self, command: str, arguments: dict[str, Any] | None = None) -> Any:  # noqa: ANN401
        print(json.dumps({"execute": command, "arguments": arguments or {}}), file=self._file)
        self._file.flush()
        return self.await_message("return")["return"]

    def await_message(self, key: str, **wanted: object) -> dict[str, Any]:
        for line in self._file:
            message: dict[str, Any] = json.loads(line)
            if "error" in message:
                raise Failure(f"qemu refused: {message['error']}")
            if key in message and wanted.items() <= (message | message.get("data", {})).items():
                return message
        raise Failure("qemu has ended")


def listen(path: Path) -> socket.socket:
    listener = socket.socket(socket.AF_UNIX)
    listener.settimeout(60)
    listener.bind(str(path))
    listener.listen()
    return listener


class Pc:
    def __init__(self, qemu: list[str], guest: Path, work: Path) -> None:
        self.microphone = Microphone(work)
        self.played = work / "speaker.wav"
        self.console = work / "console.log"
        monitor, agent = listen(work / "monitor"), listen(work / "agent")
        options = [
            ("-accel", "tcg"),
            ("-cpu", "Haswell-noTSX,check=off"),
            # The guest's clock counts instructions, a billion to the second, and skips idle time.
            # So audio keeps up, and time limits hold, however slow or busy the host is.
            ("-icount", "shift=0,sleep=off"),
            ("-rtc", "clock=vm"),
            ("-m", "2G"),
            ("-nic", "none"),
            ("-display", "none"),
            ("-serial", f"file:{self.console}"),
            ("-qmp", f"unix:{work}/monitor"),
            ("-kernel", f"{guest}/vmlinuz"),
            ("-initrd", f"{guest}/initrd.img"),
            ("-append", "root=/dev/vda rw console=ttyS0 quiet mitigations=off"),
            ("-drive", f"if=virtio,format=raw,snapshot=on,file={guest}/root.img"),
            ("-drive", f"if=virtio,format=raw,readonly=on,file=fat:{work}/stick"),
            ("-chardev", f"socket,id=agent,path={work}/agent"),
            ("-device", "virtio-serial"),
            ("-device", "virtserialport,id=agent,chardev=agent,name=org.qemu.guest_agent.0"),
            ("-audiodev", f"wav,id=speaker,out.frequency={SPEAKER_RATE},path={self.played}"),
            ("-device", "qemu-xhci"),
            ("-device", json.dumps(SPEAKER)),
            ("-audiodev", f"{self.microphone.audiodev},id=microphone"),
            ("-device", "intel-hda"),
            ("-device", "hda-micro,audiodev=microphone"),
        ]
        self._process = subprocess.Popen(
            [*qemu, "-nodefaults", "-S", *(word for option in options for word in option)],
            stdin=subprocess.DEVNULL,
            env=os.environ | self.microphone.environment | {"TMPDIR": str(work)},
        )
        try:
            self._monitor, self._agent = Channel(monitor), Channel(agent)
            self._monitor.call("qmp_capabilities")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def boot(self) -> None:
        self._monitor.call("cont")
        self._await_agent()

    def reboot(self) -> None:
        self._start("sudo systemctl reboot")
        self._monitor.await_message("event", event="RESET")
        self._await_agent()

    def unplug_speaker(self) -> None:
        self._monitor.call("device_del", {"id": SPEAKER["id"]})

    def plug_in_speaker(self) -> None:
        self._monitor.call("device_add", SPEAKER)

    def attempt(self, script: str) -> tuple[int, str]:
        """Runs bash as the user `pi`, at home, and gives its status and all that it printed."""
        pid = self._start(script)
        deadline = time.monotonic() + PATIENCE_S
        while not (state := self._agent.call("guest-exec-status", {"pid": pid}))["exited"]:
            if time.monotonic() > deadline:
                raise Failure(f"`{script}` never ended")
            time.sleep(0.5)
        output = base64.b64decode(state.get("out-data", "")).decode(errors="replace")
        return state.get("exitcode", -1), output.strip()

    def run(self, script: str) -> str:
        status, output = self.attempt(script)
        if status != 0:
            raise Failure(f"`{script}` ended with status {status}:\n{output}")
        return output

    def _start(self, script: str) -> int:
        script = f"exec 2>&1; set -e; shopt -s expand_aliases\n{script}"
        arguments = {"arg": ["--login", "pi", "--command", script], "capture-output": True}
        return int(self._agent.call("guest-exec", {"path": "/sbin/runuser", **arguments})["pid"])

    def _await_agent(self) -> None:
        self._monitor.await_message("event", event="VSERPORT_CHANGE", open=True)
