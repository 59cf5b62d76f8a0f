//! Request counts and times, in Prometheus's text format.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use actix_web::dev::ServiceResponse;

use crate::journal::lock;

const BUCKET_SECONDS: [f64; 9] = [0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 1.0, 5.0, 30.0];

/// By labels. A route is known by its pattern, so no user's text becomes a label.
#[derive(Default)]
pub struct Metrics(Mutex<BTreeMap<String, Histogram>>);

#[derive(Default)]
struct Histogram {
    within: [u64; BUCKET_SECONDS.len()],
    count: u64,
    seconds: f64,
}

impl Metrics {
    pub fn record(&self, response: &ServiceResponse, time: Duration) {
        let request = response.request();
        let method = ["GET", "POST", "PUT", "DELETE"].into_iter().find(|known| request.method() == *known);
        let (method, route) = (method.unwrap_or("other"), request.match_pattern().unwrap_or_default());
        let labels = format!("method={method:?},route={route:?},status=\"{}\"", response.status().as_u16());
        let mut histograms = lock(&self.0);
        let histogram = histograms.entry(labels).or_default();
        for (within, bound) in histogram.within.iter_mut().zip(BUCKET_SECONDS) {
            *within += u64::from(time.as_secs_f64() <= bound);
        }
        histogram.count += 1;
        histogram.seconds += time.as_secs_f64();
    }

    /// `gauges` are a name, a description and a value.
    pub fn render(&self, gauges: &[(&str, &str, usize)]) -> String {
        const NAME: &str = "matchbook_http_request_duration_seconds";
        let mut text = format!("# HELP {NAME} Time until the reply starts.\n# TYPE {NAME} histogram\n");
        for (labels, Histogram { within, count, seconds }) in lock(&self.0).iter() {
            for (within, bound) in within.iter().zip(BUCKET_SECONDS) {
                text += &format!("{NAME}_bucket{{{labels},le=\"{bound}\"}} {within}\n");
            }
            text += &format!("{NAME}_bucket{{{labels},le=\"+Inf\"}} {count}\n");
            text += &format!("{NAME}_sum{{{labels}}} {seconds}\n{NAME}_count{{{labels}}} {count}\n");
        }
        for (name, help, value) in gauges {
            text += &format!("# HELP {name} {help}\n# TYPE {name} gauge\n{name} {value}\n");
        }
        text
    }
}
