//! Other programs' streams, over PulseAudio's protocol, which PipeWire speaks too.

use std::error::Error;
use std::io::BufReader;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use pulseaudio::protocol::{
    self, AuthParams, AuthReply, ChannelVolume, Command, CommandReply, Prop, Props, ServerInfo,
    SetClientNameReply, SetStreamVolumeParams, SinkInfoList, SinkInputInfo, SinkInputInfoList,
    Volume,
};

use super::Stream;

const TIMEOUT: Duration = Duration::from_secs(2);
/// A call and a screen reader matter more than the assistant.
const SPARED_ROLES: [&str; 2] = ["phone", "a11y"];

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub struct SoundServer {
    socket: BufReader<UnixStream>,
    version: u16,
}

impl SoundServer {
    pub fn connect() -> Result<Self> {
        let path = pulseaudio::socket_path_from_env().ok_or("there is no sound server")?;
        let socket = UnixStream::connect(path)?;
        socket.set_read_timeout(Some(TIMEOUT))?;
        socket.set_write_timeout(Some(TIMEOUT))?;
        let mut server = Self { socket: BufReader::new(socket), version: protocol::MAX_VERSION };
        let cookie = pulseaudio::cookie_path_from_env().and_then(|path| std::fs::read(path).ok());
        let reply: AuthReply = server.ask(Command::Auth(AuthParams {
            version: server.version,
            supports_shm: false,
            supports_memfd: false,
            // The server takes no other length, even where it asks for no cookie.
            cookie: cookie.unwrap_or_else(|| vec![0; 256]),
        }))?;
        server.version = server.version.min(reply.version);
        let mut properties = Props::new();
        properties.set(Prop::ApplicationName, c"Riposte");
        server.ask::<SetClientNameReply>(Command::SetClientName(properties))?;
        Ok(server)
    }

    /// Every other program's stream whose volume can be set.
    pub fn streams(&mut self) -> Result<Vec<Stream>> {
        let default = self.ask::<ServerInfo>(Command::GetServerInfo)?.default_sink_name;
        let sinks: SinkInfoList = self.ask(Command::GetSinkInfoList)?;
        let inputs: SinkInputInfoList = self.ask(Command::GetSinkInputInfoList)?;
        let (own, others): (Vec<_>, Vec<_>) = inputs.into_iter().partition(is_own);
        let default = sinks.iter().filter(|sink| Some(&sink.name) == default.as_ref());
        let mut in_the_room: Vec<u32> = default.map(|sink| sink.index).collect();
        in_the_room.extend(own.iter().map(|input| input.sink_index));

        let mut streams = Vec::new();
        // A stream with no client is the server's own, such as a loopback or an equaliser's output.
        for input in others.iter().filter(|it| it.volume_writable && it.client_index.is_some()) {
            let role = text(input, Prop::MediaRole);
            let is_spared = SPARED_ROLES.contains(&&*role);
            streams.push(Stream {
                index: input.index,
                application: if role.is_empty() {
                    text(input, Prop::ApplicationName)
                } else {
                    role
                },
                volume: input.cvolume.channels().iter().map(Volume::as_u32).collect(),
                competes: in_the_room.contains(&input.sink_index) && !input.corked && !is_spared,
            });
        }
        Ok(streams)
    }

    pub fn set_volume(&mut self, index: u32, channels: &[u32]) -> Result<()> {
        let mut volume = ChannelVolume::empty();
        channels.iter().for_each(|channel| volume.push(Volume::from_u32_clamped(*channel)));
        self.send(&Command::SetSinkInputVolume(SetStreamVolumeParams { index, volume }))?;
        protocol::read_ack_message(&mut self.socket)?;
        Ok(())
    }

    fn ask<R: CommandReply>(&mut self, command: Command) -> Result<R> {
        self.send(&command)?;
        Ok(protocol::read_reply_message(&mut self.socket, self.version)?.1)
    }

    /// One command is under way at a time, so all have the same number.
    fn send(&mut self, command: &Command) -> Result<()> {
        Ok(protocol::write_command_message(self.socket.get_mut(), 0, command, self.version)?)
    }
}

/// ALSA's plugin states the process, and cpal's own client has it in its name.
fn is_own(input: &SinkInputInfo) -> bool {
    let process = std::process::id().to_string();
    text(input, Prop::ApplicationProcessId) == process
        || text(input, Prop::ApplicationName) == format!("cpal-pulseaudio-{process}")
}

fn text(input: &SinkInputInfo, property: Prop) -> String {
    let bytes = input.props.get(property).unwrap_or_default();
    String::from_utf8_lossy(bytes).trim_end_matches('\0').into()
}
