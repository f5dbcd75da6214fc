//! Whether Home Assistant answers, takes the token, and has the room.

use std::time::Duration;

use riposte_home::{Home, NameKind};

use super::report::{Finding, Report};
use crate::config::keys::Keys;

const FIX: &str = "correct the `[home]` settings";
const FIX_UNREACHED: &str = "check that Home Assistant is running, and the `[home]` settings";

pub(super) fn check(keys: &Keys, report: &mut Report) {
    match crate::home::open(keys) {
        Ok(None) => {}
        Ok(Some(home)) => report.add("home", try_out(&home, keys)),
        Err(error) => report.add("home", Finding::failed(error, FIX)),
    }
}

fn try_out(home: &Home, keys: &Keys) -> Finding {
    // A look is three requests, each of which has this limit.
    match home.health(4 * Duration::from_millis(keys.home.timeout_ms)) {
        Some(Ok(())) => {}
        Some(Err(error)) => return Finding::failed(error, FIX_UNREACHED),
        None => return Finding::fault("Home Assistant does not answer", FIX_UNREACHED),
    }
    let directory = home.directory().unwrap_or_default();
    let of_kind = |wanted| directory.names().filter(move |(_, kind)| *kind == wanted);
    let rooms = Vec::from_iter(of_kind(NameKind::Room).map(|(name, _)| name));
    let devices = of_kind(NameKind::Device).count();
    let found = format!("Home Assistant has {devices} devices and {} rooms", rooms.len());
    match &keys.home.room {
        Some(_) if rooms.is_empty() => Finding::warning(
            format!("{found}, so `home.room` is not used"),
            "use an administrator's token, and put your devices in areas",
        ),
        Some(room) if directory.entity_in(room).is_none() => Finding::warning(
            format!("{found}, but no area `{room}` with a device in it"),
            format!("set `home.room` to one that has, among: {}", rooms.join(", ")),
        ),
        _ => Finding::ok(found),
    }
}
