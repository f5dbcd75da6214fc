//! The helper process that runs whisper.cpp for Riposte.

mod network;

use std::io;
use std::process::ExitCode;
use std::sync::mpsc::{SyncSender, sync_channel};

use network::Network;
use riposte_os::process::exit_at_once;
use riposte_whisper::{HELPER, PROTOCOL, Reply, Request};

fn main() -> ExitCode {
    if !std::env::args_os().skip(1).eq([PROTOCOL]) {
        eprintln!("{HELPER} is started by the riposte of the same version, not by hand");
        return ExitCode::from(2);
    }
    // With no logging backend compiled in, this silences whisper.cpp.
    whisper_rs::install_logging_hooks();

    // The daemon waits for each reply, so one slot never fills and the reader keeps watching.
    let (sender, requests) = sync_channel(1);
    std::thread::spawn(move || read_requests(&sender));
    let mut network = None;
    for request in requests {
        let reply = serve(&mut network, request).map_or_else(Reply::Failed, Reply::Done);
        if reply.write(&mut io::stdout().lock()).is_err() {
            break;
        }
    }
    exit_at_once(0)
}

/// The input closes however the daemon ends, SIGKILL included, and this process goes with it.
fn read_requests(sender: &SyncSender<Request>) {
    let mut input = io::stdin().lock();
    while Request::read(&mut input).is_ok_and(|request| sender.send(request).is_ok()) {}
    exit_at_once(0)
}

fn serve(network: &mut Option<Network>, request: Request) -> Result<Vec<f32>, String> {
    match (request, network) {
        (Request::Load { model, threads, gpu }, network) => {
            *network = Some(Network::load(&model, threads as usize, gpu)?);
            Ok(Vec::new())
        }
        (Request::Encode { positions, audio }, Some(network)) => {
            network.encode(audio, positions).map(|()| Vec::new())
        }
        (Request::Decode { past, tokens }, Some(network)) => network.decode(&tokens, past as usize),
        (_, None) => Err("no model is loaded".into()),
    }
}
