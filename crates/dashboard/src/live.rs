//! Tells an open page when to fetch itself again. The events carry no data, and cost the API server nothing.

use std::convert::Infallible;
use std::time::{Duration, Instant};

use axum::Extension;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures::{Stream, stream};
use hub_core::Key;

use crate::params::Params;
use crate::server::Visit;

const PACE: Duration = Duration::from_millis(300);
/// A page also changes by time alone, as when a rollout begins to count as stuck.
const LONGEST_SILENCE: Duration = Duration::from_secs(300);

/// The first event comes at once, for what has changed since the page was rendered.
pub async fn events(
    Extension(visit): Extension<Visit>,
    params: Params,
) -> Sse<impl Stream<Item = Result<Event, Infallible>>> {
    let (store, viewer) = visit.parts();
    // A cluster's heartbeats are only for those who may see the cluster.
    let named = Key::named(params.get("cluster"));
    let is_seen = !named.name.is_empty() && matches!(store.clusters.find(viewer, &named).await, Ok(Some(_)));
    let cluster = if is_seen { named.name } else { "".into() };
    let changes = stream::unfold((visit.app, cluster, None), |(app, cluster, told)| async move {
        let began = Instant::now();
        loop {
            let version = Some(app.store.version(&cluster));
            if version != told || began.elapsed() >= LONGEST_SILENCE {
                return Some((Ok(Event::default().data("changed")), (app, cluster, version)));
            }
            tokio::time::sleep(PACE).await;
        }
    });
    let alive = Event::default().event("alive").data("yes");
    Sse::new(changes).keep_alive(KeepAlive::new().interval(Duration::from_secs(10)).event(alive))
}
