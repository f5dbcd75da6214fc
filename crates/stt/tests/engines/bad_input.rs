//! Models and options that must be refused with a clear message.

use riposte_stt::{Options, ShortWindow, WhisperCpp, find_helper};

use crate::options;

fn assert_refused(options: &Options, reason: &str) {
    let cache = tempfile::tempdir().unwrap();
    let errors = [
        ShortWindow::load(options, cache.path()).err(),
        WhisperCpp::load(options, &find_helper().unwrap()).err(),
    ];
    for error in errors {
        let message = error.expect("loading fails").to_string();
        assert!(message.contains(reason), "{message:?} lacks {reason:?}");
    }
}

#[test]
fn bad_model_files_are_named_for_what_they_are() {
    let folder = tempfile::tempdir().unwrap();
    let with_model = |model| Options { model, ..options() };
    assert_refused(&with_model(folder.path().join("absent")), "cannot read");
    assert_refused(&with_model(folder.path().into()), "is a folder");

    let good = std::fs::read(options().model).unwrap();
    let refused = |bytes: &[u8], reason| {
        let path = folder.path().join("model.bin");
        std::fs::write(&path, bytes).unwrap();
        assert_refused(&with_model(path), reason);
    };
    refused(b"GGUF\x03\0\0\0", "is a GGUF file");
    refused(b"<!DOCTYPE html>", "not a Whisper model");
    for length in [0, 30, 1000, 200_000, good.len() / 2, good.len() - 1] {
        refused(&good[..length], "cut short");
    }
    let name = good.windows(13).position(|bytes| bytes == b"coder.blocks.").unwrap();
    for (offset, reason) in [(13, "header"), (49, "mel filters"), (name, "does not fit")] {
        let mut bytes = good.clone();
        bytes[offset] ^= 0x40;
        refused(&bytes, reason);
    }
}

#[test]
fn bad_options_are_refused() {
    assert_refused(&Options { language: Some("english".into()), ..options() }, "one of: en zh de");
    assert_refused(&Options { vocabulary: "Okoro ".repeat(200), ..options() }, "shorten");
}
