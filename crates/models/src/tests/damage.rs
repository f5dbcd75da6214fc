//! Damage that leaves a file's size as it was.

use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::{Value, json};

use super::mock_hub::{MockHub, content, pinned};
use super::{Sandbox, assert_says};

const ID: &str = "smollm2-135m";
const REPAIR: &str = "is damaged (the SHA-256 of model.gguf has changed); run `riposte models pull";

/// A store with one model, that model's file, and the record of its check.
fn stocked() -> (Sandbox, PathBuf, PathBuf) {
    let sandbox = Sandbox::new();
    let path = sandbox.pull(&pinned(&content(1)), &MockHub::serving(&content(1)).client()).unwrap();
    let record = path.with_file_name(".verified.json");
    (sandbox, path, record)
}

/// Changes one byte, and sets the modification time back.
fn flip(path: &Path) {
    let file = File::options().write(true).open(path).unwrap();
    let before = file.metadata().unwrap();
    let ctime = |metadata: &fs::Metadata| (metadata.ctime(), metadata.ctime_nsec());
    file.write_all_at(&[!fs::read(path).unwrap()[0]], 0).unwrap();
    loop {
        file.set_modified(before.modified().unwrap()).unwrap();
        if ctime(&file.metadata().unwrap()) != ctime(&before) {
            return;
        }
    }
}

/// Changes a byte as a failing disk does, with nothing to show it in `record`.
fn rot(path: &Path, record: &Path) {
    flip(path);
    let metadata = path.metadata().unwrap();
    let mut stored: Value = serde_json::from_slice(&fs::read(record).unwrap()).unwrap();
    stored["files"][0]["ctime"] = json!([metadata.ctime(), metadata.ctime_nsec()]);
    fs::write(record, stored.to_string()).unwrap();
    File::open(record).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
}

#[test]
fn a_change_is_found_at_the_next_load_even_with_its_time_set_back() {
    let (sandbox, path, _) = stocked();
    flip(&path);
    for _ in 0..2 {
        assert_says(sandbox.store.checked(ID), REPAIR);
    }
    assert_says(sandbox.store.check_file(&path), "model.gguf is damaged");
    flip(&path);
    assert_eq!(sandbox.store.checked(ID).unwrap(), Some(path));
}

#[test]
fn an_untouched_file_is_not_hashed_until_it_is_scrubbed_and_then_stays_refused() {
    let (sandbox, path, record) = stocked();
    rot(&path, &record);
    assert_eq!(sandbox.store.checked(ID).unwrap(), Some(path));
    assert_says(sandbox.store.scrub(ID), REPAIR);
    assert_says(sandbox.store.checked(ID), REPAIR);
}

#[test]
fn a_store_with_no_usable_record_is_hashed_once_and_keeps_its_manifest() {
    for stored in [None, Some("{\"form"), Some(r#"{"format": 2, "files": []}"#)] {
        let (sandbox, path, record) = stocked();
        let manifest = || fs::read(path.with_file_name("manifest.json")).unwrap();
        let before = manifest();
        stored.map_or_else(|| fs::remove_file(&record), |text| fs::write(&record, text)).unwrap();
        assert!(sandbox.store.checked(ID).unwrap().is_some());
        rot(&path, &record);
        assert!(sandbox.store.checked(ID).is_ok(), "it was hashed again");
        assert_eq!(manifest(), before);
        fs::remove_file(&record).unwrap();
        assert_says(sandbox.store.checked(ID), REPAIR);
    }
}

#[test]
fn a_store_that_cannot_be_written_has_its_record_in_the_cache() {
    let (sandbox, path, record) = stocked();
    // Unlike permissions, a folder in the record's place stops root too.
    fs::remove_file(&record).unwrap();
    fs::create_dir(&record).unwrap();
    let cache = sandbox.source.join("cache");
    let store = sandbox.store.clone().with_cache(cache.clone());
    assert!(store.checked(ID).unwrap().is_some());
    rot(&path, &cache.read_dir().unwrap().next().unwrap().unwrap().path());
    assert!(store.checked(ID).is_ok(), "it was hashed again");
    assert_says(store.verify(ID), REPAIR);
    assert_says(store.checked(ID), REPAIR);
}

#[test]
fn a_file_with_no_manifest_is_refused_for_a_stretch_of_zeros_but_not_for_padding() {
    let sandbox = Sandbox::new();
    let path = sandbox.source.join("mine.gguf");
    let mut bytes = vec![7; 10 << 20];
    bytes[..200_000].fill(0);
    fs::write(&path, &bytes).unwrap();
    sandbox.store.check_file(&path).unwrap();
    bytes[5 << 20..6 << 20].fill(0);
    fs::write(&path, &bytes).unwrap();
    assert_says(sandbox.store.check_file(&path), "is zeros); download or copy it again");
}
