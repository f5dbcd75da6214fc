//! Carrying models from one store to another.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};

use super::mock_hub::{MockHub, content, pinned};
use super::{Sandbox, assert_says};
use crate::{Bundle, Installed, Item, Kind, ModelError, Progress, Store, is_bundle};

const ID: &str = "smollm2-135m";
const PART: u64 = 1000;

impl Sandbox {
    fn stick(&self) -> PathBuf {
        self.source.with_file_name("stick")
    }

    fn pulled(&self, bytes: &[u8]) -> Item {
        let file = self.pull(&pinned(bytes), &MockHub::serving(bytes).client()).unwrap();
        Item::of(Kind::Llm, &file).unwrap()
    }

    /// The user's own model, whose main file is the first of `files`.
    fn own(&self, kind: Kind, files: &[(&str, &[u8])]) -> Item {
        for (name, bytes) in files {
            fs::write(self.source.join(name), bytes).unwrap();
        }
        Item::of(kind, &self.source.join(files[0].0)).unwrap()
    }

    fn bundle(&self, item: impl IntoIterator<Item = Item>) -> Bundle {
        let mut bundle = Bundle::at(&self.stick()).unwrap().in_parts_of(PART);
        for item in item {
            bundle.add(item);
        }
        bundle
    }

    fn export(&self, item: impl IntoIterator<Item = Item>) -> PathBuf {
        self.bundle(item).write(&mut |progress| assert!(progress.done <= progress.total)).unwrap();
        self.stick()
    }
}

fn import(store: &Store, stick: &Path) -> Result<Vec<Installed>, ModelError> {
    store.import_bundle(stick, &mut |_| ())
}

fn parts(stick: &Path) -> Vec<PathBuf> {
    stick.join("files").read_dir().unwrap().map(|item| item.unwrap().path()).collect()
}

fn weights(seed: u8) -> Vec<u8> {
    content(seed.into())[..3500].to_vec()
}

/// Whether `work` ended before its progress had been reported `steps` times.
fn ends_within(mut steps: u32, work: impl FnOnce(&mut dyn FnMut(Progress))) -> bool {
    let mut step =
        |_: Progress| steps = steps.checked_sub(1).unwrap_or_else(|| resume_unwind(Box::new(())));
    catch_unwind(AssertUnwindSafe(|| work(&mut step))).is_ok()
}

#[test]
fn models_arrive_whole_from_small_parts_and_repair_damage() {
    let (home, kiosk) = (Sandbox::new(), Sandbox::new());
    let voice = home.own(Kind::Voice, &[("My voice.onnx", b"net"), ("My voice.onnx.json", b"{}")]);
    let split = [("x-00001-of-00002.gguf", &b"one"[..]), ("x-00002-of-00002.gguf", b"two")];
    let stick = home.export([home.pulled(&weights(1)), voice, home.own(Kind::Llm, &split)]);
    assert!(parts(&stick).iter().all(|part| part.metadata().unwrap().len() <= PART));

    let models = import(&kiosk.store, &stick).unwrap();
    assert!(models[0].id == ID && fs::read(&models[0].path).unwrap() == weights(1));
    assert!(models[1].id.starts_with("My-voice-"), "{models:?}");
    assert_eq!(fs::read(models[1].path.with_added_extension("json")).unwrap(), b"{}");
    assert_eq!(fs::read(models[2].path.with_file_name(split[1].0)).unwrap(), b"two");
    assert_eq!(kiosk.store.bundled_choice(Kind::Llm).as_deref(), Some(ID));

    for model in &models {
        fs::write(&model.path, "bad").unwrap();
    }
    assert_eq!(import(&kiosk.store, &stick).unwrap(), models);
    for model in &models {
        kiosk.store.verify(&model.id).unwrap();
    }
    kiosk.store.forget_bundled_choices().unwrap();
    assert_eq!(kiosk.store.bundled_choice(Kind::Llm), None);
}

#[test]
fn each_machine_takes_the_library_for_its_own_architecture() {
    let (home, kiosk) = (Sandbox::new(), Sandbox::new());
    let targets = ["linux-x86_64", "linux-aarch64"];
    let stick = home.export(targets.map(|target| {
        let (store, bytes) = (home.store.for_target(target), target.as_bytes());
        let file = store.pull_entry(&pinned(bytes), &MockHub::serving(bytes).client(), &mut |_| ());
        Item::of(Kind::Llm, &file.unwrap()).unwrap().only_for(target)
    }));
    for target in targets {
        let models = import(&kiosk.store.for_target(target), &stick).unwrap();
        assert_eq!(models.len(), 1);
        assert_eq!(fs::read(&models[0].path).unwrap(), target.as_bytes());
    }
    assert_eq!(import(&kiosk.store.for_target("plan9-mips"), &stick).unwrap(), []);
    assert_eq!(home.store.list().unwrap(), []);
}

#[test]
fn a_damaged_bundle_installs_nothing() {
    let (home, kiosk) = (Sandbox::new(), Sandbox::new());
    let fresh = || home.export([home.pulled(&weights(1))]);
    let refused = |words| {
        assert_says(import(&kiosk.store, &home.stick()), words);
        assert_eq!(kiosk.store.list().unwrap(), []);
    };
    for bytes in [&[7; PART as usize][..], b""] {
        fs::write(&parts(&fresh())[0], bytes).unwrap();
        refused("smollm2-135m/model.gguf does not match");
    }
    fs::remove_file(&parts(&fresh())[0]).unwrap();
    refused("smollm2-135m/model.gguf is missing");

    let index = fresh().join("bundle.json");
    let sound = fs::read_to_string(&index).unwrap();
    for (from, to, words) in [
        ("\"format\": 1", "\"format\": 2", "upgrade Riposte"),
        ("\"part_bytes\": 1000", "\"part_bytes\": 0", "not a list of models"),
        ("model.gguf", "../model.gguf", "not a list of models"),
        ("model.gguf", "manifest.json", "not a list of models"),
        ("\"sha256\": \"", "\"sha256\": \"../", "not a list of models"),
        (ID, "../up", "cannot name a model"),
        (ID, "whisper-base", "of kind stt"),
        ("}", "", "not a list of models"),
    ] {
        fs::write(&index, sound.replace(from, to)).unwrap();
        refused(words);
    }
    fs::remove_file(index).unwrap();
    assert!(is_bundle(&home.stick()));
    refused("did not finish");
}

#[test]
fn nothing_of_the_users_is_replaced() {
    let (home, kiosk) = (Sandbox::new(), Sandbox::new());
    for name in ["bundle.json", "notes.txt", "files/notes.txt"] {
        let stick = Sandbox::new();
        let path = stick.source.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "mine").unwrap();
        assert_says(Bundle::at(&stick.source), "holds other files");
    }

    let stick = home.export([home.pulled(&weights(1))]);
    super::checkpoints::Llama::new("llama", 32).save(&kiosk.source);
    let own = kiosk.import(ID, crate::Quantization::Q4_0).unwrap();
    assert_says(import(&kiosk.store, &stick), "delete that folder");
    assert_eq!(kiosk.store.list().unwrap(), [own]);
    kiosk.store.verify(ID).unwrap();
}

#[test]
fn a_damaged_model_does_not_spoil_the_bundle_that_is_there() {
    let home = Sandbox::new();
    let stick = home.export([home.pulled(&weights(1))]);
    let item = home.pulled(&weights(1));
    fs::write(home.root.join(ID).join("model.gguf"), weights(2)).unwrap();
    assert_says(home.bundle([item]).write(&mut |_| ()), "riposte models pull");
    import(&Sandbox::new().store, &stick).unwrap();
}

#[test]
fn an_interrupted_export_or_import_leaves_the_old_or_the_new() {
    let (home, kiosk) = (Sandbox::new(), Sandbox::new());
    let stick = home.export([home.pulled(&weights(1))]);
    let newer = || home.bundle([home.own(Kind::Llm, &[("new.gguf", &weights(2))])]);
    let mut steps = 0;
    while !ends_within(steps, |step| _ = newer().write(step).unwrap()) {
        assert_eq!(import(&Sandbox::new().store, &stick).unwrap()[0].id, ID);
        steps += 1;
    }
    assert_eq!((steps, parts(&stick).len()), (4, 4), "the old parts and the drafts are gone");

    let mut steps = 0;
    while !ends_within(steps, |step| _ = kiosk.store.import_bundle(&stick, step).unwrap()) {
        assert_eq!(kiosk.store.list().unwrap(), []);
        steps += 1;
    }
    assert_eq!(steps, 4);
    assert!(fs::read(&kiosk.store.list().unwrap()[0].path).unwrap() == weights(2));
}
