//! Which names are offered, and which device a name means.

use super::Direction;
use crate::AudioError;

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

/// Leaves out ALSA's plumbing, and card numbers, which change between boots. Both still open by exact name.
pub(super) fn is_listed(name: &str) -> bool {
    let Some(pcm) = name.strip_prefix("alsa:") else { return true };
    let (plugin, arguments) = pcm.split_once(':').unwrap_or((pcm, ""));
    let card = arguments.split(',').find_map(|argument| argument.strip_prefix("CARD="));
    let numbered = card.is_some_and(|card| card.parse::<u8>().is_ok());
    !(numbered || plugin.starts_with("surround") || ALSA_PLUMBING.contains(&plugin))
}

/// A sound server makes this its default input when the last microphone is unplugged. A virtual
/// sink's monitor is left alone, as people route sound through one on purpose.
pub(super) fn is_speakers_monitor(name: &str) -> bool {
    let on_a_card = |sink: &str| sink.starts_with("alsa_output.") || sink.starts_with("bluez_");
    name.strip_prefix("pulseaudio:").is_some_and(on_a_card) && name.ends_with(".monitor")
}

/// The index of the (name, description) that `wanted` means: the closest kind of match must be unique.
pub(super) fn select(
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
    let wanted = wanted.to_owned();
    let all = 0..labels.len();
    let Some(closest) = labels.iter().filter_map(distance).min() else {
        return Err(match labels {
            [] => AudioError::missing(direction),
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
