//! Which names are offered, and which device a name means.

use std::path::Path;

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

/// ALSA's ways to one card, the best first: those that convert formats, and then those that share it.
const ALSA_ALIASES: [&str; 6] = ["plughw", "sysdefault", "default", "dsnoop", "dmix", "hw"];

/// The card and device that an ALSA name leads to, and its place among the [`ALSA_ALIASES`].
fn card_of(name: &str) -> Option<((&str, &str), usize)> {
    let (plugin, arguments) = name.strip_prefix("alsa:")?.split_once(':')?;
    let argument = |key: &str| arguments.split(',').find_map(|it| it.strip_prefix(key));
    let rank = ALSA_ALIASES.iter().position(|alias| *alias == plugin)?;
    Some(((argument("CARD=")?, argument("DEV=").unwrap_or("0")), rank))
}

/// An exact ALSA name such as `alsa:plughw:CARD=Device,DEV=0` or `alsa:hw:1,0`, with its card's number.
/// Outside Debian, cpal finds cards only by such names. `cards` links each card's id to `cardN`.
pub(super) fn by_card_number(name: &str, cards: &Path) -> Option<String> {
    let (plugin, arguments) = name.strip_prefix("alsa:")?.split_once(':')?;
    let (card, device) = arguments.split_once(',').unwrap_or((arguments, "0"));
    let card = card.strip_prefix("CARD=").unwrap_or(card);
    let device = device.strip_prefix("DEV=").unwrap_or(device);
    let number = card.parse::<u8>().ok().or_else(|| {
        cards.join(card).read_link().ok()?.to_str()?.strip_prefix("card")?.parse().ok()
    })?;
    Some(format!("alsa:{plugin}:CARD={number},DEV={device}"))
}

/// Whether `other` is the better way to what `name` leads to. A sound server keeps its cards busy.
fn gives_way(name: &str, other: &str) -> bool {
    let is_on_server = other.starts_with("pulseaudio:") && !other.ends_with(".monitor");
    let ranked = card_of(name).zip(card_of(other));
    name.starts_with("alsa:") && is_on_server
        || ranked
            .is_some_and(|((card, rank), (its_card, its_rank))| card == its_card && its_rank < rank)
}

/// The index of the (name, description) that `wanted` means: the closest kind of match must be one
/// device, by whatever names.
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
    let found: Vec<usize> =
        all.filter(|&index| distance(&labels[index]) == Some(closest)).collect();
    let mut matches = found.clone();
    matches.retain(|&own| !found.iter().any(|&other| gives_way(labels[own].0, labels[other].0)));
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
    fn one_card_is_one_match_by_all_its_names() {
        let mut labels = Vec::from(
            [
                "alsa:hw:CARD=Device,DEV=0",
                "alsa:plughw:CARD=Device,DEV=0",
                "alsa:sysdefault:CARD=Device",
                "alsa:dsnoop:CARD=Device,DEV=0",
            ]
            .map(|name| (name, "USB Audio Device")),
        );
        assert_eq!(select(&labels, "USB", Direction::Input).unwrap(), 1);
        labels.push(("alsa:hw:CARD=Webcam,DEV=0", "USB Webcam"));
        assert!(select(&labels, "USB", Direction::Input).is_err());
        labels.push(("pulseaudio:alsa_input.usb-Device", "USB Audio Device"));
        assert_eq!(select(&labels, "USB", Direction::Input).unwrap(), 5);
        assert_eq!(select(&labels, "hw:CARD=Device,DEV=0", Direction::Input).unwrap(), 0);
    }

    #[test]
    fn an_exact_name_leads_to_its_cards_number() {
        let cards = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink("card2", cards.path().join("Device")).unwrap();
        for name in ["plughw:CARD=Device,DEV=0", "plughw:Device", "plughw:2,0"] {
            let found = by_card_number(&format!("alsa:{name}"), cards.path());
            assert_eq!(found.unwrap(), "alsa:plughw:CARD=2,DEV=0");
        }
        assert_eq!(by_card_number("alsa:plughw:CARD=Absent,DEV=0", cards.path()), None);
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
