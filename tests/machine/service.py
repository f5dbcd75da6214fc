"""The system unit on the emulated PC, as its owner sees and hears it."""

import json
import shlex
import subprocess
import wave
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pc import SPEAKER_RATE, Failure, Pc

WAV_HEADER = 44
FRAME = 4


def expect(is_so: bool, complaint: str) -> None:
    if not is_so:
        raise Failure(complaint)


class Service:
    def __init__(self, pc: Pc, work: Path) -> None:
        self._pc = pc
        self._work = work

    def unit(self, name: str) -> str:
        """One of systemd's properties."""
        return self._pc.run(f"systemctl show riposte --value --property {name}")

    def status(self) -> dict[str, Any]:
        status: dict[str, Any] = json.loads(self._pc.run("sudo riposte ctl status --json"))
        return status

    def journal(self) -> str:
        return self._pc.run("sudo journalctl -u riposte --boot --output short-monotonic")

    def until(self, condition: str, seconds: int = 120) -> None:
        """Waits for a command to succeed, by the guest's clock."""
        loop = f"until {condition}; do sleep 1; done"
        self._pc.run(f"timeout {seconds} bash -c {shlex.quote(loop)}")

    def until_shown(self, text: str) -> None:
        """Waits for `systemctl status` to say `text` of a running unit."""
        shown = f"systemctl show riposte --property StatusText | grep -q {shlex.quote(text)}"
        self.until(f"systemctl is-active --quiet riposte && {shown}")

    def until_replaced(self, pid: str) -> None:
        self.until(f"! systemctl show riposte --value --property MainPID | grep -qxE '0|{pid}'")

    @contextmanager
    def saying(self, *words: str) -> Iterator[None]:
        """What reaches the sound card meanwhile must have one of `words`, as the host hears it."""
        start = self._pc.played.stat().st_size
        yield
        # qemu writes the file in blocks, and the card is some way behind the program.
        self._pc.run("sleep 1")
        played = self._pc.played.read_bytes()[max(start - start % FRAME, WAV_HEADER) :]
        frames = [played[at : at + FRAME] for at in range(0, len(played) - FRAME, FRAME)]
        loud = [index for index, frame in enumerate(frames) if any(frame)]
        expect(bool(loud), "only silence reached the sound card")
        clip = self._work / "heard.wav"
        with wave.open(str(clip), "wb") as file:
            file.setparams((2, 2, SPEAKER_RATE, 0, "NONE", ""))
            file.writeframes(b"".join(frames[loud[0] : loud[-1] + SPEAKER_RATE // 2]))
        riposte = [f"{self._work}/deb/usr/bin/riposte", "--config=/dev/null", "--profile=reference"]
        heard = subprocess.check_output([*riposte, "transcribe", clip], text=True).strip()
        expect(any(word in heard.lower() for word in words), f"the card played: {heard}")

    def check_speaks(self) -> None:
        with self.saying("dinner"):
            self._pc.run("sudo riposte ctl say 'Dinner is ready.'")

    def check_answers(self) -> None:
        """Asks aloud, at the microphone."""
        self._pc.run("rm -f events; sudo riposte ctl events >events 2>&1 </dev/null &\nsleep 1")
        with self.saying("56", "fifty"):
            self._pc.microphone.hear(self._work / "question.wav")
            self.until("grep -q reply_finished events")
