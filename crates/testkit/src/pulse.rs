//! A private PulseAudio server with a virtual microphone and speaker.

use std::fs::{self, File};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// How `pacat` plays and records here.
const RAW: [&str; 4] = ["--raw", "--format=float32ne", "--rate=16000", "--channels=1"];

/// The server, stopped on drop. Its default source is named `microphone` and its default sink `speaker`.
pub struct PulseServer {
    /// The server first, then its clients.
    children: Vec<Child>,
    home: TempDir,
}

impl PulseServer {
    /// Starts a server whose devices are mono floats at 48 kHz.
    pub fn start() -> Self {
        Self::with_format("format=float32le rate=48000 channels=1")
    }

    /// Starts a server whose devices have `format`, such as `format=s32le rate=48000 channels=4`.
    pub fn with_format(format: &str) -> Self {
        let mut server =
            Self { children: Vec::new(), home: tempfile::tempdir().expect("a temporary folder") };
        // Without `norewinds`, an idle null sink renders 2 s ahead and new streams wait for that.
        let script = format!(
            "load-module module-null-sink sink_name=mouth norewinds=1 {format}\n\
             load-module module-null-sink sink_name=speaker norewinds=1 {format}\n\
             load-module module-remap-source source_name=microphone master=mouth.monitor remix=no\n\
             set-default-source microphone\n\
             set-default-sink speaker\n\
             load-module module-native-protocol-unix auth-anonymous=1 socket={}\n",
            server.path("socket"),
        );
        fs::write(server.path("server.pa"), script).expect("writing the server's script");
        fs::write(server.path("alsa.conf"), "pcm.default { type pulse }\n")
            .expect("writing ALSA's configuration");

        let mut daemon = server.command("pulseaudio");
        daemon.args([
            "-n",
            "--daemonize=no",
            "--use-pid-file=no",
            "--disable-shm",
            "-F",
            &server.path("server.pa"),
        ]);
        // Should the test be killed, the server leaves once the recorder below has lost its reader.
        daemon
            .arg("--exit-idle-time=20")
            .stderr(File::create(server.path("log")).expect("creating the log"));
        server.spawn(&mut daemon);
        server.wait_until("start", || {
            server.command("pactl").arg("info").output().is_ok_and(|output| output.status.success())
        });

        let mut recorder = server.command("pacat");
        recorder.args(RAW).args(["--record", "--device=speaker.monitor", "--latency-msec=50"]);
        let mut heard =
            server.spawn(recorder.stdout(Stdio::piped())).stdout.take().expect("stdout is piped");
        let mut tape = File::create(server.path("tape")).expect("creating the recording");
        thread::spawn(move || std::io::copy(&mut heard, &mut tape));
        server.wait_until("record", || !server.recording().is_empty());
        server
    }

    /// The variables that point a process at this server alone, directly or through ALSA.
    pub fn env(&self) -> Vec<(&'static str, String)> {
        vec![
            ("PULSE_SERVER", format!("unix:{}", self.path("socket"))),
            ("PULSE_RUNTIME_PATH", self.path("run")),
            ("PULSE_COOKIE", self.path("cookie")),
            ("ALSA_CONFIG_PATH", self.path("alsa.conf")),
        ]
    }

    /// Plays 16 kHz `samples` into the microphone, and returns when they have been played.
    pub fn say(&self, samples: &[f32]) {
        let mut player = self.command("pacat");
        player.args(RAW).args(["--playback", "--device=mouth", "--latency-msec=500"]);
        crate::pipe(
            &mut player,
            &samples.iter().flat_map(|sample| sample.to_ne_bytes()).collect::<Vec<_>>(),
        );
    }

    /// All that the speaker has played since the start, silence included, at 16 kHz. It lags by about 50 ms.
    pub fn recording(&self) -> Vec<f32> {
        let bytes = fs::read(self.path("tape")).expect("reading the recording");
        crate::floats(&bytes)
    }

    /// How many streams are playing.
    pub fn playing_streams(&self) -> usize {
        self.count("sink-inputs")
    }

    /// How many streams are recording, besides the server's own two.
    pub fn recording_streams(&self) -> usize {
        self.count("source-outputs") - 2
    }

    /// Kills the server, as if the devices had been unplugged.
    pub fn kill(&mut self) {
        for mut child in self.children.drain(..).rev() {
            _ = child.kill();
            _ = child.wait();
        }
    }

    fn count(&self, kind: &str) -> usize {
        let list = crate::pipe(self.command("pactl").args(["list", "short", kind]), &[]);
        list.iter().filter(|&&byte| byte == b'\n').count()
    }

    fn path(&self, name: &str) -> String {
        self.home.path().join(name).display().to_string()
    }

    /// `program` with nothing of the user's own session in its environment.
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .envs(self.env());
        command
            .env("HOME", self.home.path())
            .env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", self.path("bus")));
        command
    }

    fn spawn(&mut self, command: &mut Command) -> &mut Child {
        let started = command.stdin(Stdio::null()).spawn();
        let program = command.get_program().display();
        self.children.push(started.unwrap_or_else(|error| {
            panic!("{program}: {error}: run scripts/test, which installs it")
        }));
        self.children.last_mut().expect("just pushed")
    }

    fn wait_until(&self, what: &str, ready: impl Fn() -> bool) {
        let deadline = Instant::now() + Duration::from_secs(60);
        while !ready() {
            let log = || fs::read_to_string(self.path("log")).unwrap_or_default();
            assert!(Instant::now() < deadline, "PulseAudio did not {what}:\n{}", log());
            thread::sleep(Duration::from_millis(50));
        }
    }
}

impl Drop for PulseServer {
    fn drop(&mut self) {
        self.kill();
    }
}
