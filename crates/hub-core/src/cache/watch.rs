//! A watch that keeps going.

use std::time::Duration;

use futures::StreamExt;
use futures::stream::BoxStream;
use kube::Api;
use kube_runtime::watcher::{self, Event};

use crate::object::Watched;
use crate::{Backoff, Collection, Error, Object, Scope};

/// The longest wait for the next page of a list.
const PAGE_DEADLINE: Duration = Duration::from_secs(60);
/// A page is held several times over while it is read, which sets a controller's peak memory.
const PAGE_SIZE: u32 = 200;

/// Lists and watches `scope` for ever, and hands each event or failure to `handle`.
pub async fn follow(
    collection: &Collection,
    scope: &Scope,
    mut handle: impl FnMut(Result<Event<Object>, Error>),
) {
    let kind = collection.kind_in(scope.namespace.as_deref()).kind.as_str();
    let mut backoff = Backoff::new(Duration::from_millis(200), Duration::from_secs(10));
    let mut events = open(collection, scope);
    let mut listing = true;
    loop {
        let next = if listing {
            tokio::time::timeout(PAGE_DEADLINE, events.next()).await.ok().flatten()
        } else {
            events.next().await
        };
        let (error, start_over) = match next {
            Some(Ok(event)) => {
                listing = matches!(event, Event::Init | Event::InitApply(_));
                // A list that succeeds before a watch that fails must not reset the pace.
                if matches!(event, Event::Apply(_) | Event::Delete(_)) {
                    backoff.reset();
                }
                handle(Ok(event));
                continue;
            }
            // Routine: the server has forgotten our position, and the watcher lists again.
            Some(Err(watcher::Error::WatchError(status))) if status.code == 410 => continue,
            Some(Err(watcher::Error::WatchError(status))) => (Error::Api(status), true),
            Some(Err(watcher::Error::WatchFailed(error))) => (error.into(), false),
            // A server that was away may be back from a backup, where our position means nothing.
            Some(Err(watcher::Error::WatchStartFailed(error) | watcher::Error::InitialListFailed(error))) => {
                (error.into(), true)
            }
            Some(Err(other)) => (Error::Transport(other.to_string()), true),
            None => (Error::Transport("the list stalled".to_owned()), true),
        };
        tracing::warn!(kind, %error, "watch failed");
        if let Some(metrics) = collection.client().metrics() {
            metrics.watch_errors.with_label_values(&[kind]).inc();
        }
        handle(Err(error));
        backoff.wait().await;
        if start_over {
            events = open(collection, scope);
        }
    }
}

type Events = BoxStream<'static, Result<Event<Object>, watcher::Error>>;

fn open(collection: &Collection, scope: &Scope) -> Events {
    if collection.is_metadata_only() {
        open_as::<true>(collection, scope)
    } else {
        open_as::<false>(collection, scope)
    }
}

fn open_as<const METADATA: bool>(collection: &Collection, scope: &Scope) -> Events {
    let (client, kind) = (collection.client().kube(), collection.kind_in(scope.namespace.as_deref()));
    let api: Api<Watched<METADATA>> = match &scope.namespace {
        Some(namespace) => Api::namespaced_with(client, namespace, kind),
        None => Api::all_with(client, kind),
    };
    let mut config = watcher::Config {
        label_selector: scope.label_selector(),
        field_selector: scope.field_selector(),
        page_size: Some(PAGE_SIZE),
        ..Default::default()
    };
    if collection.may_lag() {
        (config.list_semantic, config.page_size) = (watcher::ListSemantic::Any, None);
    }
    let unwrap = |event| match event {
        Event::Init => Event::Init,
        Event::InitApply(Watched(object)) => Event::InitApply(object),
        Event::InitDone => Event::InitDone,
        Event::Apply(Watched(object)) => Event::Apply(object),
        Event::Delete(Watched(object)) => Event::Delete(object),
    };
    watcher::watcher(api, config).map(move |event| event.map(unwrap)).boxed()
}
