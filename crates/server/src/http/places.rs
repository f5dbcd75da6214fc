//! Counts connections. Nobody knows whose a new one is, so it waits in a lobby that makes room by
//! closing another; its first real request moves it to a seat that is kept for its kind of caller.

use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Waker;

use futures_util::task::AtomicWaker;

use crate::Role;

const LOBBY: usize = 256;
/// For the owner's token, and as many for the kiosk's.
const PAGE_SEATS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Room {
    Lobby,
    Seat(Option<Role>),
}

struct Entry {
    address: IpAddr,
    room: Room,
    door: Arc<Door>,
}

#[derive(Default)]
struct Door {
    is_shut: AtomicBool,
    reader: AtomicWaker,
}

impl Door {
    fn shut(&self) {
        self.is_shut.store(true, Ordering::Release);
        self.reader.wake();
    }
}

#[derive(Default)]
struct Register {
    /// By the order of their arrival.
    entries: BTreeMap<u64, Entry>,
    arrivals: u64,
}

/// Clones share the count.
#[derive(Clone)]
pub(super) struct Places {
    register: Arc<Mutex<Register>>,
    /// For the client token, and as many for callers with none.
    client_seats: usize,
}

/// One connection's place, which is given back when this is dropped.
pub(super) struct Ticket {
    places: Places,
    number: u64,
    pub(super) address: IpAddr,
    door: Arc<Door>,
}

impl Places {
    pub(super) fn new(client_seats: usize) -> Self {
        Self { register: Arc::default(), client_seats }
    }

    pub(super) fn enter(&self, address: IpAddr) -> Ticket {
        let (mut register, door) = (self.lock(), Arc::<Door>::default());
        register.make_room();
        register.arrivals += 1;
        let number = register.arrivals;
        register.entries.insert(number, Entry { address, room: Room::Lobby, door: door.clone() });
        Ticket { places: self.clone(), number, address, door }
    }

    /// Closes every connection that has used the token of one of `roles`.
    pub(super) fn dismiss(&self, roles: &[Role]) {
        for entry in self.lock().entries.values() {
            if roles.iter().any(|&role| entry.room == Room::Seat(Some(role))) {
                entry.door.shut();
            }
        }
    }

    pub(super) fn taken(&self) -> usize {
        self.lock().entries.len()
    }

    fn lock(&self) -> MutexGuard<'_, Register> {
        self.register.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Register {
    /// Closes the oldest connection of the address that has the most in a full lobby.
    fn make_room(&mut self) {
        let waiting = || self.entries.iter().filter(|(_, entry)| entry.room == Room::Lobby);
        if waiting().count() < LOBBY {
            return;
        }
        let mut held = HashMap::<IpAddr, usize>::new();
        waiting().for_each(|(_, entry)| *held.entry(entry.address).or_default() += 1);
        let loser = waiting().rev().max_by_key(|(_, entry)| held[&entry.address]);
        if let Some(entry) = loser.map(|(&number, _)| number).and_then(|n| self.entries.remove(&n))
        {
            entry.door.shut();
        }
    }
}

impl Ticket {
    /// False if the seats for `role` are taken, or half of them by this address.
    pub(super) fn take_seat(&self, role: Option<Role>) -> bool {
        let (mut register, room) = (self.places.lock(), Room::Seat(role));
        let seats = match role {
            Some(Role::Owner | Role::Kiosk) => PAGE_SEATS,
            Some(Role::Client) | None => self.places.client_seats,
        };
        let others = || {
            let entries = register.entries.iter();
            entries.filter(|&(&number, entry)| number != self.number && entry.room == room)
        };
        let neighbours = others().filter(|(_, entry)| entry.address == self.address).count();
        let is_free = others().count() < seats && neighbours < seats.div_ceil(2);
        let entry = register.entries.get_mut(&self.number).filter(|_| is_free);
        entry.map(|entry| entry.room = room).is_some()
    }

    /// Whether the connection is to be closed. If not, `reader` is woken when it is.
    pub(super) fn is_void(&self, reader: Option<&Waker>) -> bool {
        reader.inspect(|reader| self.door.reader.register(reader));
        self.door.is_shut.load(Ordering::Acquire)
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.places.lock().entries.remove(&self.number);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn address(last: u8) -> IpAddr {
        [127, 0, 0, last].into()
    }

    #[test]
    fn a_crowd_in_the_lobby_pushes_out_only_its_own_oldest() {
        let places = Places::new(4);
        let (other, seated) = (places.enter(address(2)), places.enter(address(1)));
        assert!(seated.take_seat(Some(Role::Kiosk)));
        let crowd: Vec<Ticket> = (0..2 * LOBBY).map(|_| places.enter(address(1))).collect();
        assert!(!other.is_void(None) && !seated.is_void(None));
        assert_eq!(crowd.iter().position(|ticket| !ticket.is_void(None)), Some(LOBBY + 1));
        assert_eq!(places.taken(), LOBBY + 1);
    }

    #[test]
    fn seats_are_limited_by_address_and_by_kind_of_caller() {
        let places = Places::new(4);
        let sit = |last, role| Some(places.enter(address(last))).filter(|t| t.take_seat(role));
        let mut taken = [1, 1, 1, 2, 2, 3].map(|last| sit(last, Some(Role::Client)));
        assert_eq!(taken.each_ref().map(Option::is_some), [true, true, false, true, true, false]);
        assert!(taken[0].as_ref().unwrap().take_seat(Some(Role::Client)), "it keeps its own");
        assert!(sit(1, Some(Role::Kiosk)).is_some() && sit(1, None).is_some());
        taken[0] = None;
        assert!(sit(3, Some(Role::Client)).is_some());
    }
}
