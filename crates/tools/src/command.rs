//! Running a command tool.

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use serde_json::{Map, Value};
use tokio::io::{AsyncReadExt, copy, sink};
use tokio::process::{Child, ChildStdout};
use tokio::time::{Instant, sleep_until, timeout};

use crate::config::CommandConfig;
use crate::outcome::{CallError, CallOutcome, readable};
use crate::process::{self, Group};
use crate::worker::{Reporter, Stop};

/// How long output is awaited after the program has ended, if something it started holds the pipe.
const LAST_OUTPUT: Duration = Duration::from_millis(50);
/// How far past the limit output is read, to tell more text from a last newline.
const LOOKAHEAD_BYTES: usize = 1024;

/// Reports as soon as the program ends. What it left running has the rest of the time limit.
pub(crate) async fn run(
    config: &CommandConfig,
    arguments: &Map<String, Value>,
    reporter: Reporter,
    mut stop: Stop,
) {
    let deadline = Instant::now() + Duration::from_secs(config.timeout_s);
    let mut command = process::command(&config.argument_list(arguments), config.folder.as_deref());
    // Its complaints would quote its arguments, so they are not for the log.
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut group = match Group::spawn(command) {
        Ok(group) => group,
        Err(cause) => return reporter.fail(CallError::CouldNotStart, &cause),
    };
    let mut stdout = group.child.stdout.take().expect("stdout is piped");
    let limit = config.max_output_bytes;
    let finished = tokio::select! {
        finished = finish(&mut group.child, &mut stdout, limit + LOOKAHEAD_BYTES) => Some(finished),
        () = sleep_until(deadline) => None,
        () = stop.asked() => return group.end().await,
    };
    match finished {
        Some(Ok((status, output))) if status.success() => {
            let text = readable(&output, limit);
            let outcome = match &config.reply {
                Some(reply) => Some(config.word(reply, arguments, &text))
                    .filter(|reply| !reply.is_empty())
                    .map_or(CallOutcome::Done, CallOutcome::Say),
                None => CallOutcome::of(text),
            };
            let is_used = config.reply.as_ref().is_none_or(|reply| reply.contains("{output}"));
            reporter.succeed(if is_used { outcome.within(&output, limit) } else { outcome });
        }
        Some(Ok((status, _))) => {
            reporter.fail(
                CallError::Failed,
                &format!("it ended with {status}; run it by hand to see why"),
            );
        }
        Some(Err(error)) => {
            reporter.fail(CallError::Failed, &format!("cannot wait for it: {error}"))
        }
        None => reporter.time_out(config.timeout_s),
    }
    tokio::select! {
        () = async { discard(&mut stdout).await; std::future::pending().await } => {}
        () = sleep_until(deadline) => {}
        () = stop.asked() => {}
    }
    group.end().await;
}

/// The exit status, and the first `limit` bytes of output.
async fn finish(
    child: &mut Child,
    stdout: &mut ChildStdout,
    limit: usize,
) -> io::Result<(ExitStatus, Vec<u8>)> {
    let mut output = Vec::new();
    let status = {
        let mut read = std::pin::pin!(async {
            drop(stdout.take(limit as u64).read_to_end(&mut output).await);
            discard(stdout).await;
        });
        tokio::select! {
            () = &mut read => child.wait().await?,
            status = child.wait() => {
                drop(timeout(LAST_OUTPUT, read).await);
                status?
            }
        }
    };
    Ok((status, output))
}

/// Reads on, since a full or closed pipe would stop the program halfway through its work.
async fn discard(stdout: &mut ChildStdout) {
    drop(copy(stdout, &mut sink()).await);
}
