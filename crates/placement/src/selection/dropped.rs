//! Makes sure of each object that a new revision leaves out.

use std::collections::HashSet;

use hub_core::api::placement::ObjectRef;
use hub_core::{Catalog, Error, Key, Record, Result, Scope};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;

use super::query::Query;
use super::rules::Sighting;
use super::{Selection, Selector};

impl Selector {
    /// Fails unless a live read shows that each object of `previous` that `selection` lacks is really gone or
    /// deselected. Leaving one out of a revision deletes it on every member.
    pub async fn confirm_dropped(&self, previous: &[ObjectRef], selection: &Selection) -> Result<()> {
        let (reach, kept) = (&selection.reach, &selection.objects);
        let kept: HashSet<_> = kept.iter().map(|body| body.object.identity()).collect();
        let key = |object: &ObjectRef| Key::within(&object.namespace, &object.name);
        let is_content = |object: &ObjectRef| reach.namespaces.contains(object.namespace.as_str());
        let in_reach = |object: &&ObjectRef| {
            is_content(object)
                || reach.queries.iter().any(|query| query.is_for(&object.group, &object.kind, &key(object)))
        };
        let dropped: Vec<_> =
            previous.iter().filter(|object| !kept.contains(&object.identity())).filter(in_reach).collect();
        if dropped.is_empty() {
            return Ok(());
        }
        let catalog = self.discovery.refresh().await?;
        for object in dropped {
            let unsure = |why: &str| Error::Transport(format!("{object} stays placed, because {why}"));
            let Some(kind) = catalog.find_kind(&object.group, &object.kind) else {
                self.confirm_kind_gone(object, &catalog).await.map_err(|error| unsure(&error.to_string()))?;
                continue;
            };
            if !self.filter.places(&kind.resource) && is_content(object) {
                continue;
            }
            let objects = self.client.collection(kind.resource.clone()).metadata_only();
            let live = objects.get(&key(object)).await;
            let live = live.map_err(|error| unsure(&format!("it cannot be read: {error}")))?;
            let Some(live) =
                live.filter(|live| !live.is_deleting() && !reach.seen.contains(&live.to_meta().uid))
            else {
                continue;
            };
            let labels = Sighting::read(&live)?.labels;
            let selects = |query: &Query| {
                query.is_for(&object.group, &object.kind, &key(object))
                    && query.matches(&object.name, &labels)
            };
            if is_content(object) || reach.queries.iter().any(selects) {
                return Err(unsure("it exists although the hub's lists lack it"));
            }
        }
        Ok(())
    }

    /// Discovery also lacks a kind while its server starts or is down, and when no version of it is served.
    async fn confirm_kind_gone(&self, object: &ObjectRef, catalog: &Catalog) -> Result<()> {
        if catalog.is_unreachable(&object.group) {
            return Err(Error::Transport(format!("the API group {} does not answer", object.group)));
        }
        let crds = self.client.of::<CustomResourceDefinition>();
        for crd in crds.clone().metadata_only().list(&Scope::default()).await? {
            if crd.name().split_once('.').is_some_and(|(_, group)| group == object.group)
                && let Some(crd) = crds.get(&crd.key()).await?
                && crd.parse::<serde_json::Value>()?["spec"]["names"]["kind"] == object.kind.as_str()
            {
                return Err(Error::Transport(format!("its CRD {} exists but is not served", crd.name())));
            }
        }
        Ok(())
    }
}
