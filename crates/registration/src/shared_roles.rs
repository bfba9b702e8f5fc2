//! Keeps the two ClusterRoles that all clusters' RoleBindings refer to.

use std::sync::Arc;

use hub_core::{Key, Next, Reconciler, Result, Runtime};

use crate::grants::Grants;
use crate::{Caches, rbac};

struct SharedRoles(Grants);

pub fn start(runtime: &mut Runtime, caches: &Caches) {
    let queue = runtime.queue("shared-roles");
    let keys = rbac::shared_roles().map(|role| role.key);
    keys.iter().for_each(|key| queue.add(key.clone()));
    caches.roles.0.on_change(queue.on(move |queue, change| {
        if keys.contains(&change.key) {
            queue.add(change.key.clone());
        }
    }));
    runtime.control(queue, &caches.roles.0, Arc::new(SharedRoles(caches.roles.clone())));
}

impl Reconciler for SharedRoles {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        if let Some(role) = rbac::shared_roles().iter().find(|role| role.key == *key) {
            self.0.ensure(role).await?;
        }
        Ok(Next::Idle)
    }
}
