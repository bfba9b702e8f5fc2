//! Work queues, and the workers that drain them.

use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::BoxFuture;
use parking_lot::Mutex;
use prometheus::IntGauge;
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use super::Metrics;
use super::agenda::{Agenda, Group, Lane, Outcome};
use crate::{Cache, Cached, Change, Error, Key, Record, Refusal, Result};

/// A reconcile that takes longer is abandoned and retried.
const RECONCILE_DEADLINE: Duration = Duration::from_secs(300);
/// A refusal is for the user to mend, but its cause may lie where no watch sees it.
const REFUSAL_RETRY: Duration = Duration::from_secs(120);
/// Some hundred times what it takes a reconcile to look at one child.
const BATCH_PER_CHILD: Duration = Duration::from_micros(200);

/// When to look at an object again if nothing changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Next {
    Idle,
    After(Duration),
}

impl From<Option<Duration>> for Next {
    fn from(delay: Option<Duration>) -> Self {
        delay.map_or(Self::Idle, Self::After)
    }
}

/// Brings one object closer to what is wanted: reads the caches, decides, and writes the difference.
pub trait Reconciler: Send + Sync + 'static {
    fn reconcile(&self, key: &Key) -> impl Future<Output = Result<Next>> + Send;
}

/// The keys that one reconciler has to look at. Clones share them.
#[derive(Clone)]
pub struct Queue(Arc<Shared>);

struct Shared {
    name: &'static str,
    agenda: Mutex<Agenda>,
    wake: Notify,
    started: AtomicBool,
    depth: IntGauge,
    group_of: OnceLock<GroupOf>,
}

type GroupOf = Box<dyn Fn(&Key) -> Group + Send + Sync>;

impl Queue {
    pub(super) fn new(name: &'static str, metrics: &Metrics) -> Self {
        let depth = metrics.queue_depth.with_label_values(&[name]);
        Self(Arc::new(Shared {
            name,
            agenda: Mutex::default(),
            wake: Notify::new(),
            started: false.into(),
            depth,
            group_of: OnceLock::new(),
        }))
    }

    /// Has the keys take turns by the parent that they have in `subjects`.
    pub(super) fn group_by_parent<R: Record>(&self, subjects: Cache<R>) {
        self.0.group_of.get_or_init(|| Box::new(move |key| subjects.get(key)?.parent.clone()));
    }

    /// Asks for a reconcile. What is added before the workers start is backlog, and yields to later changes.
    pub fn add(&self, key: Key) {
        self.add_to(if self.0.started.load(Ordering::Relaxed) { Lane::Urgent } else { Lane::Routine }, key);
    }

    /// Like [`Self::add`], for a key whose earlier failures no longer say anything about it.
    pub fn add_afresh(&self, key: Key) {
        self.edit(|agenda| agenda.forgive(&key));
        self.add(key);
    }

    /// Asks for a reconcile of the object's parent, both the old and the new one.
    pub fn add_parents<R: Record>(&self, change: &Change<R>) {
        change.sides().for_each(|cached| self.add_parent(cached));
    }

    /// Like [`Self::add`], for a reconcile that goes through this many children. It waits for further changes, longer
    /// the more children there are, so that a change to each of them does not cost their number squared.
    pub fn add_batched(&self, key: Key, children: usize) {
        if !self.0.started.load(Ordering::Relaxed) {
            return self.add(key);
        }
        self.edit(|agenda| agenda.add_by(key, Instant::now() + BATCH_PER_CHILD.mul_f64(children as f64)));
        self.0.wake.notify_one();
    }

    pub fn add_parents_batched<R: Record>(&self, children: &Cache<R>, change: &Change<R>) {
        for parent in change.sides().filter_map(|child| child.parent.as_deref()) {
            self.add_batched(parent.clone(), children.count_children(parent));
        }
    }

    pub fn add_parent<R>(&self, child: &Cached<R>) {
        if let Some(parent) = child.parent.as_deref() {
            self.add(parent.clone());
        }
    }

    /// A listener for [`crate::Cache::on_change`] that maps changes to keys of this queue.
    pub fn on<R, F>(&self, map: F) -> impl Fn(&Change<R>) + Send + Sync + use<R, F>
    where
        F: Fn(&Self, &Change<R>) + Send + Sync,
    {
        let queue = self.clone();
        move |change| map(&queue, change)
    }

    /// A listener that asks for a reconcile of the changed object's own key.
    pub fn on_own_change<R>(&self) -> impl Fn(&Change<R>) + Send + Sync + use<R> {
        self.on(|queue, change: &Change<R>| queue.add(change.key.clone()))
    }

    fn add_to(&self, lane: Lane, key: Key) {
        let group = self.0.group_of.get().and_then(|group_of| group_of(&key));
        self.edit(|agenda| agenda.add(key, lane, group));
        self.0.wake.notify_one();
    }

    fn edit<T>(&self, edit: impl FnOnce(&mut Agenda) -> T) -> T {
        let mut agenda = self.0.agenda.lock();
        let result = edit(&mut agenda);
        self.0.depth.set(agenda.depth().try_into().unwrap_or(i64::MAX));
        result
    }
}

pub(super) type Reconcile = Box<dyn Fn(Key) -> BoxFuture<'static, Result<Next>> + Send + Sync>;
pub(super) type TellUser = Box<dyn Fn(&Key, &Refusal) + Send + Sync>;

/// A queue with all that it takes to drain it.
pub(super) struct Controller {
    pub queue: Queue,
    pub workers: usize,
    pub reconcile: Reconcile,
    pub all_keys: Box<dyn Fn() -> Vec<Key> + Send + Sync>,
    pub tell_user: TellUser,
    pub metrics: Arc<Metrics>,
}

impl Controller {
    /// Runs reconciles until `stop`, then lets those under way finish.
    pub async fn run(self, resync: Duration, stop: CancellationToken) {
        let (workers, controller) = (self.workers, Arc::new(self));
        let queue = &controller.queue;
        queue.0.started.store(true, Ordering::Relaxed);
        let mut running = JoinSet::new();
        // Spread, so that agents that started together do not report together.
        let resync_after =
            || (!resync.is_zero()).then(|| Instant::now() + resync.mul_f64(1.0 + fastrand::f64() / 4.0));
        let mut next_resync = resync_after();
        loop {
            while running.len() < workers
                && let Some(key) = queue.edit(|agenda| agenda.take(Instant::now()))
            {
                running.spawn(controller.clone().run_one(key));
            }
            let timer = queue.edit(|agenda| agenda.next_timer()).filter(|_| running.len() < workers);
            tokio::select! {
                biased;
                () = stop.cancelled() => break,
                Some(_) = running.join_next() => {}
                () = sleep_until(next_resync) => {
                    (controller.all_keys)().into_iter().for_each(|key| queue.add_to(Lane::Routine, key));
                    next_resync = resync_after();
                }
                () = queue.0.wake.notified() => {}
                () = sleep_until(timer) => {}
            }
        }
        while running.join_next().await.is_some() {}
    }

    async fn run_one(self: Arc<Self>, key: Key) {
        let (name, began) = (self.queue.0.name, Instant::now());
        // A bug in one reconcile must cost one object, not the process.
        let guarded = AssertUnwindSafe((self.reconcile)(key.clone())).catch_unwind();
        let result = match tokio::time::timeout(RECONCILE_DEADLINE, guarded).await {
            Ok(Ok(result)) => result,
            Ok(Err(_)) => Err(Error::Transport("the reconcile panicked".to_owned())),
            Err(_) => Err(Error::Transport("the reconcile ran out of time".to_owned())),
        };
        let outcome = match result {
            Ok(Next::Idle) => Outcome::Done,
            Ok(Next::After(delay)) => Outcome::AgainAfter(delay),
            Err(error) => self.sort_out(&key, &error),
        };
        self.metrics.reconciles.with_label_values(&[name]).inc();
        self.metrics.reconcile_seconds.with_label_values(&[name]).observe(began.elapsed().as_secs_f64());
        self.queue.edit(|agenda| agenda.finish(key, outcome, Instant::now()));
    }

    fn sort_out(&self, key: &Key, error: &Error) -> Outcome {
        let controller = self.queue.0.name;
        let (class, outcome) = if let Some(refusal) = error.refusal() {
            tracing::warn!(controller, %key, %error, "refused");
            (self.tell_user)(key, &refusal);
            ("user", Outcome::AgainAfter(REFUSAL_RETRY))
        } else if key.namespace.as_deref().is_some_and(|own| error.lacks_namespace(own)) {
            // Kubernetes can leave objects behind if its API server restarts while a namespace is emptied.
            tracing::warn!(controller, %key, "it has outlived its namespace, and cannot be written: delete it");
            ("user", Outcome::Done)
        } else if error.is_race() {
            tracing::debug!(controller, %key, %error, "raced, will retry");
            ("race", Outcome::Failed)
        } else {
            tracing::warn!(controller, %key, %error, "failed, will retry");
            ("retry", Outcome::Failed)
        };
        self.metrics.reconcile_errors.with_label_values(&[controller, class]).inc();
        outcome
    }
}

async fn sleep_until(due: Option<Instant>) {
    match due {
        Some(due) => tokio::time::sleep_until(due.into()).await,
        None => std::future::pending().await,
    }
}
