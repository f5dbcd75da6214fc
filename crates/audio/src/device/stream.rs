//! Agreeing a format with a device, and starting a stream in it.

use std::cmp::Reverse;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use cpal::traits::{DeviceTrait, StreamTrait};
use cpal::{BufferSize, ErrorKind, SampleFormat, StreamConfig};
use cpal::{SupportedBufferSize, SupportedStreamConfig, SupportedStreamConfigRange};
use riposte_core::samples_in;
use riposte_os::priority::{leave_real_time, with_real_time_descendants};

use super::catalogue::Device;
use super::status::StreamStatus;
use super::{DeviceOptions, Direction, Health};
use crate::AudioError;

const RATES: RangeInclusive<u32> = 8_000..=192_000;
/// cpal's ALSA thread retries at once after an error, and would spin at real-time priority.
const RETRY_PAUSE: Duration = Duration::from_millis(10);
/// How long a sound server may take to create a stream.
pub(super) const OPEN_TIMEOUT: Option<Duration> = Some(Duration::from_secs(5));

/// Calls `$function::<T>` with the sample type that `$format` stands for.
macro_rules! with_sample_type {
    ($format:expr, $function:ident $arguments:tt) => {
        match $format {
            cpal::SampleFormat::F32 => $function::<f32> $arguments,
            cpal::SampleFormat::F64 => $function::<f64> $arguments,
            cpal::SampleFormat::I8 => $function::<i8> $arguments,
            cpal::SampleFormat::I16 => $function::<i16> $arguments,
            cpal::SampleFormat::I24 => $function::<cpal::I24> $arguments,
            cpal::SampleFormat::I32 => $function::<i32> $arguments,
            cpal::SampleFormat::I64 => $function::<i64> $arguments,
            cpal::SampleFormat::U8 => $function::<u8> $arguments,
            cpal::SampleFormat::U16 => $function::<u16> $arguments,
            cpal::SampleFormat::U24 => $function::<cpal::U24> $arguments,
            cpal::SampleFormat::U32 => $function::<u32> $arguments,
            cpal::SampleFormat::U64 => $function::<u64> $arguments,
            _ => Err(cpal::ErrorKind::UnsupportedConfig.into()),
        }
    };
}
pub(super) use with_sample_type;

/// A stream that runs until its `handle` is dropped, which may block.
pub(super) struct Running {
    pub stream: Stream,
    pub handle: Box<dyn Send>,
}

/// What is known of a stream.
pub(super) struct Stream {
    pub status: Arc<StreamStatus>,
    /// Its device's.
    pub name: String,
    /// Whether a sound server keeps its rate the same, whatever the device does.
    pub is_converted: bool,
    /// Asks whether it should move to another device. It may block.
    pub is_superseded: Arc<dyn Fn() -> bool + Send + Sync>,
}

/// One way of opening a device.
pub(super) struct Attempt<'a> {
    pub device: &'a cpal::Device,
    pub config: StreamConfig,
    pub format: SampleFormat,
    pub status: Arc<StreamStatus>,
}

/// Starts a stream of at least `channels` channels on the device that `options` name. `build` is
/// called for each attempt, and returns the owner's half of a ring with the stream that has the other.
pub(super) fn start<Half: Send>(
    direction: Direction,
    options: &DeviceOptions,
    channels: u16,
    health: &Health,
    build: impl Fn(Attempt) -> Result<(Half, Result<cpal::Stream, cpal::Error>), AudioError> + Sync,
) -> Result<(Half, Running), AudioError> {
    let wanted = options.name(direction);
    // A missing device is looked for every second, which must not take the CPU from the other one.
    let device = Device::find(direction, wanted)?;
    let build = &build;
    with_real_time_descendants(move || {
        if direction == Direction::Input && device.uses_plugin() {
            // The plugin reports input as ready a little before it is, and cpal spins until it is.
            // At real-time priority that starves the threads that would deliver it. Nothing is lost
            // without the priority, as the server keeps seconds of input for a late reader.
            leave_real_time();
        }
        let handle = device.plugin.as_ref().unwrap_or(&device.handle);
        let chosen =
            negotiate(&device, handle, channels).map_err(|error| device.refused(&error))?;
        let mut refusal = ErrorKind::UnsupportedConfig.into();
        for buffer_size in buffer_sizes(&chosen, options.buffer) {
            let config = StreamConfig { buffer_size, ..chosen.config() };
            let status = Arc::new(StreamStatus::new(config.sample_rate, health.clone()));
            let attempt = Attempt {
                device: handle,
                config,
                format: chosen.sample_format(),
                status: status.clone(),
            };
            let (half, stream) = build(attempt)?;
            match stream.and_then(|stream| stream.play().map(|()| stream)) {
                Ok(handle) => {
                    let stream = Stream {
                        status,
                        name: device.name.clone(),
                        is_converted: device.is_on_server() || device.uses_plugin(),
                        is_superseded: Arc::new(device.survey(wanted.is_none())),
                    };
                    return Ok((half, Running { stream, handle: Box::new(handle) }));
                }
                Err(error) => refusal = error,
            }
        }
        Err(device.refused(&refusal))
    })
}

/// Tells `status` of the backend's errors.
pub(super) fn error_callback(
    status: Arc<StreamStatus>,
) -> impl FnMut(cpal::Error) + Send + 'static {
    move |error| {
        if status.report(error) {
            thread::sleep(RETRY_PAUSE);
        }
    }
}

fn negotiate(
    device: &Device,
    handle: &cpal::Device,
    channels: u16,
) -> Result<SupportedStreamConfig, cpal::Error> {
    let preferred = device.preferred()?;
    let mut offered: Vec<_> = match device.direction {
        Direction::Input => handle.supported_input_configs()?.collect(),
        Direction::Output => handle.supported_output_configs()?.collect(),
    };
    if device.is_on_server() {
        // A sound server offers any number of channels, by mixing the real ones.
        offered.retain(|range| range.channels() == preferred.channels());
    }
    choose(&offered, &preferred, channels).ok_or_else(|| {
        cpal::Error::with_message(
            ErrorKind::UnsupportedConfig,
            "it offers no PCM format from 8 to 192 kHz",
        )
    })
}

/// The offer nearest to what the device prefers, with `channels` channels if any has that many.
fn choose(
    offered: &[SupportedStreamConfigRange],
    preferred: &SupportedStreamConfig,
    channels: u16,
) -> Option<SupportedStreamConfig> {
    let rate = preferred.sample_rate().clamp(*RATES.start(), *RATES.end());
    let nearest = |range: &SupportedStreamConfigRange| {
        range.try_with_sample_rate(rate.max(range.min_sample_rate()).min(range.max_sample_rate()))
    };
    let usable = |config: &SupportedStreamConfig| {
        config.channels() > 0
            && RATES.contains(&config.sample_rate())
            && !config.sample_format().is_dsd()
    };
    offered.iter().filter_map(nearest).filter(usable).min_by_key(|config| {
        (
            channels.saturating_sub(config.channels()),
            config.channels().abs_diff(preferred.channels()),
            config.sample_rate().abs_diff(rate),
            config.sample_format() != preferred.sample_format(),
            Reverse(config.sample_format().sample_size()),
        )
    })
}

/// What to ask for, in order. Some drivers take only powers of two, and some no request at all.
fn buffer_sizes(config: &SupportedStreamConfig, buffer: Duration) -> [BufferSize; 3] {
    let mut frames = samples_in(buffer, config.sample_rate()) as u32;
    if let SupportedBufferSize::Range { min, max } = *config.buffer_size() {
        frames = frames.max(min).min(max);
    }
    [BufferSize::Fixed(frames), BufferSize::Fixed(frames.next_power_of_two()), BufferSize::Default]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn offer(channels: u16, rate: u32, format: SampleFormat) -> SupportedStreamConfigRange {
        SupportedStreamConfigRange::new(
            channels,
            rate,
            rate,
            SupportedBufferSize::Range { min: 1_000, max: 4_096 },
            format,
        )
    }

    #[test]
    fn pi_s32_only_is_taken_as_offered() {
        let only = offer(4, 48_000, SampleFormat::I32);
        let config = only.with_max_sample_rate();
        assert_eq!(choose(&[only], &config, 1), Some(config));
        let sizes = buffer_sizes(&config, Duration::from_millis(20));
        assert_eq!(
            sizes,
            [BufferSize::Fixed(1_000), BufferSize::Fixed(1_024), BufferSize::Default]
        );
    }

    #[test]
    fn enough_channels_are_opened_in_a_usable_format() {
        let offered = [
            offer(2, 384_000, SampleFormat::F32),
            offer(2, 96_000, SampleFormat::DsdU8),
            offer(2, 48_000, SampleFormat::I16),
            offer(8, 16_000, SampleFormat::I32),
        ];
        let preferred = offered[0].with_max_sample_rate();
        for (channels, index) in [(1, 2), (6, 3), (9, 3)] {
            assert_eq!(
                choose(&offered, &preferred, channels),
                Some(offered[index].with_max_sample_rate())
            );
        }
        assert_eq!(choose(&offered[..2], &preferred, 1), None);
    }
}
