//! The audio systems that answer: a sound server, if there is one, and the system's own.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use cpal::traits::HostTrait;
use cpal::{Host, HostId};
use riposte_os::priority::with_real_time_descendants;

use crate::system::silence_alsa;

/// How long a sound server that has gone is taken to be restarting.
const RESTART: Duration = Duration::from_secs(10);

/// Connections to a sound server by their purpose, and when each last answered. cpal's client never
/// hangs up, and a server takes only 64, so each is replaced only once the server has closed it.
type Connections = BTreeMap<String, (Arc<Host>, Instant)>;
const GENERAL: &str = "";

/// A sound server comes before ALSA.
pub(super) fn all() -> Vec<Arc<Host>> {
    silence_alsa();
    let alsa = cpal::available_hosts().into_iter().filter(|&id| is_alsa(id)).filter_map(connect);
    manager().into_iter().chain(alsa).collect()
}

/// The host whose devices come and go, and whose default changes: any but ALSA.
pub(super) fn manager() -> Option<Arc<Host>> {
    let mut ids = cpal::available_hosts().into_iter().filter(|&id| !is_alsa(id));
    ids.find_map(|id| if is_server(id) { server(id, GENERAL) } else { connect(id) })
}

/// A connection for playing to one of a sound server's speakers. cpal puts all of a connection's
/// playback in one group, which the server will not spread over two.
pub(super) fn server_for(speaker: &str) -> Option<Arc<Host>> {
    server(cpal::available_hosts().into_iter().find(|&id| is_server(id))?, speaker)
}

/// Whether a sound server answered a moment ago. Its cards are then best left for its return.
pub(super) fn had_server_of_late() -> bool {
    connections().values().any(|(_, answered)| answered.elapsed() < RESTART)
}

fn server(id: HostId, purpose: &str) -> Option<Arc<Host>> {
    let known = connections().get(purpose).map(|(host, _)| host.clone());
    let known = known.filter(|host| host.devices().is_ok());
    // The connection's thread runs the callbacks of all its streams.
    let host = known.or_else(|| with_real_time_descendants(|| connect(id)))?;
    connections().insert(purpose.into(), (host.clone(), Instant::now()));
    Some(host)
}

fn connections() -> MutexGuard<'static, Connections> {
    static CONNECTIONS: Mutex<Connections> = Mutex::new(BTreeMap::new());
    CONNECTIONS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn connect(id: HostId) -> Option<Arc<Host>> {
    cpal::host_from_id(id).ok().map(Arc::new)
}

fn is_alsa(id: HostId) -> bool {
    id.name().eq_ignore_ascii_case("alsa")
}

fn is_server(id: HostId) -> bool {
    id.name().eq_ignore_ascii_case("pulseaudio")
}
