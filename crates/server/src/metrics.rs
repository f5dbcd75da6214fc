//! The figures for Prometheus. No label holds a word that was said.

use prometheus_client::metrics::counter::{ConstCounter, Counter};
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::Registry;
use riposte_core::{Event, Lane, Latency};
use serde_json::json;

use crate::ServerState;

/// In seconds, with bounds at the 300, 500 and 800 ms by which a gap is judged.
const BUCKETS: [f64; 15] =
    [0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1.0, 1.5, 2.5, 5.0, 10.0];

type Labels = Vec<(&'static str, String)>;
pub(crate) type Counters = Family<Labels, Counter>;

#[derive(Clone, Copy)]
pub(crate) enum Source {
    Local,
    Client,
}

/// Clones share their figures.
#[derive(Clone)]
pub(crate) struct Metrics {
    gaps: Family<Labels, Histogram>,
    stages: Family<Labels, Histogram>,
    cut_offs: Counter,
    interruptions: Counter,
    underruns: Counter,
    errors: Counter,
}

impl Default for Metrics {
    fn default() -> Self {
        let histogram: fn() -> Histogram = || Histogram::new(BUCKETS);
        let metrics = Self {
            gaps: Family::new_with_constructor(histogram),
            stages: Family::new_with_constructor(histogram),
            cut_offs: Counter::default(),
            interruptions: Counter::default(),
            underruns: Counter::default(),
            errors: Counter::default(),
        };
        // A series that first appears with a count loses that count to `rate()`.
        for source in [Source::Local, Source::Client] {
            for lane in [Lane::Instant, Lane::Chat, Lane::Deep] {
                metrics.each_series(source, lane, &Latency::default(), |_, _| {});
            }
        }
        metrics
    }
}

impl Metrics {
    pub(crate) fn observe(&self, event: &Event) {
        match event {
            Event::ReplyStarted { latency, lane, .. } => self.gap(Source::Local, *lane, latency),
            Event::CutOff { .. } => _ = self.cut_offs.inc(),
            Event::Interrupted { .. } => _ = self.interruptions.inc(),
            Event::ReplyFinished { underruns, .. } => {
                _ = self.underruns.inc_by((*underruns).into())
            }
            Event::Error { .. } => _ = self.errors.inc(),
            _ => {}
        }
    }

    pub(crate) fn gap(&self, source: Source, lane: Lane, latency: &Latency) {
        self.each_series(source, lane, latency, |series, ms| series.observe(ms.max(0.0) / 1000.0));
    }

    fn each_series(
        &self,
        source: Source,
        lane: Lane,
        latency: &Latency,
        visit: fn(&Histogram, f64),
    ) {
        let source = match source {
            Source::Local => "local",
            Source::Client => "client",
        };
        let lane = json!(lane).as_str().unwrap_or_default().to_owned();
        let labels = vec![("source", source.to_owned()), ("lane", lane)];
        visit(&self.gaps.get_or_create(&labels), latency.gap_ms);
        for (stage, ms) in latency.stages() {
            let labels = [&labels[..], &[("stage", stage.replace(' ', "_"))]].concat();
            visit(&self.stages.get_or_create(&labels), ms);
        }
    }
}

pub(crate) fn count(counters: &Counters, label: &'static str, value: &str, by: u64) {
    counters.get_or_create(&vec![(label, value.to_owned())]).inc_by(by);
}

/// Everything, in the OpenMetrics text format.
pub(crate) fn render(state: &ServerState, connections: usize, rejections: &Counters) -> String {
    let load = state.handles.clients.load();
    let limits = state.handles.clients.limits();
    let Metrics { gaps, stages, cut_offs, interruptions, underruns, errors } =
        state.metrics.clone();
    let mut all = Registry::with_prefix("riposte");
    all.register("reply_gap_seconds", "From the last word to the answer's first sound", gaps);
    all.register("reply_stage_seconds", "The stages that add up to the reply gap", stages);
    all.register("cut_offs", "Replies that began before the user had finished", cut_offs);
    all.register("interruptions", "Replies that were broken into", interruptions);
    all.register("underruns", "Times that a reply ran out of audio", underruns);
    all.register("errors", "Failures of a stage", errors);

    let flag = |holds: bool| f64::from(u8::from(holds));
    for (name, help, value) in [
        ("healthy", "Whether /healthz finds nothing wrong", flag(state.problems().is_empty())),
        ("muted", "Whether the microphone is closed", flag(state.handles.controls.is_muted())),
        ("uptime_seconds", "Since the models loaded", state.opened.elapsed().as_secs_f64()),
        ("clients", "Conversations open with clients", load.clients as f64),
        ("clients_limit", "queue.max_clients", limits.clients as f64),
        ("queue_depth", "Clients' requests with no result yet", load.depth as f64),
        ("queue_depth_limit", "queue.max_depth", limits.depth as f64),
        ("queue_wait_seconds", "The longest that one of them has waited", load.wait.as_secs_f64()),
        ("queue_wait_limit_seconds", "queue.max_wait_ms", limits.wait.as_secs_f64()),
        ("http_connections", "Open connections, WebSockets included", connections as f64),
    ] {
        all.register(name, help, ConstGauge::new(value));
    }
    all.register("restarts", "Stages restarted after a fault", ConstCounter::new(load.restarts));
    all.register("queue_served", "Requests that got a result", ConstCounter::new(load.served));
    let waited = ConstCounter::new(load.waited.as_secs_f64());
    all.register("queue_waited_seconds", "How long those had waited in all", waited);
    let refusals = Counters::default();
    count(&refusals, "reason", "full", load.refused);
    count(&refusals, "reason", "stale", load.stale);
    all.register("queue_refusals", "Requests that the engines had no time for", refusals);
    all.register("http_refusals", "Requests refused before any work", rejections.clone());

    let reopenings = Counters::default();
    let xruns = Counters::default();
    for (device, health) in
        [("microphone", &state.handles.microphone), ("speaker", &state.handles.speaker)]
    {
        let health = health.clone().unwrap_or_default();
        count(&reopenings, "device", device, health.reopenings());
        count(&xruns, "device", device, health.xruns());
    }
    all.register("device_reopenings", "Times that a sound device was opened again", reopenings);
    all.register("device_xruns", "Times that a sound device lost audio", xruns);

    let mut text = String::new();
    // Writing to a string cannot fail.
    _ = prometheus_client::encoding::text::encode(&mut text, &all);
    text
}
