//! What becomes of one placement, as a pure function of the two states.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use hub_core::api::placement::{DeletePropagation, Ledger, ObjectRef, Opened};
use hub_core::conditions::counted;
use hub_core::overrides::Override;
use hub_core::records::Placement;
use hub_core::rollout_policy::Terms;
use hub_core::{Key, Refusal, Timestamp};
use operations::diff;
use operations::situation::{Members, Situation};
use serde::Serialize;
use serde_json::Value;
use workgen::guard::{self, ObjectId, Threat};
use workgen::patch::{Patched, Patcher};

use super::{order, policies};

/// One placement before the files, or after.
pub struct Side<'a> {
    /// None if it does not exist.
    pub placement: Option<Placement>,
    /// In the order in which they apply.
    pub overrides: Vec<(Key, Override)>,
    /// What is wrong with one that cannot be read. It stops the rollout.
    pub flaw: Option<Refusal>,
    pub members: &'a Members,
    pub objects: Vec<Opened>,
    /// That of the revision with these objects.
    pub hash: String,
    /// All of the hub's.
    pub policies: &'a [Terms],
}

#[derive(Default, Serialize)]
pub struct Forecast {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// `create`, `update` or `delete`.
    pub action: &'static str,
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub changed: Vec<String>,
    pub diffs: Vec<Group>,
    /// The clusters that move together, if each turns ready.
    pub order: Vec<Vec<String>>,
    /// The clusters whose loss the removal guard would hold.
    pub held: Vec<String>,
    pub notes: Vec<String>,
}

/// Clusters with the same diff.
#[derive(Serialize)]
pub struct Group {
    pub clusters: Vec<String>,
    pub diff: String,
}

/// An object on either side, or on both.
struct Pair<'a> {
    object: &'a ObjectRef,
    manifests: [Option<&'a Opened>; 2],
    is_overridden: bool,
}

impl Side<'_> {
    fn chosen(&self, situation: &Situation) -> Result<BTreeSet<String>, Refusal> {
        let Some(placement) = &self.placement else { return Ok(BTreeSet::new()) };
        Ok(situation
            .schedule(&placement.spec.policy, self.members)?
            .chosen
            .keys()
            .map(ToString::to_string)
            .collect())
    }

    /// The manifest as the cluster gets it.
    fn render(&self, cluster: &str, opened: Option<&Opened>) -> Result<Option<Value>, Refusal> {
        let (Some((object, manifest)), Some(member)) = (opened, self.members.get(cluster)) else {
            return Ok(None);
        };
        let overrides = self.overrides.iter().map(|(key, content)| (key, content)).collect();
        Ok(match (Patcher { cluster, labels: &member.labels, overrides }).patch(object, manifest)? {
            Patched::Untouched => Some(manifest.clone()),
            Patched::Changed(manifest) => Some(manifest),
            Patched::Deleted => None,
        })
    }
}

fn pairs<'a>(sides: [&'a Side; 2]) -> Vec<Pair<'a>> {
    let (mut pairs, mut positions) = (Vec::new(), BTreeMap::new());
    for (number, side) in sides.iter().enumerate() {
        for opened @ (object, _) in &side.objects {
            let position = *positions.entry(object.identity()).or_insert(pairs.len());
            if position == pairs.len() {
                pairs.push(Pair { object, manifests: [None; 2], is_overridden: false });
            }
            pairs[position].manifests[number] = Some(opened);
            pairs[position].is_overridden |=
                side.overrides.iter().any(|(_, content)| content.selects(object));
        }
    }
    pairs
}

/// A cluster's diff, and whether it loses objects that matter. `has` says on which sides it is chosen. None if an
/// override fails there already, and so nothing is delivered.
fn compare(
    cluster: &str,
    has: [bool; 2],
    sides: [&Side; 2],
    pairs: &[Pair],
) -> Result<Option<(String, bool)>, Refusal> {
    let (mut text, mut objects) = (String::new(), [HashSet::new(), HashSet::new()]);
    for pair in pairs {
        let [old, new] =
            [0, 1].map(|side| sides[side].render(cluster, pair.manifests[side].filter(|_| has[side])));
        let (old, new) = match (old, new) {
            (Err(old), Err(new)) if old == new => return Ok(None),
            (_, Err(new)) => return Err(Refusal::new(new.reason, format!("on {cluster}, {new}"))),
            (old, Ok(new)) => (old.unwrap_or_default(), new),
        };
        for (objects, manifest) in objects.iter_mut().zip([&old, &new]) {
            objects.extend(manifest.as_ref().map(|_| ObjectId::of(pair.object)));
        }
        if old != new {
            text += &diff::of(pair.object, old.as_ref(), new.as_ref());
        }
    }
    Ok(Some((text, guard::is_grave(&objects[0], &objects[1]))))
}

/// None if nothing changes.
pub fn forecast(
    key: &Key,
    sides: [&Side; 2],
    situation: &Situation,
    ledger: &Ledger,
    limit: usize,
    now: Timestamp,
) -> Result<Option<Forecast>, Refusal> {
    let [before, after] = sides;
    let (action, placement) = match (&before.placement, &after.placement) {
        (None, None) => return Ok(None),
        (None, Some(new)) => ("create", new),
        (Some(_), Some(new)) => ("update", new),
        (Some(old), None) => ("delete", old),
    };
    let namespace = key.namespace.as_deref().map(str::to_owned);
    let mut forecast = Forecast { name: key.name.to_string(), namespace, action, ..Forecast::default() };
    let (pairs, mut chosen) = (pairs(sides), [before.chosen(situation)?, after.chosen(situation)?]);
    // A deletion also takes it from clusters whose removal is held or waits.
    let running =
        situation.bindings.iter().filter(|(_, (binding, _))| action == "delete" && binding.is_delivered());
    chosen[0].extend(running.map(|(cluster, _)| cluster.clone()));
    let strategy = &placement.spec.strategy;
    let abandons =
        action == "delete" && strategy.delete_strategy.propagation_policy == DeletePropagation::Abandon;
    let deletes = !abandons && !strategy.applying().only_compares();

    // Without overrides, all clusters that are chosen alike have the same diff.
    let is_uniform = !pairs.iter().any(|pair| pair.is_overridden);
    let (mut known, mut groups) = (BTreeMap::new(), BTreeMap::<String, Vec<String>>::new());
    let (mut removals, mut drops, mut blocked) = (Vec::new(), Vec::new(), Vec::new());
    for cluster in chosen[0].union(&chosen[1]) {
        let has = [0, 1].map(|side| chosen[side].contains(cluster));
        let compared: Option<(String, bool)> = match known.get(&has).filter(|_| is_uniform) {
            Some(compared) => Clone::clone(compared),
            None => compare(cluster, has, sides, &pairs)?,
        };
        known.insert(has, compared.clone());
        let Some((text, is_grave)) = compared else {
            blocked.push(cluster);
            continue;
        };
        let is_running = situation.bindings.get(cluster).is_some_and(|(binding, _)| binding.is_delivered());
        let loses = deletes && is_running && after.members.contains_key(cluster);
        let threat = loses.then(|| Threat {
            cluster: cluster.clone(),
            token: format!("planned {cluster}"),
            version: 0,
        });
        match has {
            [false, _] => forecast.added.push(cluster.clone()),
            [true, false] => {
                forecast.removed.push(cluster.clone());
                removals.extend(threat);
                if !loses {
                    continue;
                }
            }
            [true, true] if text.is_empty() => continue,
            [true, true] => {
                forecast.changed.push(cluster.clone());
                drops.extend(threat.filter(|_| is_grave));
            }
        }
        groups.entry(text).or_default().push(cluster.clone());
    }
    if groups.is_empty() && forecast.removed.is_empty() && before.placement == after.placement {
        return Ok(None);
    }
    forecast.diffs = groups.into_iter().map(|(diff, clusters)| Group { clusters, diff }).collect();

    let clusters =
        &situation.staying().filter(|(_, binding)| binding.is_delivered()).map(|(name, _)| name).collect();
    let facts =
        guard::Facts { removals: &removals, spent: &[], drops: &drops, clusters, approval: None, limit, now };
    let verdict = guard::judge(ledger, facts);
    forecast.held = verdict
        .held_removals
        .iter()
        .chain(&verdict.held_drops)
        .map(|threat| threat.cluster.clone())
        .collect();
    if action == "delete" {
        forecast.order.extend(Some(forecast.removed.clone()).filter(|all| !all.is_empty()));
    } else {
        forecast.order = order::waves(placement, &forecast, &chosen[1], after.members, situation, now);
    }
    forecast.notes = notes(placement, &forecast, after.members, removals.len());
    forecast.notes.extend(
        (!blocked.is_empty()).then(|| {
            format!("an override fails already, so nothing reaches {}", counted("cluster", blocked))
        }),
    );
    if action != "delete" {
        policies::apply(&mut forecast, placement, after, now);
    }
    Ok(Some(forecast))
}

fn notes(placement: &Placement, forecast: &Forecast, members: &Members, losing: usize) -> Vec<String> {
    let moving = || forecast.added.iter().chain(&forecast.removed).chain(&forecast.changed);
    let offline: Vec<_> = moving()
        .filter(|name| members.get(*name).is_some_and(|member| member.why_offline.is_some()))
        .collect();
    let (is_staged, stays) = (placement.is_staged(), forecast.action != "delete");
    let ordered: BTreeSet<_> = forecast.order.iter().flatten().chain(offline.iter().copied()).collect();
    let stalled: Vec<_> = moving().filter(|name| !ordered.contains(name)).collect();
    let notes = [
        (
            losing < forecast.removed.len(),
            format!(
                "nothing is deleted on {} of the clusters that it leaves",
                forecast.removed.len() - losing
            ),
        ),
        (
            !offline.is_empty(),
            format!("offline, and changed only once they are back: {}", counted("cluster", &offline)),
        ),
        (is_staged && stays, "nothing moves until a staged run, whose stages give the order".to_owned()),
        (placement.is_paused && stays, "nothing moves until `hubctl rollout resume`".to_owned()),
        (
            !stalled.is_empty() && !is_staged && !placement.is_paused,
            format!("maxUnavailable and maxSurge leave no room for {}", counted("cluster", &stalled)),
        ),
        (
            placement.rollback.is_some(),
            "it is rolled back, so its clusters now have an earlier revision than the diff starts from"
                .to_owned(),
        ),
        (
            placement.spec.strategy.applying().only_compares(),
            "it only compares, and changes nothing on a member".to_owned(),
        ),
    ];
    notes.into_iter().filter(|(holds, _)| *holds).map(|(_, note)| note).collect()
}
