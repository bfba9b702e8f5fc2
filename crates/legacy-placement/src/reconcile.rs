use hub_core::api::legacy::LegacyStatus;
use hub_core::api::placement::{ClusterResourcePlacement, PlacementSpec};
use hub_core::{Cached, Key, Meta, Next, Reconciler, Refusal, Result, Timestamp, conditions};
use serde_json::json;

use crate::translate::{Clusters, MIGRATED, SOURCE_ANNOTATION, translate};
use crate::{Current, Legacy, Translator, status};

const FINALIZER: &str = "fleethub.dev/legacy-placement";

impl Reconciler for Translator {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        // A translation whose source has simply vanished stays: nobody asked for it to go.
        let Some(cached) = self.legacy.get(key) else { return Ok(Next::Idle) };
        if cached.meta.deleting {
            return self.retire(&cached.meta).await.map(|()| Next::Idle);
        }
        let (meta, legacy) =
            (self.legacy.add_finalizers(&cached.meta, &[FINALIZER]).await?, cached.record()?);
        let mut fresh = match self.follow(&meta, legacy).await {
            Ok(Some(fresh)) => fresh,
            Ok(None) => return Ok(Next::Idle),
            Err(error) => {
                let why = error.refusal().ok_or(error)?.message;
                LegacyStatus { conditions: vec![status::refused(why)], ..legacy.status.clone() }
            }
        };
        fresh
            .conditions
            .iter_mut()
            .for_each(|condition| condition.observed_generation = Some(meta.generation));
        conditions::keep_times(&mut fresh.conditions, &legacy.status.conditions, Timestamp::now());
        self.legacy.update_status(&meta, &legacy.status, &fresh).await.map(|_| Next::Idle)
    }
}

fn is_steered_by(current: &Cached<Current>, legacy: &Meta) -> bool {
    current.record().is_ok_and(|current| current.source.as_ref() == Some(&legacy.uid))
}

impl Translator {
    /// Returns the status to mirror, or None after a write, which brings another pass.
    async fn follow(
        &self,
        legacy: &Meta,
        Legacy { spec, is_migrated, .. }: &Legacy,
    ) -> Result<Option<LegacyStatus>> {
        let invalid = |why: String| Refusal::new("InvalidPlacement", why);
        if *is_migrated {
            return Err(
                invalid("it has been migrated, so it has no effect and can be deleted".to_owned()).into()
            );
        }
        let clusters = self.clusters.all();
        let fleet = clusters
            .iter()
            .map(|cluster| Ok((&*cluster.meta.key.name, &cluster.record()?.0)))
            .collect::<Result<Vec<_>>>()?;
        let wanted = translate(spec, &Clusters::of(spec).resolve(&fleet).map_err(invalid)?);
        let wanted: PlacementSpec =
            serde_json::from_value(wanted).map_err(|error| invalid(error.to_string()))?;

        let Some(cached) = self.current.get(&legacy.key) else {
            let mut placement = ClusterResourcePlacement::new(&legacy.key.name, wanted);
            placement.metadata.annotations =
                Some([(SOURCE_ANNOTATION.to_owned(), legacy.uid.to_string())].into());
            return self.current.create(None, &placement).await.map(|_| None);
        };
        // Noted here too, so that deleting the migrated placement does not bring this one back to life.
        if cached.record()?.source.as_deref() == Some(MIGRATED) {
            return self
                .legacy
                .merge(legacy, json!({"metadata": {"annotations": {SOURCE_ANNOTATION: MIGRATED}}}))
                .await
                .map(|_| None);
        }
        if !is_steered_by(&cached, legacy) {
            return Err(
                invalid("another placement has this name, so this one has no effect".to_owned()).into()
            );
        }
        let current = cached.record()?;
        // The rest, such as Abandon, has no legacy form, and is left to whoever sets it.
        if (&current.spec.resource_selectors, &current.spec.policy)
            != (&wanted.resource_selectors, &wanted.policy)
        {
            let fields = [
                ("/spec/resourceSelectors", json!(wanted.resource_selectors)),
                ("/spec/policy", json!(wanted.policy)),
            ];
            return self
                .current
                .set_fields(&cached.meta, fields.map(|(path, value)| (path.to_owned(), value)).into())
                .await
                .map(|_| None);
        }
        let bindings = self.bindings.children_of(&legacy.key);
        let chosen =
            bindings.iter().filter_map(|cached| cached.record().ok().filter(|binding| binding.is_chosen()));
        let mut targets: Vec<_> = chosen.map(|binding| binding.cluster.to_string()).collect();
        targets.sort_unstable();
        Ok(Some(status::mirror(&current.status, cached.meta.generation, targets)))
    }

    async fn retire(&self, legacy: &Meta) -> Result<()> {
        if !legacy.has_finalizer(FINALIZER) {
            return Ok(());
        }
        let is_meant = !self.client.is_uninstalling(self.legacy.live().kind()).await?;
        match self
            .current
            .refresh(&legacy.key)
            .await?
            .filter(|current| is_meant && is_steered_by(current, legacy))
        {
            Some(current) if current.meta.deleting => Ok(()),
            Some(current) => self.current.delete(&current.meta).await,
            None => self.legacy.remove_finalizers(legacy, &[FINALIZER]).await,
        }
    }
}
