//! Prometheus metrics. Labels come from fixed lists, never from a request.

use std::time::Duration;

use hyper::StatusCode;
use prometheus_client::encoding::{EncodeLabelSet, text};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub struct Metrics {
    registry: Registry,
    requests: Family<Outcome, Counter>,
    durations: Family<Route, Histogram, fn() -> Histogram>,
    pub connections: Gauge,
    pub dropped_connections: Counter,
    pub store_errors: Counter,
    pub stored_bytes: Gauge,
    pub quota_bytes: Gauge,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Outcome {
    route: &'static str,
    status: u16,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, EncodeLabelSet)]
struct Route {
    route: &'static str,
}

impl Metrics {
    pub fn new() -> Self {
        let mut registry = Registry::with_prefix("hush");
        let r = &mut registry;
        let histogram: fn() -> Histogram = || Histogram::new(exponential_buckets(0.001, 4.0, 9));
        let durations = Family::new_with_constructor(histogram);
        Self {
            requests: add(r, "requests", "Requests answered", Family::default()),
            durations: add(r, "request_duration_seconds", "Time until the answer began", durations),
            connections: add(r, "connections", "Open connections", Gauge::default()),
            dropped_connections: add(r, "dropped_connections", "Closed as slow, idle or surplus", Counter::default()),
            store_errors: add(r, "store_errors", "Requests that the store failed", Counter::default()),
            stored_bytes: add(r, "stored_bytes", "What links take of the quota", Gauge::default()),
            quota_bytes: add(r, "quota_bytes", "The quota", Gauge::default()),
            registry,
        }
    }

    pub fn answered(&self, route: &'static str, status: StatusCode, took: Duration) {
        self.requests.get_or_create(&Outcome { route, status: status.as_u16() }).inc();
        self.durations.get_or_create(&Route { route }).observe(took.as_secs_f64());
    }

    pub fn render(&self) -> String {
        let mut page = String::new();
        text::encode(&mut page, &self.registry).expect("a string takes any text");
        page
    }
}

fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}
