//! What a placement's clusters are about to lose, also those that the rollout has not reached yet.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use hub_core::api::placement::OverrideType;
use hub_core::overrides::OverrideSnapshot;
use hub_core::records::{Binding, Labels, Revision, Standing};
use hub_core::{Cached, Key, Meta, Result, hash};

use super::decision::{HOUR, Threat, is_grave};
use crate::Workgen;
use crate::content::Items;
use crate::contest::held_by;
use crate::order::Order;
use crate::pack::ObjectId;
use crate::report::ReportedBinding;
use crate::work::Work;

/// The bindings of one pass of the scheduler are not all made in the same second.
const SAME_PASS_SECONDS: i64 = 5;

type Snapshot = Arc<Cached<OverrideSnapshot>>;
pub type Objects = Arc<HashSet<ObjectId>>;

/// A cluster that has objects of the placement.
pub struct Holder<'a> {
    pub meta: &'a Meta,
    pub binding: &'a Binding,
    pub created: i64,
    pub works: Vec<Arc<Cached<Work>>>,
}

impl Holder<'_> {
    pub fn threat(&self, token: String) -> Threat {
        let version = self.works.iter().map(|work| work.meta.generation).sum();
        Threat { cluster: self.binding.cluster.to_string(), token, version }
    }
}

/// The clusters to measure a removal against. Those that came lately and after all of `leaving` may be the very ones
/// that the slip has chosen, and must not make it look small.
pub fn established<'a>(holders: &[Holder<'a>], leaving: &[&Holder], now: i64) -> BTreeSet<&'a str> {
    let last_leaver = leaving.iter().map(|holder| holder.created).max().unwrap_or(now);
    let cutoff = last_leaver.saturating_add(SAME_PASS_SECONDS).max(now - HOUR);
    holders.iter().filter(|holder| holder.created <= cutoff).map(|holder| &*holder.binding.cluster).collect()
}

/// A revision with the overrides that one binding was given.
struct Release<'a> {
    snapshot: &'a str,
    items: Items,
    overrides: Vec<Snapshot>,
}

pub fn would_lose(works: &[Arc<Cached<Work>>]) -> bool {
    works.iter().any(|work| {
        !work.record().is_ok_and(|work| work.has_delete_order || work.orphans || work.only_compares)
    })
}

pub fn held_by_all(works: &[Arc<Cached<Work>>]) -> HashSet<ObjectId> {
    works.iter().flat_map(|work| held_by(work)).copied().collect()
}

/// Those of the overrides that delete what they select on a cluster with these labels.
pub fn deleters<'a>(overrides: &'a [Snapshot], labels: &Labels) -> Vec<&'a Snapshot> {
    let deletes = |snapshot: &&Snapshot| {
        snapshot.record().is_ok_and(|it| {
            it.content.rules_for(labels).any(|rule| rule.override_type == OverrideType::Delete)
        })
    };
    overrides.iter().filter(deletes).collect()
}

/// Any edit of the placement makes it another removal.
pub fn removal_token(binding: &Meta, placement_generation: i64) -> String {
    format!("{:.12}", hash::of_json(&(&binding.uid, placement_generation)))
}

pub fn drop_token(binding: &Meta, snapshot: &str, deleters: &[&Snapshot]) -> String {
    format!("{:.12}", hash::of_json(&(&binding.uid, snapshot, uids(deleters))))
}

fn uids(snapshots: &[&Snapshot]) -> Vec<Box<str>> {
    snapshots.iter().map(|snapshot| snapshot.meta.uid.clone()).collect()
}

impl Workgen {
    /// In order of their names. A cluster that leaves the fleet keeps what it has, and is none.
    pub(super) fn holders<'a>(
        &self,
        bindings: &'a [Arc<Cached<ReportedBinding>>],
    ) -> Result<Vec<Holder<'a>>> {
        let mut holders = Vec::new();
        for cached in bindings {
            let (binding, works) = (&cached.record()?.binding, self.works_of(&cached.meta.key));
            if would_lose(&works) && Standing::in_cache(&self.clusters, &binding.cluster) != Standing::Leaving
            {
                holders.push(Holder {
                    meta: &cached.meta,
                    binding,
                    created: cached.record()?.created,
                    works,
                });
            }
        }
        holders.sort_unstable_by_key(|holder| &holder.binding.cluster);
        Ok(holders)
    }

    /// The grave drops, each with the objects that would stay. A rollout gives a revision to a few clusters at a time, so
    /// the others are judged by what those few were given.
    pub(super) async fn drops(
        &self,
        placement: &Key,
        holders: &[Holder<'_>],
    ) -> Result<Vec<(Threat, Objects)>> {
        let mut remains = HashMap::new();
        let mut threat = |holder: &Holder, release: &Release, labels: &Labels| {
            let deleters = deleters(&release.overrides, labels);
            let left: &Objects =
                remains.entry((release.snapshot.to_owned(), uids(&deleters))).or_insert_with(|| {
                    let is_deleted = |object| {
                        deleters.iter().any(|each| each.record().is_ok_and(|it| it.content.selects(object)))
                    };
                    Arc::new(
                        release
                            .items
                            .iter()
                            .filter(|item| !is_deleted(&item.object))
                            .map(|item| item.id)
                            .collect(),
                    )
                });
            is_grave(&held_by_all(&holder.works), left).then(|| {
                let token = drop_token(holder.meta, release.snapshot, &deleters);
                (holder.threat(token), left.clone())
            })
        };
        let index = Revision::index_of;
        let (mut threats, mut lead, mut others) = (Vec::new(), None::<Release>, Vec::new());
        for holder in holders.iter().filter(|holder| !holder.meta.deleting && holder.binding.is_chosen()) {
            let release = self.undelivered(placement, holder).await?;
            match release.and_then(|release| {
                Some((threat(holder, &release, &holder.binding.overrides.labels)?, release))
            }) {
                Some((found, release)) => {
                    threats.push(found);
                    lead =
                        lead.filter(|lead| index(lead.snapshot) >= index(release.snapshot)).or(Some(release));
                }
                None => others.push(holder),
            }
        }
        let Some(lead) = lead else { return Ok(threats) };
        for holder in others
            .into_iter()
            .filter(|holder| index(&holder.binding.resource_snapshot) <= index(lead.snapshot))
        {
            let cluster = self.clusters.get(&Key::named(&holder.binding.cluster));
            let labels =
                cluster.as_ref().and_then(|cluster| cluster.record().ok()).map(|cluster| &cluster.labels);
            threats.extend(threat(holder, &lead, labels.unwrap_or(&holder.binding.overrides.labels)));
        }
        Ok(threats)
    }

    /// The tokens of what the bindings name and no longer threatens anything.
    pub(super) fn spent(&self, bindings: &[Arc<Cached<ReportedBinding>>], drops: &[Threat]) -> Vec<String> {
        let token = |cached: &Arc<Cached<ReportedBinding>>| {
            let binding = &cached.record().ok()?.binding;
            let overrides =
                binding.overrides.keys().map(|key| self.overrides.get(&key)).collect::<Option<Vec<_>>>()?;
            Some(drop_token(
                &cached.meta,
                &binding.resource_snapshot,
                &deleters(&overrides, &binding.overrides.labels),
            ))
        };
        let open: HashSet<_> = drops.iter().map(|threat| &threat.token).collect();
        bindings.iter().filter_map(token).filter(|token| !open.contains(token)).collect()
    }

    /// What the binding names and its works do not have yet. One that cannot be rendered changes nothing.
    async fn undelivered<'a>(&self, placement: &Key, holder: &Holder<'a>) -> Result<Option<Release<'a>>> {
        let release = async {
            let overrides = self.override_snapshots(&holder.binding.overrides).await?;
            let order = Order::new(holder.meta, placement, holder.binding, overrides, true);
            if !holder.binding.is_delivered()
                || order.policy.report_diff
                || order.is_fulfilled_by(&holder.works)
            {
                return Ok(None);
            }
            let snapshot = &*holder.binding.resource_snapshot;
            let items = self.contents.get(&placement.sibling(snapshot)).await?;
            Result::Ok(Some(Release { snapshot, items, overrides: order.overrides }))
        };
        release
            .await
            .or_else(|error: hub_core::Error| if error.refusal().is_some() { Ok(None) } else { Err(error) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clusters_that_came_with_the_slip_do_not_count_as_the_placements_own() {
        let meta = Meta {
            key: Key::named("b"),
            uid: "".into(),
            resource_version: "".into(),
            generation: 1,
            deleting: false,
            finalizers: [].into(),
        };
        let ages = [("leaver", 0), ("joined-later", 1000), ("newcomer", 9990)]
            .map(|(name, created)| (Binding::scheduled(name, ""), created));
        let holders = ages.each_ref().map(|(binding, created)| Holder {
            meta: &meta,
            binding,
            created: *created,
            works: Vec::new(),
        });
        assert_eq!(established(&holders, &[&holders[0]], 10_000), ["joined-later", "leaver"].into());
        assert_eq!(established(&holders, &[&holders[2]], 10_000).len(), 3);
    }
}
