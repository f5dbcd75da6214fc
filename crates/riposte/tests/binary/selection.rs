//! Which models get used, against a hub on loopback that refuses everything.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::harness::{FRANCE, Home, assert_has_all, succeeded};

/// Its address, and how many requests it has had.
fn refusing_hub() -> (SocketAddr, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let requests = Arc::new(AtomicUsize::new(0));
    let counter = requests.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            counter.fetch_add(1, Ordering::SeqCst);
            _ = stream.write_all(
                b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n",
            );
        }
    });
    (address, requests)
}

/// Fills a store of the home's own.
pub fn stock(home: &Home, ids: &[&str]) {
    std::fs::create_dir_all(home.path("store")).unwrap();
    for id in ids {
        let source = riposte_testkit::model_store().join(id);
        std::os::unix::fs::symlink(source, home.path("store").join(id)).unwrap();
    }
}

#[test]
fn a_store_with_small_models_and_no_embedder_works_with_no_network() {
    let home = Home::new();
    stock(&home, &["onnxruntime", "en_US-ljspeech-medium", "whisper-base", "smollm2-135m"]);
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let args = ["--profile", "auto", "ask", "Will it rain tomorrow?"];
    let (answer, said) = succeeded(home.command_with_hub(closed, &args).output().unwrap());
    assert!(answer.contains("no live information"), "{answer}");
    assert_has_all(&said, &["whisper-base and smollm2-135m", "words alone"]);
}

#[test]
fn a_refused_model_gives_way_to_the_next_down_and_is_not_asked_for_again() {
    let (home, (hub, requests)) = (Home::new(), refusing_hub());
    stock(&home, &["smollm2-135m"]);
    let run = |args: &[&str]| home.command_with_hub(hub, args).output().unwrap();
    let ask =
        |profile| succeeded(run(&["--profile", profile, "ask", "What is the capital of Italy?"]));

    let (answer, said) = ask("edge");
    assert!(answer.contains("Rome"), "{answer}");
    assert!(said.contains("using smollm2-135m instead of smollm2-360m"), "{said}");
    let first_run = requests.load(Ordering::SeqCst);
    assert!(first_run >= 2 && ask("edge").1.contains("instead of qwen3-0.6b"));
    assert_eq!(requests.load(Ordering::SeqCst), first_run, "a warm start touched the network");
    assert!(ask("auto").0.contains("Rome"));

    let chosen = run(&["--set", "llm.model=qwen3-0.6b", "ask", "Hi"]);
    assert!(!chosen.status.success(), "a model that the user named was replaced");
}

#[test]
fn the_custom_kernels_are_checked_at_the_start_and_can_be_switched_off() {
    for is_on in [true, false] {
        let switch = format!("custom_kernels={is_on}");

        let args = ["--set", &switch, "--set", "log.level=debug", "ask", FRANCE];
        let (answer, log) = succeeded(Home::new().command(&args).output().unwrap());
        assert!(answer.contains("Paris"), "{answer}");
        let expected = is_on && riposte_native::kernels::are_supported();
        assert_eq!(log.contains("kernels agree with ggml's"), expected, "{log}");
    }
}
