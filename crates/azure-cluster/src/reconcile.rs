//! What surrounds the handlers: the selector, the pause, the finalizer, and when to come back.

use std::time::{Duration, Instant};

use hub_core::{Backoff, Error, Key, Next, Object, Reconciler, Refusal};
use serde_json::json;

use crate::Operator;
use crate::failure::{Failure, Result};
use crate::flags::Profile;
use crate::handlers::Handler;
use crate::pass::Pass;
use crate::pipeline::{self, Outcome};
use crate::subject::{self, FINALIZER, Subject};

/// Neither Azure nor the other kinds are watched.
const NEXT_PASS: Duration = Duration::from_secs(300);
const FIRST_WAIT: Duration = Duration::from_secs(1);

impl Reconciler for Operator {
    async fn reconcile(&self, key: &Key) -> hub_core::Result<Next> {
        let (began, live) = (Instant::now(), self.kinds.azure_clusters.get(key).await?);
        let is_due = |object: &Object| {
            subject::is_ours(object, &self.flags.operator_version)
                && (!object.is_deleting() || object.to_meta().has_finalizer(FINALIZER))
        };
        let Some(object) = live.filter(is_due) else {
            self.waits.lock().remove(key);
            return Ok(Next::Idle);
        };
        let seen = object.to_meta();
        let failure = match self.pass(object).await {
            Ok(outcome) => {
                self.meters.passed(seen.deleting, began.elapsed());
                return Ok(Next::After(self.pause_after(key, &outcome)));
            }
            Err(failure) => failure,
        };
        if !failure.is_race() {
            self.meters.failed();
            let refusal = Refusal::new(failure.reason(), failure.to_string());
            self.events.warning(self.kinds.azure_clusters.kind(), &seen, &refusal);
            if let Some(sentry) = &self.sentry {
                sentry.capture(refusal.reason, &refusal.message, Some(key)).await;
            }
        }
        match failure {
            Failure::Cluster(error) => Err(error),
            Failure::Throttled(rest) => {
                tracing::warn!(%key, seconds = rest.as_secs(), "{failure}");
                Ok(Next::After(rest))
            }
            other => Err(Error::Transport(other.to_string())),
        }
    }
}

impl Operator {
    async fn pass(&self, object: Object) -> Result<Outcome> {
        let mut pass = Pass::new(self, Subject::read(object, self.flags.profile)?);
        let mut finalizers = pass.subject.object.to_meta().finalizers.to_vec();
        // The other profile has nothing to clean up.
        if self.flags.profile == Profile::Giantswarm && !finalizers.iter().any(|held| held == FINALIZER) {
            finalizers.push(FINALIZER.to_owned());
            pass.patch_subject("add the finalizer to", json!({"metadata": {"finalizers": finalizers}}))
                .await?;
        }
        let outcome = pipeline::run(&mut pass, Handler::of(self.flags.profile)).await?;
        if pass.subject.object.is_deleting() && !outcome.keeps_finalizer {
            if self.flags.profile == Profile::Subnets {
                pass.warn(
                    "NotDeleted",
                    "under the profile subnets, its AzureConfig and AzureClusterConfig stay".to_owned(),
                );
            }
            finalizers.retain(|held| held != FINALIZER);
            pass.patch_subject("remove the finalizer of", json!({"metadata": {"finalizers": finalizers}}))
                .await?;
        }
        Ok(outcome)
    }

    /// A wait starts short and grows, since Azure counts reads too.
    fn pause_after(&self, key: &Key, outcome: &Outcome) -> Duration {
        let mut waits = self.waits.lock();
        // In a dry run nothing that it waits for will happen.
        if !outcome.is_waiting || self.flags.dry_run {
            waits.remove(key);
            return NEXT_PASS;
        }
        let pace = &mut waits.entry(key.clone()).or_default().pace;
        pace.get_or_insert(Backoff::new(FIRST_WAIT, self.flags.poll_interval)).next_delay()
    }
}
