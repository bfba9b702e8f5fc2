//! What one binding asks for, and how its works show that.

use std::sync::Arc;

use hub_core::api::placement::{Envelope, PARENT_LABEL};
use hub_core::api::work::{
    ApplyPolicy, BINDING_LABEL, ManifestWorkSpec, NAMESPACE_LABEL, RENDERING_ANNOTATION,
};
use hub_core::overrides::OverrideSnapshot;
use hub_core::records::{Binding, Labels, Revision};
use hub_core::{Cached, Key, Meta, Refusal, hash};

use crate::item::{self, Item};
use crate::work::{self, Rendering, Work};

const INDEX_LABEL: &str = "kubernetes-fleet.io/parent-resource-snapshot-index";
const SNAPSHOT_ANNOTATION: &str = "kubernetes-fleet.io/parent-resource-snapshot-name";

pub struct Order<'a> {
    pub binding: &'a Meta,
    pub placement: &'a Key,
    pub cluster: &'a str,
    pub snapshot: &'a str,
    pub overrides: Vec<Arc<Cached<OverrideSnapshot>>>,
    /// Those that the overrides read.
    pub cluster_labels: &'a Labels,
    pub policy: ApplyPolicy,
    has_our_agent: bool,
    settings: Arc<str>,
}

/// The objects of one work.
pub struct Part<'a> {
    pub items: Vec<&'a Item>,
    /// See [`Rendering`].
    pub works: usize,
    pub is_partial: bool,
}

impl<'a> Order<'a> {
    pub fn new(
        meta: &'a Meta,
        placement: &'a Key,
        binding: &'a Binding,
        overrides: Vec<Arc<Cached<OverrideSnapshot>>>,
        has_our_agent: bool,
    ) -> Self {
        let policy = ApplyPolicy::new(
            &binding.apply_strategy,
            binding.report_back_to.is_some(),
            placement.namespace.as_deref(),
        );
        // By content, since an override that is deleted and written again uses the same snapshot names.
        let contents: Vec<_> = overrides
            .iter()
            .map(|cached| cached.record().ok().map(|snapshot| &snapshot.content.hash))
            .collect();
        Self {
            binding: meta,
            placement,
            cluster: &binding.cluster,
            snapshot: &binding.resource_snapshot,
            cluster_labels: &binding.overrides.labels,
            settings: format!("{:.12}", hash::of_json(&(&policy, contents, &binding.overrides.labels)))
                .into(),
            overrides,
            policy,
            has_our_agent,
        }
    }

    /// Fails if the cluster's agent would do something else than the order says.
    pub fn check_agent(&self) -> Result<(), Refusal> {
        match item::beyond_stock(&self.policy).first().filter(|_| !self.has_our_agent) {
            Some(setting) => Err(Refusal::new(
                "AgentUnsupported",
                format!("{setting} needs fleethub's agent, and this cluster runs another"),
            )),
            None => Ok(()),
        }
    }

    /// Whether there are works, and they are exactly the ones that are ordered.
    pub fn is_fulfilled_by(&self, works: &[Arc<Cached<Work>>]) -> bool {
        let is_current = |work: &Arc<Cached<Work>>| {
            self.rendering_of(work).is_some_and(|of| of.works == works.len() && !of.is_partial)
        };
        !works.is_empty() && works.iter().all(is_current)
    }

    /// The work's rendering, if it is of this order.
    pub fn rendering_of<'w>(&self, work: &'w Cached<Work>) -> Option<&'w Rendering> {
        let rendering = work.record().ok()?.rendering.as_ref()?;
        let source = (&rendering.binding, &*rendering.snapshot, &rendering.settings);
        (source == (&self.binding.uid, self.snapshot, &self.settings)).then_some(rendering)
    }

    pub fn number_of(&self, work: &Cached<Work>) -> Result<u32, Refusal> {
        let foreign = || {
            Refusal::new("ForeignWork", format!("the work {} carries this binding's label", work.meta.key))
        };
        work::number(self.placement, &work.meta.key.name).ok_or_else(foreign)
    }

    pub fn spec(&self, part: &Part) -> ManifestWorkSpec {
        item::spec(&part.items, &self.policy, !self.has_our_agent)
    }

    pub fn rendering(&self, part: &Part, generation: i64) -> Rendering {
        let mut enveloped: Vec<(Envelope, Vec<usize>)> = Vec::new();
        for (position, item) in part.items.iter().enumerate() {
            match (item.object.envelope.as_deref(), enveloped.last_mut()) {
                (Some(envelope), Some((last, positions))) if envelope == last => positions.push(position),
                (Some(envelope), _) => enveloped.push((envelope.clone(), vec![position])),
                (None, _) => {}
            }
        }
        Rendering {
            binding: self.binding.uid.clone(),
            snapshot: self.snapshot.into(),
            settings: self.settings.clone(),
            works: part.works,
            content: item::spec_hash(&part.items, &self.policy).into(),
            generation,
            is_partial: part.is_partial,
            enveloped,
        }
    }

    pub fn labels(&self) -> impl Iterator<Item = (&'static str, String)> {
        let index = Revision::index_of(self.snapshot).map(|index| index.to_string()).unwrap_or_default();
        let labels = [
            (PARENT_LABEL, self.placement.name.to_string()),
            (BINDING_LABEL, self.binding.key.name.to_string()),
            (INDEX_LABEL, index),
        ];
        labels
            .into_iter()
            .chain(self.placement.namespace.iter().map(|namespace| (NAMESPACE_LABEL, namespace.to_string())))
    }

    pub fn annotations(&self, rendering: &Rendering) -> [(&'static str, String); 2] {
        let rendering = serde_json::to_string(rendering).unwrap_or_default();
        [(SNAPSHOT_ANNOTATION, self.snapshot.to_owned()), (RENDERING_ANNOTATION, rendering)]
    }
}
