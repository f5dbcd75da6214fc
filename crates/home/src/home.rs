//! The home as the router sees it: what it last had, and never a wait.

use std::collections::BTreeMap;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use riposte_skills::LinkedLists;
use ureq::http::HeaderValue;

use crate::api::{Api, Item, Room};
use crate::{Answer, Directory, HomeError, Options};

/// Lists change by other hands, and are read from memory.
const POLL: Duration = Duration::from_secs(5);
const DIRECTORY_LIFETIME: Duration = Duration::from_secs(300);

/// Follows the home on a thread, which ends when this is dropped.
#[derive(Debug)]
pub struct Home {
    shared: Arc<Shared>,
    room: Option<String>,
    /// Keeps its conversations apart from another device's.
    id: u64,
    /// Has the thread look again at once.
    wake: Sender<()>,
}

#[derive(Debug)]
struct Shared {
    api: Api,
    known: Mutex<Known>,
    looked: Condvar,
    /// Held while the lists are read, so that an older answer never replaces a newer one.
    reading: Mutex<()>,
}

#[derive(Debug, Default)]
struct Known {
    directory: Option<Arc<Directory>>,
    /// By each list's entity.
    items: BTreeMap<String, Vec<Item>>,
    /// How the last look went, once there has been one.
    outcome: Option<Result<(), HomeError>>,
}

impl Home {
    /// Fails only for the address or the token file. The home itself may come up later.
    pub fn open(options: Options) -> Result<Self, HomeError> {
        let api = Api::new(&options)?;
        let shared = Arc::new(Shared {
            api,
            known: Mutex::default(),
            looked: Condvar::new(),
            reading: Mutex::default(),
        });
        let (wake, woken) = mpsc::channel();
        let mut follower = Follower {
            shared: shared.clone(),
            room: options.room.clone(),
            listed: None,
            refused: None,
            refused_rooms: None,
        };
        let follow = move || {
            follower.look();
            while woken.recv_timeout(POLL) != Err(RecvTimeoutError::Disconnected) {
                follower.look();
            }
        };
        let thread = std::thread::Builder::new().name("home".into()).spawn(follow);
        thread.map_err(|cause| HomeError::Thread(cause.into()))?;
        Ok(Self { shared, room: options.room, id: fastrand::u64(..), wake })
    }

    /// How the last look at the home went. It waits up to `limit` for the first.
    pub fn health(&self, limit: Duration) -> Option<Result<(), HomeError>> {
        let Shared { looked, .. } = &*self.shared;
        let waited =
            looked.wait_timeout_while(self.shared.known(), limit, |it| it.outcome.is_none());
        waited.unwrap_or_else(PoisonError::into_inner).0.outcome.clone()
    }

    /// `None` until the home has told what it has.
    pub fn directory(&self) -> Option<Arc<Directory>> {
        self.shared.known().directory.clone()
    }

    /// Blocks until the home has acted on `text`. "It" means the same within one `conversation`.
    /// With `tells_room`, "the lights" are those of the device's room.
    pub fn ask(
        &self,
        text: &str,
        language: &str,
        conversation: u64,
        tells_room: bool,
    ) -> Result<Answer, HomeError> {
        let directory = self.directory().unwrap_or_default();
        let satellite =
            self.room.as_deref().filter(|_| tells_room).and_then(|room| directory.entity_in(room));
        // Home Assistant takes an id of 26 letters for one of its own, and replaces it.
        let conversation = format!("riposte-device-{:016x}-{conversation}", self.id);
        let answer = self.shared.api.converse(text, language, &conversation, satellite);
        // The thread outlives this sender.
        self.wake.send(()).ok();
        answer
    }

    fn change_list(
        &self,
        list: &str,
        change: impl FnOnce(&Api, &str) -> Result<(), HomeError>,
    ) -> Result<(), String> {
        let directory = self.directory().unwrap_or_default();
        let entity = directory.lists.get(list).ok_or("the home no longer has it")?;
        change(&self.shared.api, entity).map_err(|error| error.to_string())?;
        // The change stands, and the next look reports a failure to read it back.
        self.shared.read_lists(&directory).ok();
        Ok(())
    }
}

impl LinkedLists for Home {
    fn lists(&self) -> BTreeMap<String, Vec<String>> {
        let known = self.shared.known();
        let lists = known.directory.iter().flat_map(|directory| &directory.lists);
        let summaries = |items: &Vec<Item>| items.iter().map(|item| item.summary.clone()).collect();
        let items = |entity| known.items.get(entity).map(summaries).unwrap_or_default();
        lists.map(|(name, entity)| (name.clone(), items(entity))).collect()
    }

    fn add(&self, list: &str, item: &str) -> Result<(), String> {
        self.change_list(list, |api, entity| api.change_list("add_item", entity, item.into()))
    }

    fn remove(&self, list: &str, items: &[String]) -> Result<(), String> {
        self.change_list(list, |api, entity| {
            let mut kept = self.shared.known().items.get(entity).cloned().unwrap_or_default();
            kept.retain(|item| items.contains(&item.summary));
            // By its words, a finished item of the same name could be taken for it.
            let ids = kept.into_iter().map(|item| item.uid.unwrap_or(item.summary));
            api.change_list("remove_item", entity, ids.collect())
        })
    }
}

impl Shared {
    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn read_lists(&self, directory: &Directory) -> Result<(), HomeError> {
        let _reading = self.reading.lock().unwrap_or_else(PoisonError::into_inner);
        let lists = Vec::from_iter(directory.lists.values().map(String::as_str));
        let items = if lists.is_empty() { BTreeMap::new() } else { self.api.items(&lists)? };
        self.known().items = items;
        Ok(())
    }
}

struct Follower {
    shared: Arc<Shared>,
    room: Option<String>,
    /// When the directory was last read.
    listed: Option<Instant>,
    /// A token that was refused, and one that may not list rooms. Neither is tried again unasked,
    /// as Home Assistant counts each try as a failed login, and may ban the address.
    refused: Option<HeaderValue>,
    refused_rooms: Option<HeaderValue>,
}

impl Follower {
    fn look(&mut self) {
        let outcome = self.shared.api.authorization().and_then(|token| {
            if self.refused.as_ref() == Some(&token) {
                return Err(HomeError::Refused);
            }
            let outcome = self.read(&token);
            self.refused = matches!(outcome, Err(HomeError::Refused)).then_some(token);
            outcome
        });
        let before = self.shared.known().outcome.replace(outcome.clone());
        self.shared.looked.notify_all();
        match (before, outcome) {
            (None | Some(Ok(())), Err(error)) => tracing::warn!("{error}"),
            (None | Some(Err(_)), Ok(())) => tracing::info!("Home Assistant is connected"),
            _ => {}
        }
    }

    fn read(&mut self, token: &HeaderValue) -> Result<(), HomeError> {
        if self.listed.is_none_or(|at| at.elapsed() > DIRECTORY_LIFETIME) {
            let states = self.shared.api.states()?;
            let directory = Arc::new(Directory::new(&states, self.rooms(token)?));
            let before = self.shared.known().directory.replace(directory.clone());
            self.listed = Some(Instant::now());
            let lacks_room = |it: &Directory| {
                self.room.as_ref().is_some_and(|room| it.entity_in(room).is_none())
            };
            if lacks_room(&directory) && before.is_none_or(|before| !lacks_room(&before)) {
                tracing::warn!("`home.room` is not used; `riposte doctor` says why");
            }
        }
        let directory = self.shared.known().directory.clone().unwrap_or_default();
        self.shared.read_lists(&directory)
    }

    fn rooms(&mut self, token: &HeaderValue) -> Result<Vec<Room>, HomeError> {
        if self.refused_rooms.as_ref() == Some(token) {
            return Ok(Vec::new());
        }
        match self.shared.api.rooms() {
            Err(HomeError::Status(400..500) | HomeError::Garbled) => Ok(Vec::new()),
            Err(HomeError::Refused) => {
                self.refused_rooms = Some(token.clone());
                Ok(Vec::new())
            }
            rooms => rooms,
        }
    }
}
