//! The helper process, driven over its pipes.

use std::process::{Child, Command, Stdio};

use riposte_testkit::{model_file, pink_noise};
use riposte_whisper::{PROTOCOL, Reply, Request};

fn helper() -> Command {
    Command::new(env!("CARGO_BIN_EXE_riposte-whisper"))
}

fn ask(child: &mut Child, request: &Request) -> Reply {
    request.write(child.stdin.as_mut().unwrap()).unwrap();
    Reply::read(child.stdout.as_mut().unwrap()).unwrap()
}

#[test]
fn refuses_bad_requests_and_exits_mid_encode_when_its_input_closes() {
    let mut child =
        helper().arg(PROTOCOL).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let decode = |past, tokens: &[i32]| Request::Decode { past, tokens: tokens.to_vec() };
    assert!(matches!(ask(&mut child, &decode(0, &[1])), Reply::Failed(_)));
    let model = model_file("whisper-base", "model.bin");
    let load = Request::Load { model, threads: 1, gpu: false };
    assert_eq!(ask(&mut child, &load), Reply::Done(Vec::new()));
    for request in [decode(0, &[]), decode(0, &[-1]), decode(0, &[60_000]), decode(448, &[1])] {
        assert!(matches!(ask(&mut child, &request), Reply::Failed(_)), "{request:?}");
    }

    let encode = Request::Encode { positions: 1500, audio: pink_noise(30.0, -30.0) };
    encode.write(&mut child.stdin.take().unwrap()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    assert!(output.stdout.is_empty(), "it finished the encode before leaving");
}

#[test]
fn refuses_another_protocol() {
    let output = helper().arg("--protocol=0").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("same version"));
}
