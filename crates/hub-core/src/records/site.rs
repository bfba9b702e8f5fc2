use super::{Cluster, Labels};
use crate::{Cache, Cached, Key, Object, Record, Refusal};

/// A cluster as a place to deliver to. It leaves out the conditions, which are most of a [`Cluster`].
#[derive(Debug, PartialEq)]
pub struct Site {
    pub labels: Labels,
    pub has_our_agent: bool,
    pub is_recovering: bool,
    is_online: bool,
}

impl Record for Site {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let cluster = Cluster::read(object)?;
        let is_online = cluster.why_offline().is_none();
        let Cluster { labels, has_our_agent, is_recovering, .. } = cluster;
        Ok(Self { labels, has_our_agent, is_recovering, is_online })
    }
}

/// Whether a cluster can take part in placements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Accepted, joined, and reporting a working API server.
    Online,
    /// A member that cannot act now. It gets nothing new and loses nothing.
    Offline,
    /// Deleted from the fleet, or being deleted. It keeps what it runs.
    Leaving,
}

impl Standing {
    /// The standing of a cluster as it was read. One that cannot be read is offline, not gone.
    pub fn of(cluster: Option<&Cached<Site>>) -> Self {
        match cluster.filter(|cluster| !cluster.meta.deleting).map(Cached::record) {
            None => Self::Leaving,
            Some(Ok(cluster)) if cluster.is_online => Self::Online,
            Some(_) => Self::Offline,
        }
    }

    /// The standing of the cluster with this name.
    pub fn in_cache(clusters: &Cache<Site>, name: &str) -> Self {
        Self::of(clusters.get(&Key::named(name)).as_deref())
    }

    /// Calls `listener` with each of `bindings` whose cluster's standing, agent or recovery changes, or if asked for, its labels.
    pub fn on_change<R: Record>(
        clusters: &Cache<Site>,
        bindings: &Cache<R>,
        with_labels: bool,
        listener: impl Fn(&Cached<R>) + Send + Sync + 'static,
    ) {
        let bindings = bindings.clone();
        clusters.on_change(move |change| {
            if Self::of(change.old.as_deref()) != Self::of(change.new.as_deref())
                || change.affects(|cluster| {
                    (cluster.has_our_agent, cluster.is_recovering, with_labels.then_some(&cluster.labels))
                })
            {
                bindings.on_cluster(&change.key.name).iter().for_each(|binding| listener(binding));
            }
        });
    }
}
