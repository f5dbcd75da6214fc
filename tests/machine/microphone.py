"""What the emulated microphone hears: a faint hiss, and speech when asked."""

import contextlib
import os
import queue
import random
import threading
import wave
from array import array
from pathlib import Path

RATE = 22050
TICK_US = 5000
# About -60 dBFS, as `riposte doctor` takes pure silence for a fault.
HISS = 50


class Microphone:
    """qemu cannot record from a file, but it can from ALSA, which can read a pipe."""

    def __init__(self, folder: Path) -> None:
        self._pipe = folder / "microphone"
        self._speech: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        os.mkfifo(self._pipe)
        config = folder / "alsa.conf"
        config.write_text(
            "pcm.room { type file; slave.pcm { type null }; format raw; "
            f'file "/dev/null"; infile "{self._pipe}" }}\n'
        )
        self.environment = {"ALSA_CONFIG_PATH": str(config)}
        # A pipe has no pace of its own, so qemu takes one bufferful at each tick of its timer.
        # The rate is rounded to make that a whole number of samples.
        self.audiodev = (
            f"alsa,timer-period={TICK_US},in.buffer-length={TICK_US},in.period-length=1000,"
            f"in.dev=room,in.try-poll=off,in.frequency={round(RATE, -3)},in.channels=1,"
            "out.dev=room,out.try-poll=off"
        )
        threading.Thread(target=self._feed, daemon=True).start()

    def hear(self, recording: Path) -> None:
        with wave.open(str(recording)) as file:
            if (file.getframerate(), file.getnchannels(), file.getsampwidth()) != (RATE, 1, 2):
                raise ValueError(f"{recording} is not 16-bit mono at {RATE} Hz")
            self._speech.put(file.readframes(file.getnframes()))

    def _feed(self) -> None:
        # Opened for reading too, so that it stays whole while qemu closes and reopens its end.
        with self._pipe.open("r+b", buffering=0) as pipe:
            while True:
                sound = array("h", random.choices(range(-HISS, HISS), k=RATE // 10)).tobytes()
                with contextlib.suppress(queue.Empty):
                    sound = self._speech.get_nowait()
                pipe.write(sound)
