//! `riposte devices`.

use std::io::Write;

use anyhow::Result;
use riposte_audio::{Direction, Microphone, Speaker};
use riposte_text::printable;

use crate::config::keys::Keys;
use crate::settings::device_options;

pub(super) fn list() -> Result<()> {
    let devices = riposte_audio::list_devices()?;
    let mut out = std::io::stdout();
    for (direction, heading) in [
        (Direction::Input, "Microphones (audio.input)"),
        (Direction::Output, "Speakers (audio.output)"),
    ] {
        writeln!(out, "{heading}")?;
        let mut found = devices.iter().filter(|device| device.direction == direction).peekable();
        if found.peek().is_none() {
            writeln!(out, "  none found")?;
        }
        for device in found {
            writeln!(
                out,
                "  {}{}",
                printable(&device.name),
                if device.is_default { " (default)" } else { "" }
            )?;
            writeln!(out, "      {}; {}", printable(&device.description), device.formats)?;
        }
    }
    Ok(())
}

pub(super) fn check(keys: &Keys) -> Result<()> {
    let options = device_options(keys);
    Microphone::open(&options)?;
    Speaker::open(&options)?;
    Ok(())
}
