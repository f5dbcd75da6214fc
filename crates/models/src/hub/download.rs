//! Downloading one file: resumed, retried and checked.

use std::fs::{self, File};
use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use percent_encoding::{CONTROLS, utf8_percent_encode};
use serde::de::DeserializeOwned;
use ureq::http::Uri;

use super::Hub;
use super::request::header;
use super::retry::{AttemptError, backoff};
use crate::catalogue::Repository;
use crate::checksum::Checksum;
use crate::error::IoContext;
use crate::{ModelError, Progress};

/// Piper's index of voices has 260 kB.
const MOST_JSON_BYTES: u64 = 8 << 20;

impl Hub {
    /// Fetches `path` of `source` to `to`, which appears only when it matches `pin`, or else what the hub states.
    pub(crate) fn download(
        &self,
        source: &Repository,
        path: &str,
        pin: Option<Checksum>,
        to: &Path,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Checksum, ModelError> {
        let (url, file) = self.locate(source, path)?;
        let name = path.rsplit('/').next().unwrap_or(path);
        let label = format!("downloading {name}");
        let mut download = Download {
            hub: self,
            url: url.clone(),
            file: &file,
            label,
            pin,
            to,
            furthest: 0,
            restarted: false,
        };
        self.with_retries(&url, &file, |failures| {
            let furthest = download.furthest;
            let outcome = download.attempt(progress);
            // A connection that keeps dropping is worth keeping on with while it gains ground.
            if download.furthest > furthest {
                *failures = 0;
            }
            outcome
        })
    }

    /// A small JSON file, parsed and as it came. The hub states no SHA-256 for such a file.
    pub(crate) fn fetch_json<T: DeserializeOwned>(
        &self,
        source: &Repository,
        path: &str,
    ) -> Result<(T, Vec<u8>), ModelError> {
        let (url, file) = self.locate(source, path)?;
        self.with_retries(&url, &file, |_| {
            let body = self.get(&url, 0)?.into_body().into_with_config().limit(MOST_JSON_BYTES);
            let bytes = body.read_to_vec().map_err(AttemptError::transient)?;
            let parsed = serde_json::from_slice(&bytes).map_err(|_| {
                AttemptError::Permanent("it is not the JSON that it should be".into())
            })?;
            Ok((parsed, bytes))
        })
    }

    /// The file's address, and its name for messages.
    fn locate(&self, source: &Repository, path: &str) -> Result<(Uri, String), ModelError> {
        let escaped = utf8_percent_encode(path, CONTROLS);
        let url =
            self.url(&format!("{}/resolve/{}/{escaped}", source.repository, source.revision))?;
        Ok((url, format!("{}/{path}", source.repository)))
    }

    /// `attempt` is given the count of failures in a row, which it may reset.
    fn with_retries<T>(
        &self,
        url: &Uri,
        file: &str,
        mut attempt: impl FnMut(&mut u32) -> Result<T, AttemptError>,
    ) -> Result<T, ModelError> {
        let (host, file) = (url.host().unwrap_or_default().to_owned(), file.to_owned());
        let mut failures = 0;
        loop {
            let failure = match attempt(&mut failures) {
                Ok(result) => return Ok(result),
                Err(failure) => failure,
            };
            failures += 1;
            let wait = backoff(&failure, failures, self.first_backoff);
            let cause = match failure {
                AttemptError::Local(error) => return Err(error),
                AttemptError::Refused(status) => {
                    return Err(ModelError::Refused { host, file, status });
                }
                AttemptError::Unreachable(cause)
                | AttemptError::Transient { cause, .. }
                | AttemptError::Permanent(cause) => cause,
            };
            let Some(wait) = wait else { return Err(ModelError::Download { host, file, cause }) };
            tracing::warn!(
                "downloading {file}: {cause}; trying again in {:.1} s",
                wait.as_secs_f32()
            );
            std::thread::sleep(wait);
        }
    }
}

/// What carries over from one attempt to the next.
struct Download<'a> {
    hub: &'a Hub,
    url: Uri,
    /// The repository and path, for messages. URLs are never shown: they can hold passwords and signatures.
    file: &'a str,
    label: String,
    pin: Option<Checksum>,
    to: &'a Path,
    /// The highest offset received.
    furthest: u64,
    /// Whether a wrong checksum has already been given its second chance.
    restarted: bool,
}

impl Download<'_> {
    fn attempt(&mut self, progress: &mut dyn FnMut(Progress)) -> Result<Checksum, AttemptError> {
        let expected = match &self.pin {
            Some(pin) => pin.clone(),
            None => self.hub.stated_checksum(&self.url)?,
        };
        if expected.matches(self.to) {
            return Ok(expected);
        }
        let part = self.part_path(&expected);
        let mut file =
            File::options().create(true).append(true).open(&part).doing("create", &part)?;
        let had = file.metadata().doing("open", &part)?.len();
        if had < expected.bytes {
            self.receive(&mut file, &part, had, expected.bytes, progress)?;
        }
        if Checksum::of(&part)? == expected {
            fs::rename(&part, self.to).doing("write", self.to)?;
            return Ok(expected);
        }
        fs::remove_file(&part).doing("remove", &part)?;
        // The kept bytes may have been bad, or an unpinned file may have changed under us.
        if (had > 0 || self.pin.is_none()) && !self.restarted {
            self.restarted = true;
            self.furthest = 0;
            return Err(AttemptError::transient("its SHA-256 is wrong"));
        }
        Err(ModelError::Checksum { file: self.file.into(), expected: expected.sha256 }.into())
    }

    /// Named after the content, so that the start of one version is never continued with another.
    fn part_path(&self, expected: &Checksum) -> PathBuf {
        self.to.with_file_name(format!("{}.part", expected.sha256))
    }

    /// Appends to `file`, which holds `done` bytes, until the server has no more or has sent too much.
    fn receive(
        &mut self,
        file: &mut File,
        part: &Path,
        mut done: u64,
        total: u64,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<(), AttemptError> {
        progress(Progress { label: &self.label, done, total });
        let response = self.hub.get(&self.url, done)?;
        let range_start = header(&response, "content-range")
            .and_then(|range| range.strip_prefix("bytes ")?.split_once('-')?.0.parse::<u64>().ok());
        let start = if response.status() == 200 { Some(0) } else { range_start };
        if start != Some(done) {
            // The server ignored the range, or cannot serve it.
            file.set_len(0).doing("write", part)?;
            done = 0;
            if start != Some(0) {
                return Err(AttemptError::transient("the server cannot resume it"));
            }
        }
        let length_is_stated = response.body().content_length().is_some();
        let mut body = response.into_body().into_reader();
        let mut buffer = vec![0; 1 << 17];
        while done <= total {
            let count = match body.read(&mut buffer) {
                // With no stated length, a dropped connection looks like the end.
                Ok(0) if done < total && !length_is_stated => {
                    return Err(AttemptError::transient("it was cut short"));
                }
                Ok(0) => break,
                Ok(count) => count,
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                Err(error) => {
                    return Err(AttemptError::transient(format!(
                        "it stalled or was cut short ({error})"
                    )));
                }
            };
            file.write_all(&buffer[..count]).doing("write", part)?;
            done += count as u64;
            self.furthest = self.furthest.max(done);
            progress(Progress { label: &self.label, done: done.min(total), total });
        }
        Ok(())
    }
}
