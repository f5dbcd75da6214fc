//! One request and its response. Runs on a worker.

use std::io::{self, Read};
use std::sync::Arc;
use std::time::{Duration, Instant};

use riposte_core::Cancel;
use ureq::http::{HeaderValue, Response, Uri};
use ureq::{Agent, Body};

use crate::answer::{Answer, Outcome};
use crate::endpoint::{self, Variables};
use crate::events::{Event, Events};
use crate::fault::Fault;
use crate::health::retry_after;
use crate::request::{Dialect, Request};
use crate::ticket::Ticket;
use crate::{Options, RemoteError, transport};

/// A token comes in some 300 bytes of JSON, so this is over 100,000 of them.
const MAX_BODY_BYTES: u64 = 32 << 20;
const MAX_ERROR_BYTES: u64 = 16 << 10;
/// How long to wait for the end of a body whose meaning is known, to keep its connection.
const LINGER: Duration = Duration::from_millis(250);
/// Longer budgets are cut to this, which also keeps deadlines from overflowing.
const LONGEST_THOUGHT: Duration = Duration::from_secs(3600);

pub struct Client {
    pub options: Options,
    url: Uri,
    authorization: Option<HeaderValue>,
    agent: Agent,
}

/// The unread end of a response. Dropping it closes the connection, which stops the model.
pub struct Remainder(Option<Box<dyn Read>>);

impl Remainder {
    /// Reads it, so that its connection serves the next request.
    pub fn drain(self) {
        if let Some(mut body) = self.0 {
            transport::heed(Arc::new(Ticket::new(Cancel::new(), Instant::now() + LINGER)));
            // A failure costs only the connection.
            let _ = io::copy(&mut body, &mut io::sink());
        }
    }
}

impl Client {
    pub fn new(options: Options, connections: usize) -> Result<Self, RemoteError> {
        let variables: Variables =
            &|name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        let url = endpoint::completions_url(&options.url)?;
        let authorization = endpoint::authorization(&options, variables)?;
        let proxy = endpoint::proxy(&url, variables)?;
        let agent = transport::agent(proxy, options.timeout, connections);
        Ok(Self { options, url, authorization, agent })
    }

    /// The host and port: the part of the address that cannot be secret.
    pub fn server(&self) -> &str {
        self.url.authority().map_or("", |authority| authority.as_str())
    }

    /// Streams the answer into `ticket`, whose deadline is for the first token.
    pub fn ask(
        &self,
        request: &Request,
        dialect: Dialect,
        ticket: &Arc<Ticket>,
        begun: Instant,
    ) -> Result<(Outcome, Remainder), Fault> {
        transport::heed(ticket.clone());
        let mut post = self.agent.post(&self.url).content_type("application/json");
        if let Some(authorization) = &self.authorization {
            post = post.header("authorization", authorization);
        }
        let response = post.send(request.body(&self.options, dialect))?;
        if !response.status().is_success() {
            return Err(refusal(response, ticket));
        }
        let mut body = response.into_body().into_with_config().limit(MAX_BODY_BYTES).reader();
        let mut answer = Answer::new(request);
        let think_until = request.budget.map(|budget| begun + budget.time.min(LONGEST_THOUGHT));
        let unfinished = Remainder(None);
        match self.read(&mut body, &mut answer, ticket, think_until) {
            Ok(()) if answer.has_ended || answer.is_long_enough() => {
                let rest =
                    if answer.has_ended { Remainder(Some(Box::new(body))) } else { unfinished };
                let (outcome, text) = answer.finish()?;
                ticket.say(&text);
                Ok((outcome, rest))
            }
            Ok(()) => Ok((answer.interrupt()?, unfinished)),
            Err(Fault::Silent)
                if answer.written > 0
                    && !answer.has_begun()
                    && think_until.is_none_or(|until| Instant::now() >= until) =>
            {
                Ok((answer.interrupt()?, unfinished))
            }
            Err(fault) => Err(fault),
        }
    }

    /// Reads until the answer has ended, is long enough, or is over its budget of tokens.
    fn read(
        &self,
        body: &mut impl Read,
        answer: &mut Answer,
        ticket: &Ticket,
        think_until: Option<Instant>,
    ) -> Result<(), Fault> {
        let mut events = Events::default();
        let mut take = |event: Event| -> Result<bool, Fault> {
            let before = answer.written;
            match event {
                Event::Object(object) => ticket.say(answer.push(&object)?),
                Event::Done => answer.has_ended = true,
            }
            // Only tokens buy time, not keep-alives; and reasoning only where it was asked for.
            let stalled_at = Instant::now() + self.options.timeout;
            match think_until {
                _ if answer.written == before => {}
                _ if answer.has_begun() => ticket.set_deadline(stalled_at),
                Some(until) => ticket.set_deadline(until.min(stalled_at).max(Instant::now())),
                None => {}
            }
            Ok(answer.has_ended || answer.is_long_enough() || answer.is_over_budget())
        };
        let mut buffer = [0; 4096];
        let mut saw_event = false;
        loop {
            let count = body.read(&mut buffer).map_err(ureq::Error::from)?;
            if count == 0 {
                let is_complete = events.finish()?.map(take).transpose()?.unwrap_or(false);
                let fault = if saw_event { Fault::Disconnected } else { Fault::Garbled };
                return if is_complete { Ok(()) } else { Err(fault) };
            }
            for &byte in &buffer[..count] {
                if let Some(event) = events.push(byte)? {
                    saw_event = true;
                    if take(event)? {
                        return Ok(());
                    }
                }
            }
        }
    }
}

fn refusal(response: Response<Body>, ticket: &Ticket) -> Fault {
    let (head, body) = response.into_parts();
    let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
    let wait = header("retry-after").and_then(|when| retry_after(when, header("date")));
    let deadline = ticket.deadline();
    ticket.set_deadline(deadline.min(Instant::now() + LINGER));
    let mut text = Vec::new();
    // The status is enough if the rest does not come.
    let _ = body.into_reader().take(MAX_ERROR_BYTES).read_to_end(&mut text);
    ticket.set_deadline(deadline);
    Fault::of_status(head.status.as_u16(), &String::from_utf8_lossy(&text), wait)
}
