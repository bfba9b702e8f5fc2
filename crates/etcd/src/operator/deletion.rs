//! Deleting an Etcd. Its volumes and its backups stay.

use hub_core::api::etcd::{FINALIZER, OperationState};
use hub_core::etcd::{Cluster, PART_OF_LABEL};
use hub_core::{Cached, Dependents, Next, Result, Scope};

use super::{LOOK_AGAIN, Operator, Subject};
use crate::children::Kind;

/// Kubernetes adds it for a deletion that is to leave the children.
const ORPHAN_FINALIZER: &str = "orphan";

impl Operator {
    pub(super) async fn delete(&self, cached: &Cached<Cluster>) -> Result<Next> {
        let meta = &cached.meta;
        if !meta.has_finalizer(FINALIZER) {
            return Ok(Next::Idle);
        }
        let scope = Scope {
            namespace: meta.key.namespace.as_deref().map(str::to_owned),
            ..Scope::label_equals(PART_OF_LABEL, &meta.key.name)
        };
        for kind in Kind::IN_ORDER_OF_DELETION.into_iter().filter(|_| !meta.has_finalizer(ORPHAN_FINALIZER)) {
            let (objects, mut left) = (kind.on(&self.client), None);
            let dependents =
                if kind == Kind::StatefulSet { Dependents::Foreground } else { Dependents::Background };
            for child in objects
                .remaining(&scope)
                .await?
                .into_iter()
                .filter(|child| child.controller_uid() == Some(&meta.uid))
            {
                left = if child.is_deleting() {
                    Some(child)
                } else {
                    objects.delete_with(&child.to_meta(), dependents).await?
                }
                .or(left);
            }
            if let Some(child) = left {
                if let Ok(cluster) = cached.record() {
                    let waiting = format!("waiting for the {} {} to go", objects.kind().kind, child.name());
                    self.record(
                        &mut Subject { meta: meta.clone(), cluster: cluster.clone() },
                        OperationState::Requeue,
                        waiting,
                        None,
                    )
                    .await?;
                }
                return Ok(Next::After(LOOK_AGAIN));
            }
        }
        self.etcds.remove_finalizers(meta, &[FINALIZER]).await.map(|()| Next::Idle)
    }
}
