use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};

use serde_json::Value;

use crate::command::MAX_COMMAND_BYTES;
use crate::{BindError, Command, ControlClient, ControlServer, ControlSocket};

#[test]
fn a_path_has_one_holder_and_a_stale_socket_is_none() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("control.sock");
    let stranger = UnixListener::bind(&path).unwrap();
    assert!(ControlSocket::bind(&path).unwrap_err().to_string().contains("another program"));
    drop(stranger);

    let socket = ControlSocket::bind(&path).unwrap();
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    let second = ControlSocket::bind(&path);
    assert!(matches!(second, Err(BindError::Taken { pid, .. }) if pid == Some(std::process::id())));
    assert!(path.exists());
    drop(socket);
    assert!(!path.exists());

    fs::write(&path, "precious").unwrap();
    assert!(matches!(ControlSocket::bind(&path), Err(BindError::Failed { .. })));
    assert_eq!(fs::read_to_string(&path).unwrap(), "precious");
}

#[cfg(target_os = "linux")]
#[test]
fn a_path_may_be_longer_than_a_socket_address() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("deep".repeat(40)).join("control.sock");
    let _control = ControlServer::start(ControlSocket::bind(&path).unwrap(), None).unwrap();
    let status = ControlClient::connect(&path).unwrap().send(&Command::Status).unwrap();
    assert_eq!(status["state"], "starting");
}

#[test]
fn each_line_gets_an_answer_until_one_is_too_long() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("control.sock");
    let _control = ControlServer::start(ControlSocket::bind(&path).unwrap(), None).unwrap();
    let answers = |input: &[u8]| {
        let mut stream = UnixStream::connect(&path).unwrap();
        stream.write_all(input).unwrap();
        stream.shutdown(Shutdown::Write).unwrap();
        let lines = BufReader::new(stream).lines().map_while(Result::ok);
        let gist = |line: String| {
            let answer: Value = serde_json::from_str(&line).unwrap();
            assert_eq!(answer["version"], 1);
            answer["code"].as_str().or(answer["type"].as_str()).unwrap().to_owned()
        };
        lines.map(gist).collect::<Vec<_>>()
    };
    let input = b"\xff\n\r\n{\"type\":\"stop\"}\r\n{\"type\":\"tokens\"}\n{\"type\":\"status\"}";
    assert_eq!(answers(input), ["invalid", "starting", "failed", "status"]);
    assert_eq!(answers(&vec![b' '; MAX_COMMAND_BYTES + 1]), ["invalid"]);
}
