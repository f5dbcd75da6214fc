//! The catalogue, the profiles, and users' own files.

use std::fs;

use super::{Sandbox, assert_says};
use crate::{
    Hardware, Kind, Source, catalogue, find, ladder, next_down, profile, profiles, resolve_path,
};

#[test]
fn every_entry_is_documented_and_steps_down_to_an_end() {
    for entry in catalogue() {
        assert!(std::ptr::eq(find(&entry.id).unwrap(), entry), "{} is listed twice", entry.id);
        assert_eq!(Sandbox::new().store.installed(&entry.id).unwrap(), None);
        assert!(
            include_str!("../../../../docs/models.md").contains(&format!("| `{}` |", entry.id))
        );
        let steps: Vec<_> =
            std::iter::successors(Some(entry), |entry| next_down(&entry.id)).take(10).collect();
        assert!(
            steps
                .windows(2)
                .all(|pair| pair[1].installed_bytes >> 20 <= pair[0].installed_bytes >> 20)
        );
        let lowest = match entry.kind {
            Kind::Stt => "whisper-tiny",
            Kind::Llm => "smollm2-135m",
            Kind::Voice => "en_US-ljspeech-medium",
            Kind::Runtime | Kind::Vad | Kind::Embedder | Kind::Reader | Kind::Synthesizer => {
                &entry.id
            }
        };
        assert_eq!(steps.last().unwrap().id, lowest);
    }
}

#[test]
fn pins_are_complete_and_at_a_fixed_revision() {
    let is_sha256 = |hash: &String| {
        hash.len() == 64 && hash.chars().all(|c| matches!(c, '0'..='9' | 'a'..='f'))
    };
    for entry in catalogue() {
        match &entry.source {
            Source::Wheel(wheel) => {
                assert!(wheel.builds.iter().all(|build| is_sha256(&build.sha256)))
            }
            Source::Hub(source) => source.files.iter().for_each(|file| {
                let pinned = source.revision != "main";
                assert_eq!(
                    (file.sha256.as_ref().is_some_and(is_sha256), file.bytes.is_some()),
                    (pinned, pinned)
                );
                assert!(!file.name().contains('/'));
            }),
        }
    }
}

#[test]
fn profiles_name_models_of_the_right_kind() {
    for listed in profiles() {
        assert_eq!(profile(listed.name), Some(listed));
        let kinds = [listed.stt, listed.llm, listed.voice].map(|id| find(id).unwrap().kind);
        assert_eq!(kinds, [Kind::Stt, Kind::Llm, Kind::Voice]);
    }
}

#[test]
fn the_ladder_starts_with_the_best_pair_that_fits() {
    for (gigabytes, gpu, stt, llm) in [
        (0.0, None, "whisper-base", "smollm2-360m"),
        (1.9, Some(8), "whisper-base", "smollm2-360m"),
        (3.9, None, "whisper-small", "smollm2-360m"),
        (7.6, None, "whisper-large-v3-turbo", "smollm2-1.7b"),
        (7.6, Some(2), "whisper-large-v3-turbo", "smollm2-1.7b"),
        (7.6, Some(6), "whisper-large-v3-turbo", "qwen3.5-4b"),
    ] {
        let gpu_memory_bytes = gpu.map(|gigabytes: u64| gigabytes * 1_000_000_000);
        let pairs = ladder(Hardware { memory_bytes: (gigabytes * 1e9) as u64, gpu_memory_bytes });
        assert_eq!([pairs[0].stt, pairs[0].llm], [stt, llm]);
        for pair in pairs {
            assert_eq!(
                [pair.stt, pair.llm].map(|id| find(id).unwrap().kind),
                [Kind::Stt, Kind::Llm]
            );
        }
    }
}

#[test]
fn a_folder_resolves_only_to_its_one_fitting_file() {
    let sandbox = Sandbox::new();
    let folder = sandbox.source.join("my model");
    assert_says(resolve_path(Kind::Llm, &folder), "my model");
    fs::create_dir(&folder).unwrap();
    let add = |name: &str| fs::write(folder.join(name), "").map(|()| folder.join(name)).unwrap();
    assert_says(resolve_path(Kind::Llm, &folder), "holds no GGUF");

    add("pytorch_model.bin");
    let command = format!("riposte models import '{}' --name NAME", folder.display());
    assert_says(resolve_path(Kind::Llm, &add("model.safetensors")), &command);
    assert_says(resolve_path(Kind::Stt, &folder), &command);

    let [first, _, _, voice, _] =
        ["a-00001-of-00002.gguf", "a-00002-of-00002.gguf", "mmproj.gguf", "v.onnx", "v.onnx.json"]
            .map(add);
    assert_eq!(resolve_path(Kind::Llm, &folder).unwrap(), first);
    assert_eq!(resolve_path(Kind::Voice, &folder).unwrap(), voice);
    let second = add("b.gguf");
    assert_says(resolve_path(Kind::Llm, &folder), "several models");
    assert_eq!(resolve_path(Kind::Llm, &second).unwrap(), second);
}
