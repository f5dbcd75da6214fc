//! A private PulseAudio or PipeWire server with a virtual microphone and speaker.

use std::fs::{self, File};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// How `pacat` plays and records here.
const RAW: [&str; 4] = ["--raw", "--format=float32ne", "--rate=16000", "--channels=1"];

const MONO: &str = "format=float32le rate=48000 channels=1";
const REMAP: &str = "module-remap-source source_name=microphone master=mouth.monitor remix=no";

/// Keeps WirePlumber 0.4 (Lua) and 0.5 from the machine's real devices, and from D-Bus.
const WIREPLUMBER: [(&str, &str); 3] = [
    (
        "main.lua.d/90-enable-all.lua",
        "load_module('metadata') device_defaults.enable() stream_defaults.enable()",
    ),
    ("bluetooth.lua.d/90-enable-all.lua", ""),
    (
        "wireplumber.conf.d/private.conf",
        "wireplumber.profiles = { main = { hardware.audio = disabled \
         hardware.bluetooth = disabled hardware.video-capture = disabled } }",
    ),
];

/// The server, stopped on drop. Its default source is named `microphone` and its default sink `speaker`.
pub struct PulseServer {
    /// The server first, then its clients.
    children: Vec<Child>,
    home: TempDir,
    format: String,
    is_pipewire: bool,
}

impl PulseServer {
    /// Starts a server whose devices are mono floats at 48 kHz.
    pub fn start() -> Self {
        Self::with_format(MONO)
    }

    /// Starts a server whose devices have `format`, such as `format=s32le rate=48000 channels=4`.
    pub fn with_format(format: &str) -> Self {
        Self::new(format, false)
    }

    /// Starts PipeWire, with WirePlumber and its PulseAudio protocol, in place of PulseAudio.
    pub fn pipewire() -> Self {
        Self::new(MONO, true)
    }

    fn new(format: &str, is_pipewire: bool) -> Self {
        let home = tempfile::tempdir().expect("a temporary folder");
        let mut server = Self { children: Vec::new(), home, format: format.into(), is_pipewire };
        server.write("alsa.conf", "pcm.default { type pulse }\n");
        server.restart();
        server
    }

    /// Kills the server if it is running, and starts it again with an empty recording. Returns when
    /// it was first there to be used.
    pub fn restart(&mut self) -> Instant {
        self.kill();
        fs::create_dir_all(self.path("run")).expect("creating the server's folder");
        for stale in ["run/native", "tape"] {
            _ = fs::remove_file(self.path(stale));
        }
        if self.is_pipewire {
            self.launch_pipewire()
        } else {
            self.launch_pulseaudio()
        }
        let returned = Instant::now();

        let mut recorder = self.command("pacat");
        recorder.args(RAW).args(["--record", "--device=speaker.monitor", "--latency-msec=50"]);
        let mut heard =
            self.spawn(recorder.stdout(Stdio::piped())).stdout.take().expect("stdout is piped");
        let mut tape = File::create(self.path("tape")).expect("creating the recording");
        thread::spawn(move || std::io::copy(&mut heard, &mut tape));
        self.wait_until("record", || !self.recording().is_empty());
        returned
    }

    fn launch_pulseaudio(&mut self) {
        let (format, socket) = (&self.format, self.path("run/native"));
        // Without `norewinds`, an idle null sink renders 2 s ahead and new streams wait for that.
        let script = format!(
            "load-module module-null-sink sink_name=mouth norewinds=1 {format}\n\
             load-module module-null-sink sink_name=speaker norewinds=1 {format}\n\
             load-module {REMAP}\n\
             set-default-source microphone\n\
             set-default-sink speaker\n\
             load-module module-native-protocol-unix auth-anonymous=1 socket={socket}\n",
        );
        self.write("server.pa", &script);
        let mut daemon = self.logged("pulseaudio");
        daemon.args(["-n", "--daemonize=no", "--use-pid-file=no", "--disable-shm"]);
        // Should the test be killed, the server leaves once the recorder has lost its reader.
        daemon.args(["-F", &self.path("server.pa"), "--exit-idle-time=20"]);
        self.spawn(&mut daemon);
        self.await_socket("run/native");
    }

    fn launch_pipewire(&mut self) {
        for (name, text) in WIREPLUMBER {
            self.write(&format!(".config/wireplumber/{name}"), text);
        }
        self.spawn(&mut self.logged("pipewire"));
        self.await_socket("pipewire-0");
        self.spawn(&mut self.logged("wireplumber"));
        self.spawn(&mut self.logged("pipewire-pulse"));
        self.await_socket("run/native");
        for sink in ["speaker", "mouth"] {
            self.pactl(&format!("load-module module-null-sink sink_name={sink} {}", self.format));
        }
        self.pactl(&format!("load-module {REMAP} channels=1"));
        for (kind, name) in [("source", "microphone"), ("sink", "speaker")] {
            // It refuses until WirePlumber has started.
            self.wait_until("take a default", || {
                _ = self.command("pactl").args([&format!("set-default-{kind}"), name]).output();
                self.pactl(&format!("get-default-{kind}")).trim() == name
            });
        }
    }

    fn await_socket(&self, name: &str) {
        self.wait_until("start", || UnixStream::connect(self.path(name)).is_ok());
    }

    /// The variables that point a process at this server alone, directly or through ALSA.
    pub fn env(&self) -> Vec<(&'static str, String)> {
        vec![
            ("PULSE_SERVER", format!("unix:{}", self.path("run/native"))),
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

    /// Has another program play silence to the speaker until the server is killed.
    pub fn play_as(&mut self, application: &str) {
        let mut player = self.command("pacat");
        player.args(RAW).args(["--playback", "--client-name", application, "/dev/zero"]);
        self.spawn(&mut player);
        self.wait_until("play", || self.volume_of(application).is_some());
    }

    /// The volume of a program's stream, in percent.
    pub fn volume_of(&self, application: &str) -> Option<u32> {
        let name = format!("application.name = \"{application}\"");
        let streams = self.pactl("list sink-inputs");
        let stream = streams.split("Sink Input #").find(|stream| stream.contains(&name))?;
        stream.split_once("Volume:")?.1.split_once('%')?.0.rsplit(' ').next()?.parse().ok()
    }

    /// From now on the microphone hears the speaker, at `gain_db` and about 100 ms late.
    pub fn add_echo(&self, gain_db: i32) {
        // Adjusting the latency would change the echo's pitch.
        let path = "source=speaker.monitor sink=mouth latency_msec=100 adjust_time=0";
        self.pactl(&format!("load-module module-loopback {path}"));
        let streams = self.pactl("list short sink-inputs");
        let newest = streams.lines().last().and_then(|line| line.split('\t').next());
        self.pactl(&format!("-- set-sink-input-volume {} {gain_db}dB", newest.expect("it plays")));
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
        self.children.iter_mut().rev().for_each(|child| _ = child.kill());
        self.children.drain(..).for_each(|mut child| _ = child.wait());
    }

    /// Stops the server where it is, with its connections open, or lets it go on.
    pub fn set_frozen(&self, frozen: bool) {
        let (signal, id) =
            (if frozen { "STOP" } else { "CONT" }, self.children[0].id().to_string());
        crate::pipe(Command::new("sh").args(["-c", r#"kill -s "$0" "$1""#, signal, &id]), &[]);
    }

    /// What `pactl` prints, given `arguments` with a space between each.
    pub fn pactl(&self, arguments: &str) -> String {
        let output = crate::pipe(self.command("pactl").args(arguments.split(' ')), &[]);
        String::from_utf8_lossy(&output).into()
    }

    fn count(&self, kind: &str) -> usize {
        self.pactl(&format!("list short {kind}")).lines().count()
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.home.path().join(name);
        fs::create_dir_all(path.parent().expect("it is in a folder")).expect("creating a folder");
        fs::write(path, text).expect("writing the server's configuration");
    }

    fn logged(&self, program: &str) -> Command {
        let log = File::options().create(true).append(true).open(self.path("log"));
        let mut command = self.command(program);
        command.stderr(log.expect("opening the log"));
        command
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
        command.env("HOME", self.home.path()).env("XDG_RUNTIME_DIR", self.home.path());
        for bus in ["DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"] {
            command.env(bus, format!("unix:path={}", self.path("bus")));
        }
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
            assert!(Instant::now() < deadline, "the sound server did not {what}:\n{}", log());
            thread::sleep(Duration::from_millis(20));
        }
    }
}

impl Drop for PulseServer {
    fn drop(&mut self) {
        self.kill();
    }
}
