//! Where a placement is now, and where the scheduler's own code would put it.

use std::collections::BTreeMap;
use std::sync::Arc;

use hub_core::api::placement::{
    ClusterReport, ClusterResourceBinding, ClusterSchedulingPolicySnapshot, Policy,
};
use hub_core::records::{Binding, PolicySnapshot};
use hub_core::{Client, Key, Object, Record, Refusal, Scope};
use scheduler::plan::{Member, Plan, schedule_listing};

/// By name, the clusters that are not leaving.
pub type Members = BTreeMap<String, Member>;

pub fn members<'a>(clusters: impl IntoIterator<Item = &'a Object>) -> Result<Members, Refusal> {
    let staying = clusters.into_iter().filter(|cluster| !cluster.is_deleting());
    staying.map(|cluster| Ok((cluster.name().to_owned(), Member::read(cluster)?))).collect()
}

/// What a binding says beyond the controllers' record of it.
#[derive(Default, PartialEq)]
pub struct Reported {
    pub report: ClusterReport,
    pub generation: i64,
    pub is_deleting: bool,
}

impl Reported {
    pub fn read(object: &Object) -> Result<(Binding, Arc<Self>), Refusal> {
        let (spec, status) = object.spec_and_status()?;
        let binding = Binding::of(object, &spec, &status);
        Ok((
            binding,
            Arc::new(Self {
                report: status.report,
                generation: object.generation(),
                is_deleting: object.is_deleting(),
            }),
        ))
    }
}

#[derive(Default)]
pub struct Situation {
    /// By cluster.
    pub bindings: BTreeMap<String, (Binding, Arc<Reported>)>,
    /// The newest policy snapshot, and its name.
    pub policy: Option<(PolicySnapshot, String)>,
}

impl Situation {
    pub async fn read(client: &Client, placement: &Key) -> anyhow::Result<Self> {
        let scope = Scope::derived_from(placement);
        let (bindings, policies) = (
            client.twins::<ClusterResourceBinding>().lagging(),
            client.twins::<ClusterSchedulingPolicySnapshot>(),
        );
        let (bindings, policies) = tokio::try_join!(bindings.list(&scope), policies.list(&scope))?;
        let mut situation = Self::default();
        for object in bindings {
            let pair = Reported::read(&object)?;
            situation.bindings.insert(pair.0.cluster.to_string(), pair);
        }
        let policies =
            policies.iter().map(|object| Ok((PolicySnapshot::read(object)?, object.name().to_owned())));
        situation.policy = policies
            .collect::<Result<Vec<_>, Refusal>>()?
            .into_iter()
            .max_by_key(|(snapshot, _)| snapshot.index);
        Ok(situation)
    }

    /// The bindings that are not being deleted.
    pub fn staying(&self) -> impl Iterator<Item = (&str, &Binding)> {
        self.bindings
            .iter()
            .filter(|(_, (_, reported))| !reported.is_deleting)
            .map(|(name, (binding, _))| (name.as_str(), binding))
    }

    /// The scheduler's next pass under this policy, with a reason for every cluster that it leaves out.
    pub fn schedule<'a>(&'a self, policy: &'a Policy, members: &'a Members) -> Result<Plan<'a>, Refusal> {
        // Choices stand for as long as the snapshot does, and a change of N alone makes no new one.
        let standing = self.policy.as_ref().filter(|(snapshot, _)| snapshot.policy.hash() == policy.hash());
        let members = members.iter().map(|(name, member)| (name.as_str(), member)).collect();
        schedule_listing(
            policy,
            standing.map_or("", |(_, name)| name),
            &members,
            &self.staying().collect(),
            usize::MAX,
        )
    }
}
