//! Which devices there are, and which one a name means.

use cpal::traits::{DeviceTrait, HostTrait};
use cpal::{ErrorKind, Host, SupportedStreamConfig};

use super::Direction;
use crate::AudioError;
use crate::system::{alsa_default_is_pulse, silence_alsa};

/// ALSA names that are filters or channel layouts rather than devices. Some print when opened.
const ALSA_PLUMBING: [&str; 13] = [
    "a52",
    "front",
    "iec958",
    "jack",
    "lavrate",
    "null",
    "oss",
    "samplerate",
    "speex",
    "speexrate",
    "upmix",
    "usbstream",
    "vdownmix",
];

/// A microphone or a speaker.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceInfo {
    /// The same after a reboot, such as `alsa:plughw:CARD=Array,DEV=0` or `pulseaudio:bluez_sink.…`.
    pub name: String,
    pub description: String,
    pub direction: Direction,
    /// Whether this is the one used when none is named.
    pub is_default: bool,
    /// The format that it prefers, such as "48000 Hz, 2 ch, i16", or why that is unknown.
    pub formats: String,
}

/// The sound server's devices, then the system's own; microphones first. Empty if there are none.
pub fn list_devices() -> Result<Vec<DeviceInfo>, AudioError> {
    let hosts = hosts();
    let mut list = Vec::new();
    for direction in [Direction::Input, Direction::Output] {
        let default = default_device(&hosts, direction).map(|device| device.name);
        for device in
            devices(&hosts, direction).into_iter().filter(|device| is_listed(&device.name))
        {
            let formats = match device.preferred() {
                Ok(best) => format!(
                    "{} Hz, {} ch, {}",
                    best.sample_rate(),
                    best.channels(),
                    best.sample_format()
                ),
                Err(error) if error.kind() == ErrorKind::DeviceBusy => "in use".into(),
                Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                    "permission denied".into()
                }
                Err(_) => continue,
            };
            let Device { name, description, .. } = device;
            list.push(DeviceInfo {
                is_default: default.as_ref() == Some(&name),
                name,
                description,
                direction,
                formats,
            });
        }
    }
    Ok(list)
}

/// One direction of a cpal device.
pub(super) struct Device {
    pub handle: cpal::Device,
    pub direction: Direction,
    pub name: String,
    description: String,
    /// ALSA's way to the same device, where that is the better one.
    pub plugin: Option<cpal::Device>,
}

impl Device {
    /// The device that `wanted` names, or the default.
    ///
    /// PulseAudio's default devices are reached through ALSA's plugin if possible. cpal's own client
    /// asks for buffers that make the server's sink wake every 0.5 ms, and that drop late input
    /// unreported; it also clears a megabyte for each packet. With both directions on one sink it
    /// idled at half a core, against under 3% through the plugin.
    pub fn find(direction: Direction, wanted: Option<&str>) -> Result<Self, AudioError> {
        let hosts = hosts();
        let default = default_device(&hosts, direction);
        let default_name = default.as_ref().map(|device| device.name.clone());
        let mut device = match wanted.filter(|&wanted| !matches!(wanted, "" | "default")) {
            Some(wanted) => Self::named(&hosts, direction, wanted)?,
            None => default.ok_or(AudioError::NoDevice(direction))?,
        };
        if device.is_on_server()
            && default_name.as_ref() == Some(&device.name)
            && alsa_default_is_pulse()
        {
            let alsa = hosts.get(1).and_then(|alsa| default_of(alsa, direction));
            device.plugin = alsa.filter(Self::is_present).map(|alsa| alsa.handle);
        }
        Ok(device)
    }

    fn named(hosts: &[Host], direction: Direction, wanted: &str) -> Result<Self, AudioError> {
        let mut devices = devices(hosts, direction);
        devices.retain(|device| {
            device.name == wanted || (is_listed(&device.name) && device.is_present())
        });
        let labels: Vec<_> =
            devices.iter().map(|device| (&device.name[..], &device.description[..])).collect();
        let index = select(&labels, wanted, direction)?;
        Ok(devices.swap_remove(index))
    }

    pub fn is_on_server(&self) -> bool {
        self.name.starts_with("pulseaudio:")
    }

    /// Whether audio will pass through one of ALSA's plugins for a sound server.
    pub fn uses_plugin(&self) -> bool {
        match &self.name[..] {
            "alsa:pulse" | "alsa:pipewire" => true,
            "alsa:default" => alsa_default_is_pulse(),
            _ => self.plugin.is_some(),
        }
    }

    fn new(handle: cpal::Device, direction: Direction) -> Option<Self> {
        let (name, description) =
            (handle.id().ok()?.to_string(), handle.description().ok()?.name().into());
        // A sound server with no card makes up a dummy.
        (!name.starts_with("pulseaudio:auto_null")).then_some(Self {
            handle,
            direction,
            name,
            description,
            plugin: None,
        })
    }

    pub fn preferred(&self) -> Result<SupportedStreamConfig, cpal::Error> {
        match self.direction {
            Direction::Input => self.handle.default_input_config(),
            Direction::Output => self.handle.default_output_config(),
        }
    }

    /// ALSA names devices, `default` among them, whether or not anything is behind them.
    fn is_present(&self) -> bool {
        let kept_out = |error: cpal::Error| {
            matches!(error.kind(), ErrorKind::DeviceBusy | ErrorKind::PermissionDenied)
        };
        self.preferred().err().is_none_or(kept_out)
    }

    /// Explains a failure to open this device.
    pub fn refused(&self, error: &cpal::Error) -> AudioError {
        let fix = match error.kind() {
            ErrorKind::DeviceBusy => {
                "close the program that is using it, or choose it through the sound server"
            }
            ErrorKind::PermissionDenied => {
                "allow access to it; on Linux, add this user to the audio group"
            }
            _ => "choose another from `riposte devices`",
        };
        let cause = error.to_string().trim_end_matches('.').into();
        AudioError::Device { direction: self.direction, name: self.name.clone(), cause, fix }
    }
}

/// The hosts that answer: a sound server, if there is one, before ALSA.
fn hosts() -> Vec<Host> {
    silence_alsa();
    let mut ids = cpal::available_hosts();
    ids.sort_by_key(|id| id.name().eq_ignore_ascii_case("alsa"));
    ids.into_iter().filter_map(|id| cpal::host_from_id(id).ok()).collect()
}

fn default_of(host: &Host, direction: Direction) -> Option<Device> {
    let handle = match direction {
        Direction::Input => host.default_input_device(),
        Direction::Output => host.default_output_device(),
    };
    Device::new(handle?, direction)
}

/// Only the first host is asked: behind a sound server, ALSA's default is that server again.
fn default_device(hosts: &[Host], direction: Direction) -> Option<Device> {
    default_of(hosts.first()?, direction).filter(Device::is_present)
}

fn devices(hosts: &[Host], direction: Direction) -> Vec<Device> {
    let mut found: Vec<Device> = Vec::new();
    for host in hosts {
        let handles = match direction {
            Direction::Input => host.input_devices(),
            Direction::Output => host.output_devices(),
        };
        let named =
            handles.into_iter().flatten().filter_map(|handle| Device::new(handle, direction));
        // ALSA does not always enumerate its default.
        for device in named.chain(default_of(host, direction)) {
            if found.iter().all(|earlier| earlier.name != device.name) {
                found.push(device);
            }
        }
    }
    found
}

/// Leaves out ALSA's plumbing, and card numbers, which change between boots. Both still open by exact name.
fn is_listed(name: &str) -> bool {
    let Some(pcm) = name.strip_prefix("alsa:") else { return true };
    let (plugin, arguments) = pcm.split_once(':').unwrap_or((pcm, ""));
    let card = arguments.split(',').find_map(|argument| argument.strip_prefix("CARD="));
    let numbered = card.is_some_and(|card| card.parse::<u8>().is_ok());
    !(numbered || plugin.starts_with("surround") || ALSA_PLUMBING.contains(&plugin))
}

/// The index of the (name, description) that `wanted` means: the closest kind of match must be unique.
fn select(
    labels: &[(&str, &str)],
    wanted: &str,
    direction: Direction,
) -> Result<usize, AudioError> {
    let part = wanted.to_lowercase();
    let distance = |&(name, description): &(&str, &str)| {
        let exact = name == wanted || name.split_once(':').is_some_and(|(_, bare)| bare == wanted);
        let partial =
            name.to_lowercase().contains(&part) || description.to_lowercase().contains(&part);
        // Every speaker has a monitor among the inputs, named much like the microphone beside it.
        [exact, partial && !name.ends_with(".monitor"), partial].iter().position(|&matched| matched)
    };
    let names =
        |indices: Vec<usize>| indices.into_iter().map(|index| labels[index].0.into()).collect();
    let (wanted, all) = (wanted.to_owned(), 0..labels.len());
    let Some(closest) = labels.iter().filter_map(distance).min() else {
        return Err(match labels {
            [] => AudioError::NoDevice(direction),
            _ => AudioError::UnknownDevice { direction, wanted, known: names(all.collect()) },
        });
    };
    let matches: Vec<usize> =
        all.filter(|&index| distance(&labels[index]) == Some(closest)).collect();
    match matches[..] {
        [only] => Ok(only),
        _ => Err(AudioError::AmbiguousDevice { direction, wanted, matches: names(matches) }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_or_a_unique_part_selects() {
        let labels = [
            ("pulseaudio:usb", "Jabra Speak"),
            ("pulseaudio:usb2", "Webcam"),
            ("pulseaudio:out.monitor", "Monitor of Jabra Speak"),
        ];
        let choose = |wanted| select(&labels, wanted, Direction::Input);
        for (wanted, index) in
            [("pulseaudio:usb", 0), ("usb", 0), ("jabra", 0), ("WEBCAM", 1), ("monitor", 2)]
        {
            assert_eq!(choose(wanted).unwrap(), index, "{wanted}");
        }
        assert!(
            matches!(choose("us"), Err(AudioError::AmbiguousDevice { matches, .. }) if matches.len() == 2)
        );
        assert!(choose("yeti").unwrap_err().to_string().contains("pulseaudio:usb2"));
        assert!(select(&[], "yeti", Direction::Input).unwrap_err().is_no_device());
    }

    #[test]
    fn only_names_that_survive_a_reboot_are_listed() {
        assert!(
            ["alsa:default", "alsa:hw:CARD=Array,DEV=0", "alsa:ac108", "pulseaudio:null"]
                .into_iter()
                .all(is_listed)
        );
        assert!(
            !["alsa:hw:CARD=1,DEV=0", "alsa:null", "alsa:surround51:CARD=PCH"]
                .into_iter()
                .any(is_listed)
        );
    }
}
