"""Runs the real program for the clients' tests, in a private home and on loopback."""

import contextlib
import http.client
import os
import socket
import subprocess
import time
import wave
from pathlib import Path

import pytest

HOST = "127.0.0.1"


class Home:
    """Private folders to run `riposte` in, with no sound server."""

    def __init__(self, path):
        self.path = path
        data = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share"
        (path / "alsa.conf").touch()
        self.environment = os.environ | {
            "RIPOSTE_MODELS": os.environ.get("RIPOSTE_MODELS") or f"{data}/riposte/models",
            "XDG_CONFIG_HOME": f"{path}/config",
            "XDG_STATE_HOME": f"{path}/state",
            "XDG_RUNTIME_DIR": str(path),
            "PULSE_SERVER": f"unix:{path}/no-server",
            "ALSA_CONFIG_PATH": f"{path}/alsa.conf",
        }

    def command(self, *args):
        binary = os.environ.get("RIPOSTE_BINARY")
        assert binary, "run these tests with scripts/test-clients"
        return [binary, "--profile", "reference", *map(str, args)]

    def run(self, *args):
        """The output of a command that must succeed."""
        done = subprocess.run(
            self.command(*args), env=self.environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout


class Daemon(Home):
    """`riposte run` with HTTP at `port` and Wyoming at `wyoming_port`."""

    host = HOST

    def __init__(self, path):
        super().__init__(path)
        with socket.create_server((HOST, 0)) as one, socket.create_server((HOST, 0)) as two:
            self.port, self.wyoming_port = one.getsockname()[1], two.getsockname()[1]
        self.url = f"http://{HOST}:{self.port}"
        self.log = path / "daemon.log"

    @contextlib.contextmanager
    def running(self, *settings):
        settings = [
            "audio.input=none",
            "audio.output=none",
            f"server.listen={HOST}:{self.port}",
            "wyoming.enabled=true",
            f"wyoming.listen={HOST}:{self.wyoming_port}",
            # A busy machine must not make a test's request stale.
            "queue.max_wait_ms=60000",
            *settings,
        ]
        command = self.command("run", *(f"--set={setting}" for setting in settings))
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                command, env=self.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        try:
            while not (is_healthy(self.port) and is_open(self.wyoming_port)):
                assert self.process.poll() is None, self.log.read_text()
                time.sleep(0.05)
            yield self
            self.stop()
        finally:
            self.process.kill()
            self.process.wait()

    def stop(self):
        self.process.terminate()
        assert self.process.wait(timeout=60) == 0, self.log.read_text()


def is_healthy(port):
    with contextlib.closing(http.client.HTTPConnection(HOST, port)) as connection:
        try:
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
        except ConnectionError:
            return False


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@pytest.fixture(scope="session")
def daemon(tmp_path_factory):
    """One daemon for the whole run."""
    with Daemon(tmp_path_factory.mktemp("daemon")).running() as daemon:
        yield daemon


@pytest.fixture
def start_daemon(tmp_path_factory):
    """Starts a daemon for one test, with settings of its own such as `queue.max_clients=1`."""
    with contextlib.ExitStack() as stack:
        yield lambda *settings: stack.enter_context(
            Daemon(tmp_path_factory.mktemp("daemon")).running(*settings)
        )


@pytest.fixture(scope="session")
def speech(tmp_path_factory):
    """`speech(text, rate)` gives 16-bit mono samples as bytes. The voice varies at random."""
    home, spoken = Home(tmp_path_factory.mktemp("speech")), {}

    def speech(text, rate=16000):
        if text not in spoken:
            spoken[text] = home.path / f"{len(spoken)}.wav"
            home.run("say", text, "--output", spoken[text])
        with wave.open(str(spoken[text])) as recording:
            assert (recording.getsampwidth(), recording.getnchannels()) == (2, 1)
            samples = recording.readframes(recording.getnframes())
            return resampled(samples, recording.getframerate(), rate)

    return speech


def resampled(samples, rate, new_rate):
    """Linear interpolation, which is enough for speech to be understood."""
    old = memoryview(samples).cast("h")
    new = memoryview(bytearray((len(old) - 1) * new_rate // rate * 2)).cast("h")
    for index in range(len(new)):
        at, part = divmod(index * rate, new_rate)
        new[index] = old[at] + (old[at + 1] - old[at]) * part // new_rate
    return new.tobytes()
