//! What is counted, and its page in the text format of Prometheus.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;

use super::refusal::reply;
use super::site::Site;

/// The upper ends of the buckets of latency, in seconds.
const BUCKETS: [f64; 13] = [
    0.000_025,
    0.000_1,
    0.000_25,
    0.001,
    0.002_5,
    0.01,
    0.025,
    0.1,
    0.25,
    1.0,
    2.5,
    10.0,
    f64::INFINITY,
];

/// The counts of one model.
#[derive(Default)]
pub struct Meter(Mutex<Counts>);

#[derive(Clone, Default)]
struct Counts {
    routes: BTreeMap<&'static str, Requests>,
    events: u64,
    failed_events: u64,
    broken_replies: u64,
    reloads: u64,
    refused_reloads: u64,
}

#[derive(Clone, Default)]
struct Requests {
    by_status: BTreeMap<u16, u64>,
    by_latency: [u64; BUCKETS.len()],
    time: Duration,
}

impl Meter {
    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note_request(&self, route: &'static str, status: StatusCode, time: Duration) {
        let seconds = time.as_secs_f64();
        let mut counts = self.counts();
        let requests = counts.routes.entry(route).or_default();
        *requests.by_status.entry(status.as_u16()).or_default() += 1;
        requests.by_latency[BUCKETS.partition_point(|&end| end < seconds)] += 1;
        requests.time += time;
    }

    pub fn note_events(&self, all: u64, failed: u64) {
        let mut counts = self.counts();
        counts.events += all;
        counts.failed_events += failed;
    }

    pub fn note_broken_reply(&self) {
        self.counts().broken_replies += 1;
    }

    pub fn note_reload(&self, serves: bool) {
        let mut counts = self.counts();
        *if serves { &mut counts.reloads } else { &mut counts.refused_reloads } += 1;
    }
}

/// The text so far, and the name of the metric whose samples are being added.
#[derive(Default)]
struct Page {
    text: String,
    metric: &'static str,
}

impl Page {
    fn begin(&mut self, metric: &'static str, kind: &str, help: &str) {
        self.metric = metric;
        let _ =
            writeln!(self.text, "# HELP rowmatch_{metric} {help}\n# TYPE rowmatch_{metric} {kind}");
    }

    fn sample(&mut self, suffix: &str, labels: &[(&str, &str)], value: impl Display) {
        let labels = labels.iter().map(|(name, value)| {
            format!(
                "{name}=\"{}\"",
                value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
            )
        });
        let labels = Vec::from_iter(labels).join(",");
        let labels = if labels.is_empty() { labels } else { format!("{{{labels}}}") };
        let _ = writeln!(self.text, "rowmatch_{}{suffix}{labels} {value}", self.metric);
    }

    fn requests<'a>(&mut self, meters: impl Iterator<Item = &'a (&'a str, Counts)>) {
        let routes = Vec::from_iter(meters.flat_map(|(model, counts)| {
            counts
                .routes
                .iter()
                .map(|(route, requests)| ([("model", *model), ("route", *route)], requests))
        }));
        self.begin("requests_total", "counter", "Requests, by the status of their reply.");
        for &([model, route], requests) in &routes {
            for (status, count) in &requests.by_status {
                self.sample("", &[model, route, ("status", &status.to_string())], count);
            }
        }
        self.begin("request_duration_seconds", "histogram", "The time until a reply begins.");
        for &([model, route], requests) in &routes {
            let mut count = 0;
            for (end, more) in BUCKETS.iter().zip(requests.by_latency) {
                count += more;
                let end = if end.is_finite() { end.to_string() } else { "+Inf".into() };
                self.sample("_bucket", &[model, route, ("le", &end)], count);
            }
            self.sample("_sum", &[model, route], requests.time.as_secs_f64());
            self.sample("_count", &[model, route], count);
        }
    }
}

pub async fn page(State(site): State<Arc<Site>>) -> Response {
    let (mut page, entries) = (Page::default(), site.catalog.entries());
    let models = Vec::from_iter(entries.values().map(|it| (&*it.name, it.meter.counts().clone())));
    let others = ("", site.meter.counts().clone());
    page.requests(models.iter().chain([&others]));
    let mut counter = |metric, help, count: fn(&Counts) -> u64| {
        page.begin(metric, "counter", help);
        models
            .iter()
            .for_each(|(model, counts)| page.sample("", &[("model", model)], count(counts)));
    };
    counter("events_total", "Events that were decided, with those that failed.", |it| it.events);
    counter("event_failures_total", "Events that failed.", |it| it.failed_events);
    counter("broken_replies_total", "Replies to batches that were broken off.", |it| {
        it.broken_replies
    });
    counter("reloads_total", "Versions that were taken up after the start.", |it| it.reloads);
    counter("reload_failures_total", "Changes that were not taken up.", |it| it.refused_reloads);
    page.begin("model_stale", "gauge", "1 if the model's files are not what serves.");
    for entry in entries.values() {
        page.sample("", &[("model", &entry.name)], u8::from(entry.problem.load().is_some()));
    }
    page.begin("model_info", "gauge", "The hash of the version that serves.");
    for (name, version) in entries.values().filter_map(|it| Some((&it.name, it.version().ok()?))) {
        page.sample("", &[("model", name), ("hash", version.hash())], 1);
    }
    let mut gauge = |metric, help, value: usize| {
        page.begin(metric, "gauge", help);
        page.sample("", &[], value);
    };
    let (requests, jobs) = site.load();
    gauge("requests_in_flight", "Requests whose reply has not begun.", requests);
    gauge("jobs_in_flight", "Batches, explanations and large events that are worked on.", jobs);
    gauge(
        "search_problems",
        "Files and folders that cannot be taken up.",
        site.catalog.problems.load().len(),
    );
    if let Some(audit) = &site.audit {
        gauge(
            "audit_failing",
            "1 if the last write to the audit file failed.",
            audit.is_failing().into(),
        );
    }
    reply(StatusCode::OK, "text/plain; version=0.0.4; charset=utf-8", page.text)
}
