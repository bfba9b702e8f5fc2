//! Kubernetes Events, throttled, and sent apart from reconciles so that they can neither slow nor fail one.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::time::{Duration, Instant};

use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::core::ApiResource;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::client::Bucket;
use crate::{Client, Meta, Refusal, conditions};

/// How long the same Event about the same object is not sent again.
const REPEAT_AFTER: Duration = Duration::from_secs(600);
const PER_SECOND: u32 = 1;
const BURST: u32 = 50;

/// Publishes Events. Clones share one throttle.
#[derive(Clone)]
pub struct Events {
    program: Arc<str>,
    throttle: Arc<Mutex<Throttle>>,
    outbox: mpsc::Sender<(Arc<str>, Value)>,
}

impl Events {
    pub(super) fn new(client: &Client, program: &str) -> Self {
        let (outbox, mut pending) = mpsc::channel::<(Arc<str>, Value)>(BURST as usize);
        let events = client.of::<Event>().metadata_only();
        tokio::spawn(async move {
            while let Some((namespace, event)) = pending.recv().await {
                if let Err(error) = events.create(Some(&namespace), &event).await {
                    tracing::warn!(%error, "an Event could not be stored");
                }
            }
        });
        Self {
            program: program.into(),
            throttle: Arc::new(Mutex::new(Throttle::new(Instant::now()))),
            outbox,
        }
    }

    /// Notes that something has happened as it should.
    pub fn normal(&self, kind: &ApiResource, about: &Meta, reason: &str, note: &str) {
        self.publish("Normal", kind, about, reason, note);
    }

    /// Tells the user of something that they have to mend.
    pub fn warning(&self, kind: &ApiResource, about: &Meta, refusal: &Refusal) {
        self.publish("Warning", kind, about, refusal.reason, &refusal.message);
    }

    fn publish(&self, type_: &str, kind: &ApiResource, about: &Meta, reason: &str, note: &str) {
        if !self.throttle.lock().admits((&about.uid, reason, note), Instant::now()) {
            return;
        }
        // Events about cluster-scoped objects have to be in `default`.
        let namespace = about.key.namespace.clone().unwrap_or_else(|| "default".into());
        let event = json!({
            "apiVersion": "events.k8s.io/v1",
            "kind": "Event",
            "metadata": {"generateName": format!("{}-", self.program)},
            "type": type_,
            "reason": reason,
            "note": conditions::shorten(note.to_owned()),
            "action": "Reconcile",
            "eventTime": MicroTime(Timestamp::now()),
            "reportingController": format!("fleethub.dev/{}", self.program),
            "reportingInstance": self.program,
            "regarding": {
                "apiVersion": kind.api_version,
                "kind": kind.kind,
                "namespace": about.key.namespace,
                "name": about.key.name,
                "uid": about.uid,
            },
        });
        if self.outbox.try_send((namespace, event)).is_err() {
            tracing::debug!(reason, "an Event was dropped");
        }
    }
}

struct Throttle {
    bucket: Bucket,
    hasher: RandomState,
    sent: HashMap<u64, Instant>,
}

impl Throttle {
    fn new(now: Instant) -> Self {
        Self { bucket: Bucket::new(PER_SECOND, BURST, now), hasher: RandomState::new(), sent: HashMap::new() }
    }

    fn admits(&mut self, event: (&str, &str, &str), now: Instant) -> bool {
        let event = self.hasher.hash_one(event);
        if self.sent.get(&event).is_some_and(|sent| now - *sent < REPEAT_AFTER) || !self.bucket.try_take(now)
        {
            return false;
        }
        self.sent.retain(|_, sent| now - *sent < REPEAT_AFTER);
        self.sent.insert(event, now);
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeat_waits_but_news_does_not() {
        let now = Instant::now();
        let mut throttle = Throttle::new(now);
        assert!(throttle.admits(("uid", "Failed", "a"), now));
        assert!(!throttle.admits(("uid", "Failed", "a"), now + Duration::from_secs(1)));
        assert!(throttle.admits(("uid", "Failed", "b"), now + Duration::from_secs(1)));
        assert!(throttle.admits(("uid", "Failed", "a"), now + REPEAT_AFTER));
    }

    #[test]
    fn a_storm_is_cut_to_the_burst() {
        let now = Instant::now();
        let mut throttle = Throttle::new(now);
        let sent =
            (0..5000).filter(|cluster| throttle.admits((&cluster.to_string(), "Lost", ""), now)).count();
        assert_eq!(sent, BURST as usize);
    }
}
