//! Limits connections for each token apart, so that no kind of caller can keep out another.
//!
//! A new connection is pending, as nobody knows whose it is, and room for it is made by closing
//! another that is pending. Its first request to the API or `/local` moves it to its token's pool.

use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;

use futures_util::task::AtomicWaker;

use crate::Role;

const MAX_PENDING: usize = 256;
/// For the owner's token, and as many for the kiosk's.
const MAX_PAGES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pool {
    Pending,
    Admitted(Option<Role>),
}

struct Entry {
    address: IpAddr,
    pool: Pool,
    signal: Arc<CloseSignal>,
}

#[derive(Default)]
struct CloseSignal {
    is_closed: AtomicBool,
    reader: AtomicWaker,
}

impl CloseSignal {
    fn close(&self) {
        self.is_closed.store(true, Ordering::Release);
        self.reader.wake();
    }
}

#[derive(Default)]
struct Table {
    /// Oldest first.
    entries: BTreeMap<u64, Entry>,
    last_id: u64,
}

/// Clones share the count.
#[derive(Clone)]
pub(super) struct Connections {
    table: Arc<Mutex<Table>>,
    /// For the client token, and as many for callers with none.
    max_clients: usize,
}

/// One connection's entry, which is removed when this is dropped.
pub(super) struct Slot {
    connections: Connections,
    id: u64,
    pub(super) address: IpAddr,
    signal: Arc<CloseSignal>,
}

impl Connections {
    pub(super) fn new(max_clients: usize) -> Self {
        Self { table: Arc::default(), max_clients }
    }

    pub(super) fn register(&self, address: IpAddr) -> Slot {
        let mut table = self.lock();
        table.evict_if_full();
        table.last_id += 1;
        let id = table.last_id;
        let signal = Arc::<CloseSignal>::default();
        table.entries.insert(id, Entry { address, pool: Pool::Pending, signal: signal.clone() });
        Slot { connections: self.clone(), id, address, signal }
    }

    /// Closes every connection that has used the token of one of `roles`.
    pub(super) fn close_all(&self, roles: &[Role]) {
        for entry in self.lock().entries.values() {
            if roles.iter().any(|&role| entry.pool == Pool::Admitted(Some(role))) {
                entry.signal.close();
            }
        }
    }

    pub(super) fn count(&self) -> usize {
        self.lock().entries.len()
    }

    fn lock(&self) -> MutexGuard<'_, Table> {
        self.table.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Table {
    /// Closes the oldest pending connection of the address that has the most.
    fn evict_if_full(&mut self) {
        let pending = || self.entries.iter().filter(|(_, entry)| entry.pool == Pool::Pending);
        if pending().count() < MAX_PENDING {
            return;
        }
        let mut counts = HashMap::<IpAddr, usize>::new();
        for (_, entry) in pending() {
            *counts.entry(entry.address).or_default() += 1;
        }
        if let Some((&id, entry)) = pending().rev().max_by_key(|(_, entry)| counts[&entry.address])
        {
            entry.signal.close();
            self.entries.remove(&id);
        }
    }
}

impl Slot {
    /// False if the pool for `role` is full, or this address has half of it.
    pub(super) fn admit(&self, role: Option<Role>) -> bool {
        let mut table = self.connections.lock();
        let pool = Pool::Admitted(role);
        let limit = match role {
            Some(Role::Owner | Role::Kiosk) => MAX_PAGES,
            Some(Role::Client) | None => self.connections.max_clients,
        };
        let others =
            table.entries.iter().filter(|&(&id, entry)| id != self.id && entry.pool == pool);
        let of_address = others.clone().filter(|(_, entry)| entry.address == self.address).count();
        if others.count() >= limit || of_address >= limit.div_ceil(2) {
            return false;
        }
        let Some(entry) = table.entries.get_mut(&self.id) else { return false };
        entry.pool = pool;
        true
    }

    pub(super) fn is_closed(&self) -> bool {
        self.signal.is_closed.load(Ordering::Acquire)
    }

    pub(super) fn wake_when_closed(&self, reader: &Waker) {
        self.signal.reader.register(reader);
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.connections.lock().entries.remove(&self.id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(last: u8) -> IpAddr {
        [127, 0, 0, last].into()
    }

    #[test]
    fn a_flood_from_one_address_evicts_only_its_own_oldest() {
        let connections = Connections::new(4);
        let other = connections.register(address(2));
        let admitted = connections.register(address(1));
        assert!(admitted.admit(Some(Role::Kiosk)));
        let flood: Vec<_> =
            (0..2 * MAX_PENDING).map(|_| connections.register(address(1))).collect();
        assert!(!other.is_closed() && !admitted.is_closed());
        assert_eq!(flood.iter().position(|slot| !slot.is_closed()), Some(MAX_PENDING + 1));
        assert_eq!(connections.count(), MAX_PENDING + 1);
    }

    #[test]
    fn connections_are_limited_by_address_and_by_token() {
        let connections = Connections::new(4);
        let open =
            |last, role| Some(connections.register(address(last))).filter(|it| it.admit(role));
        let mut slots = [1, 1, 1, 2, 2, 3].map(|last| open(last, Some(Role::Client)));
        assert_eq!(slots.each_ref().map(Option::is_some), [true, true, false, true, true, false]);
        assert!(slots[0].as_ref().unwrap().admit(Some(Role::Client)), "it keeps its own");
        assert!(open(1, Some(Role::Kiosk)).is_some() && open(1, None).is_some());
        slots[0] = None;
        assert!(open(3, Some(Role::Client)).is_some());
    }
}
