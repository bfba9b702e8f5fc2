//! The loop that says whether an override is valid, matches anything, and collides with another.

use std::sync::Arc;

use hub_core::api::placement::{OverrideStatus, ResourceSelector};
use hub_core::conditions::{self, Condition, Truth};
use hub_core::overrides::Override;
use hub_core::records::latest_revision;
use hub_core::{Key, Next, Reconciler, Result, Timestamp};

use crate::Caches;

const VALID: &str = "Valid";
const MATCHED: &str = "Matched";
const COLLIDING: &str = "Colliding";

pub struct Reporter(pub Arc<Caches>);

/// How far an override gets with the placements that it is for.
#[derive(Default)]
struct Reach<'a> {
    has_placement: bool,
    has_revision: bool,
    /// Those that reach no placed object.
    idle_selectors: Vec<&'a ResourceSelector>,
    /// The first placement with both an object and a cluster for it.
    applies_to: Option<Key>,
}

impl Reconciler for Reporter {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let caches = &self.0;
        let (Some(cached), Some(stored)) = (caches.book.overrides.get(key), caches.statuses.get(key)) else {
            return Ok(Next::Idle);
        };
        let mut conditions = match cached.record() {
            Err(refusal) => vec![Condition::new(VALID, false, "InvalidOverride", refusal.message)],
            Ok(content) => {
                let valid = content.flaw().map_or_else(
                    || Condition::new(VALID, true, VALID, "its patches are well formed"),
                    |flaw| Condition::new(VALID, false, "InvalidOverride", flaw),
                );
                let others = caches.book.overrides.all();
                let others = others.iter().filter_map(|other| Some((&other.meta.key, other.record().ok()?)));
                vec![
                    valid,
                    matched(key, content, &self.reach(content).await?),
                    colliding((key, content), others),
                ]
            }
        };
        conditions
            .iter_mut()
            .for_each(|condition| condition.observed_generation = Some(cached.meta.generation));
        conditions::keep_times(&mut conditions, &stored.record()?.0.conditions, Timestamp::now());
        caches
            .statuses
            .update_status(&stored.meta, &stored.record()?.0, &OverrideStatus { conditions })
            .await?;
        Ok(Next::Idle)
    }
}

impl Reporter {
    async fn reach<'a>(&self, content: &'a Override) -> Result<Reach<'a>> {
        let caches = &self.0;
        let mut placements: Vec<_> =
            caches.placements.all().iter().map(|cached| cached.meta.key.clone()).collect();
        placements.retain(|placement| content.is_for(placement));
        placements.sort_unstable();
        let mut reach = Reach {
            has_placement: !placements.is_empty(),
            idle_selectors: content.spec.selectors.iter().collect(),
            ..Reach::default()
        };
        for placement in placements {
            let revisions = caches.revisions.children_of(&placement);
            let Ok(Some(head)) = latest_revision(&revisions) else { continue };
            let listing = match caches.book.contents.of(&placement, &head.meta).await {
                // The placement controller replaces a damaged revision.
                Err(error) if error.refusal().is_some() => continue,
                listing => listing?,
            };
            reach.has_revision = true;
            reach
                .idle_selectors
                .retain(|selector| !listing.placed.iter().any(|object| content.selects_by(selector, object)));
            if reach.applies_to.is_none()
                && listing.placed.iter().any(|object| content.selects(object))
                && self.has_cluster(&placement, content)
            {
                reach.applies_to = Some(placement);
            }
        }
        Ok(reach)
    }

    fn has_cluster(&self, placement: &Key, content: &Override) -> bool {
        let bindings = self.0.bindings.children_of(placement);
        let chosen =
            bindings.iter().filter_map(|cached| cached.record().ok().filter(|binding| binding.is_chosen()));
        let mut clusters = chosen.filter_map(|binding| self.0.clusters.get(&Key::named(&binding.cluster)));
        clusters.any(|cluster| {
            cluster.record().is_ok_and(|cluster| content.rules_for(&cluster.labels).next().is_some())
        })
    }
}

fn describe(selector: &ResourceSelector) -> String {
    let slash = if selector.group.is_empty() { "" } else { "/" };
    format!("{} {} ({}{slash}{})", selector.kind, selector.name, selector.group, selector.version)
}

fn matched(key: &Key, content: &Override, reach: &Reach) -> Condition {
    let idle = reach.idle_selectors.iter().map(|selector| describe(selector)).collect::<Vec<_>>().join(", ");
    let (status, reason, message) = match (&reach.applies_to, content.placement()) {
        (Some(placement), _) if idle.is_empty() => {
            (Truth::True, MATCHED, format!("it applies to the placement {placement}"))
        }
        (Some(placement), _) => (
            Truth::True,
            "PartlyMatched",
            format!("it applies to the placement {placement}, but no placement has {idle}"),
        ),
        (None, Some(named)) if !reach.has_placement => {
            let may_mean_twin = named.namespace.is_none() && key.namespace.is_some();
            let hint = if may_mean_twin { "; a ResourcePlacement takes scope: Namespaced" } else { "" };
            (Truth::False, "NoSuchPlacement", format!("there is no placement {named}{hint}"))
        }
        (None, _) if reach.has_placement && !reach.has_revision => {
            (Truth::Unknown, "NoRevision", "no placement has a revision yet".to_owned())
        }
        (None, _) if reach.idle_selectors.len() == content.spec.selectors.len() => {
            (Truth::False, "NoObjectMatches", format!("no placement that it is for has {idle}"))
        }
        (None, _) => {
            (Truth::False, "NoClusterMatches", "no rule matches a cluster that the objects go to".to_owned())
        }
    };
    Condition::new(MATCHED, status, reason, message)
}

/// Two overrides of one scope collide if they select the same object for the same placement.
fn colliding<'a>(
    (key, content): (&Key, &Override),
    others: impl Iterator<Item = (&'a Key, &'a Override)>,
) -> Condition {
    let peers = others.filter(|(other_key, other)| {
        let share_placement =
            content.placement().zip(other.placement()).is_none_or(|(ours, theirs)| ours == theirs);
        *other_key != key && other_key.namespace == key.namespace && share_placement
    });
    let shared = peers.filter_map(|(other_key, other)| {
        let is_shared = |ours: &String| other.spec.selectors.iter().any(|theirs| describe(theirs) == *ours);
        Some((other_key, content.spec.selectors.iter().map(describe).find(is_shared)?))
    });
    match shared.min() {
        Some((other, object)) => {
            let message = format!(
                "the override {other} also selects {object}; both apply, in the order of their snapshots' names"
            );
            Condition::new(COLLIDING, true, "SameObjectSelected", message)
        }
        None => Condition::new(COLLIDING, false, "NoCollision", "no other override selects its objects"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn on(namespace: &str, name: &str, object: &str, placement: Option<&str>) -> (Key, Override) {
        let selectors = json!([{"group": "", "version": "v1", "kind": "ConfigMap", "name": object}]);
        let placement = placement.map(|name| json!({"name": name}));
        let spec =
            json!({"placement": placement, "resourceSelectors": selectors, "policy": {"overrideRules": []}});
        let key = Key::within(namespace, name);
        (key.clone(), Override::new(&key, serde_json::from_value(spec).unwrap()).unwrap())
    }

    #[test]
    fn overrides_collide_only_on_the_same_object_and_placement() {
        let ours = on("a", "ours", "cfg", Some("p"));
        let collides = |other: (Key, Override)| {
            colliding((&ours.0, &ours.1), [(&other.0, &other.1)].into_iter()).is_true()
        };
        assert!(collides(on("a", "other", "cfg", None)) && collides(on("a", "other", "cfg", Some("p"))));
        let apart = [
            on("a", "ours", "cfg", Some("p")),
            on("b", "other", "cfg", None),
            on("a", "other", "x", None),
            on("a", "other", "cfg", Some("q")),
        ];
        assert!(!apart.into_iter().any(collides));
    }

    #[test]
    fn an_override_that_matches_nothing_says_at_which_step() {
        let (key, content) = on("a", "o", "cfg", Some("p"));
        assert!(matched(&key, &content, &Reach::default()).message.ends_with("takes scope: Namespaced"));
        let reason = |idle_selectors| {
            matched(
                &key,
                &content,
                &Reach { has_placement: true, has_revision: true, idle_selectors, applies_to: None },
            )
            .reason
        };
        assert_eq!(
            [reason(vec![&content.spec.selectors[0]]), reason(Vec::new())],
            ["NoObjectMatches", "NoClusterMatches"]
        );
    }
}
