//! Which devices there are, and how each is reached.

use std::path::Path;
use std::sync::Arc;

use cpal::traits::{DeviceTrait, HostTrait};
use cpal::{ErrorKind, Host, SupportedStreamConfig};

use super::names::{by_card_number, is_listed, is_speakers_monitor, select};
use super::{Direction, hosts};
use crate::AudioError;
use crate::system::alsa_default_is_pulse;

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
    let hosts = hosts::all();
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
        let hosts = hosts::all();
        let default = default_device(&hosts, direction);
        let default_name = default.as_ref().map(|device| device.name.clone());
        let mut device = match wanted {
            Some(wanted) => Self::named(&hosts, direction, wanted)?,
            None => default.ok_or_else(|| AudioError::missing(direction))?,
        };
        let is_exact = wanted.is_some_and(|wanted| device.name.ends_with(wanted));
        // A server that finds its card taken when it comes back does without it from then on.
        if !is_exact && !device.is_on_server() && hosts.len() == 1 && hosts::had_server_of_late() {
            return Err(AudioError::missing(direction));
        }
        if device.is_on_server()
            && default_name.as_ref() == Some(&device.name)
            && alsa_default_is_pulse()
        {
            let alsa = hosts.get(1).and_then(|alsa| default_of(alsa, direction));
            device.plugin = alsa.filter(Self::is_present).map(|alsa| alsa.handle);
        }
        if direction == Direction::Output && device.is_on_server() && device.plugin.is_none() {
            let own = hosts::server_for(&device.name);
            let mut offered = devices(own.as_slice(), direction).into_iter();
            let same = offered.find(|offered| offered.name == device.name);
            device = same.ok_or_else(|| AudioError::missing(direction))?;
        }
        Ok(device)
    }

    fn named(hosts: &[Arc<Host>], direction: Direction, wanted: &str) -> Result<Self, AudioError> {
        let mut devices = devices(hosts, direction);
        if devices.iter().all(|device| device.name != wanted)
            && let Some(numbered) = by_card_number(wanted, Path::new("/proc/asound"))
            && let Some(index) = devices.iter().position(|device| device.name == numbered)
        {
            return Ok(Self { name: wanted.into(), ..devices.swap_remove(index) });
        }
        devices.retain(|device| {
            device.name == wanted || (is_listed(&device.name) && device.is_present())
        });
        let labels: Vec<_> =
            devices.iter().map(|device| (&device.name[..], &device.description[..])).collect();
        let index = select(&labels, wanted, direction)?;
        Ok(devices.swap_remove(index))
    }

    /// A question to ask from time to time: whether a stream on this device should be opened anew.
    /// A sound server moves a stream without a word when its device goes, as it does the plugin's
    /// when the default changes.
    pub fn survey(&self, is_default: bool) -> impl Fn() -> bool + Send + Sync + use<> {
        let direction = self.direction;
        let name = self.name.clone();
        let is_default = is_default || self.plugin.is_some();
        let is_alsa = name.starts_with("alsa:");
        move || {
            let Some(host) = hosts::manager() else { return false };
            if is_default {
                default_of(&host, direction).map_or(!is_alsa, |now| now.name != name)
            } else {
                !is_alsa && devices(&[host], direction).iter().all(|now| now.name != name)
            }
        }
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
        let name = handle.id().ok()?.to_string();
        let description = handle.description().ok()?.name().into();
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

fn default_of(host: &Host, direction: Direction) -> Option<Device> {
    let handle = match direction {
        Direction::Input => host.default_input_device(),
        Direction::Output => host.default_output_device(),
    };
    Device::new(handle?, direction)
}

/// Only the first host is asked: behind a sound server, ALSA's default is that server again.
fn default_device(hosts: &[Arc<Host>], direction: Direction) -> Option<Device> {
    default_of(hosts.first()?, direction)
        .filter(|device| !is_speakers_monitor(&device.name) && device.is_present())
}

fn devices(hosts: &[Arc<Host>], direction: Direction) -> Vec<Device> {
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
