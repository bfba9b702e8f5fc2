//! Tells an open page when to fetch itself again. The events carry no data, and cost the API server nothing.

use std::convert::Infallible;
use std::time::Duration;

use axum::Extension;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures::{Stream, stream};

use crate::params::Params;
use crate::server::Visit;

const PACE: Duration = Duration::from_millis(300);

/// The first event comes at once, for what has changed since the page was rendered.
pub async fn events(
    Extension(visit): Extension<Visit>,
    params: Params,
) -> Sse<impl Stream<Item = Result<Event, Infallible>>> {
    let changes = stream::unfold((visit.app, params, None), |(app, params, told)| async move {
        loop {
            let version = Some(app.store.version(params.get("cluster")));
            if version != told {
                return Some((Ok(Event::default().data("changed")), (app, params, version)));
            }
            tokio::time::sleep(PACE).await;
        }
    });
    Sse::new(changes).keep_alive(
        KeepAlive::new().interval(Duration::from_secs(10)).event(Event::default().event("alive").data("yes")),
    )
}
