//! The three secrets that open the HTTP server, and the file that keeps them across reboots.

use std::fs::{File, Permissions};
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use subtle::ConstantTimeEq;

const VERSION: u64 = 1;
const RANDOM_BYTES: usize = 24;
const MAX_FILE_BYTES: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// May do everything.
    Owner,
    /// May only talk, through the page.
    Kiosk,
    /// May use the API and the monitoring routes, from any machine.
    Client,
}

impl Role {
    pub const ALL: [Self; 3] = [Self::Owner, Self::Kiosk, Self::Client];
}

/// Has no `Debug`, so that it cannot slip into a log.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Secrets {
    version: u64,
    owner: String,
    kiosk: String,
    client: String,
}

impl Secrets {
    fn fresh() -> io::Result<Self> {
        Ok(Self { version: VERSION, owner: random()?, kiosk: random()?, client: random()? })
    }

    fn of(&mut self, role: Role) -> &mut String {
        match role {
            Role::Owner => &mut self.owner,
            Role::Kiosk => &mut self.kiosk,
            Role::Client => &mut self.client,
        }
    }

    /// An edited file must not make an empty or a shared token valid.
    fn are_valid(&self) -> bool {
        let Self { owner, kiosk, client, .. } = self;
        let is_valid = |token: &&String| {
            token.len() >= RANDOM_BYTES && token.bytes().all(|byte| byte.is_ascii_alphanumeric())
        };
        let differ = owner != kiosk && owner != client && kiosk != client;
        differ && [owner, kiosk, client].iter().all(is_valid)
    }
}

pub(crate) struct Tokens {
    file: PathBuf,
    secrets: Mutex<Secrets>,
}

impl Tokens {
    /// Fails only if the system has no randomness: tokens that cannot be kept last for this run.
    pub(crate) fn open(file: PathBuf) -> io::Result<Self> {
        let fresh = Secrets::fresh()?;
        let kept = read(&file).and_then(|found| match found {
            Some(secrets) => Ok(secrets),
            None => write(&file, &fresh).map(|()| fresh.clone()),
        });
        let secrets = kept.unwrap_or_else(|error| {
            let file = file.display();
            tracing::warn!("cannot keep tokens in {file}, so they last only for this run: {error}");
            fresh
        });
        Ok(Self { file, secrets: Mutex::new(secrets) })
    }

    pub(crate) fn role_of(&self, offered: &str) -> Option<Role> {
        let mut secrets = self.lock();
        Role::ALL
            .into_iter()
            .find(|&role| secrets.of(role).as_bytes().ct_eq(offered.as_bytes()).into())
    }

    pub(crate) fn secrets(&self) -> Secrets {
        self.lock().clone()
    }

    /// After an error nothing has changed, as the old tokens would come back with the next start.
    pub(crate) fn renew(&self, roles: &[Role]) -> Result<(), String> {
        let mut secrets = self.secrets();
        let mut renew = || {
            for &role in roles {
                *secrets.of(role) = random()?;
            }
            write(&self.file, &secrets)
        };
        renew().map_err(|error| {
            format!("cannot write {}, so the old tokens still work: {error}", self.file.display())
        })?;
        *self.lock() = secrets;
        Ok(())
    }

    fn lock(&self) -> MutexGuard<'_, Secrets> {
        self.secrets.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn random() -> io::Result<String> {
    let mut bytes = [0; RANDOM_BYTES];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(error.to_string()))?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// `None` if new tokens should take the file's place.
fn read(path: &Path) -> io::Result<Option<Secrets>> {
    let file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other?,
    };
    let mut bytes = Vec::new();
    (&file).take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    let value: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    if value["version"].as_u64().is_some_and(|version| version > VERSION) {
        return Err(io::Error::other("a newer Riposte wrote it"));
    }
    let secrets = Secrets::deserialize(value).ok().filter(Secrets::are_valid);
    if secrets.is_none() {
        let path = path.display();
        tracing::warn!("{path} is damaged, so there are new tokens: see `riposte ctl page`");
    } else if file.metadata()?.permissions().mode() & 0o077 != 0 {
        drop(file.set_permissions(Permissions::from_mode(0o600)));
        let path = path.display();
        tracing::warn!("others could read {path}: `riposte ctl renew` replaces its tokens");
    }
    Ok(secrets)
}

fn write(path: &Path, secrets: &Secrets) -> io::Result<()> {
    riposte_os::file::write_private(path, &serde_json::to_vec(secrets)?)
}
