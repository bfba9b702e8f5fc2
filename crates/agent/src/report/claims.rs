//! The facts that the member states about itself.

use std::collections::BTreeMap;

use anyhow::Context;
use hub_core::api::cluster::{AGENT_CLAIM, Claim, ClusterClaim, ClusterClaimSpec};
use hub_core::{Cache, Object, Record, Refusal, Runtime, Scope, VERSION};
use serde::Deserialize;

use crate::Flags;

const LOCAL_LABEL: &str = "open-cluster-management.io/spoke-only";
/// These come first and are never cut.
const RESERVED: [&str; 5] = [
    AGENT_CLAIM,
    "id.k8s.io",
    "kubeversion.open-cluster-management.io",
    "platform.open-cluster-management.io",
    "product.open-cluster-management.io",
];
/// The hub would refuse the whole status for a longer value, which a ClusterProperty may have.
const LONGEST_VALUE: usize = 1024;

/// The value of a ClusterClaim or a ClusterProperty. None is one that is not for the hub.
#[derive(PartialEq)]
pub struct Stated(Option<String>);

impl Record for Stated {
    fn read(object: &Object) -> Result<Self, Refusal> {
        #[derive(Deserialize)]
        struct Body {
            #[serde(default)]
            spec: ClusterClaimSpec,
        }
        let value = object.parse::<Body>()?.spec.value;
        if value.chars().count() > LONGEST_VALUE {
            let why =
                format!("{} is not reported: its value is over {LONGEST_VALUE} characters", object.name());
            return Err(Refusal::new("ValueTooLong", why));
        }
        Ok(Self(Some(value).filter(|value| !value.is_empty() && object.label(LOCAL_LABEL).is_none())))
    }
}

pub struct Claims {
    /// Of two that have the same name, the later counts.
    pub sources: Vec<Cache<Stated>>,
    reserved_suffixes: Vec<String>,
    most_others: usize,
}

pub fn watch_claims(runtime: &mut Runtime, flags: &Flags) -> anyhow::Result<Claims> {
    let mut sources = vec![runtime.watch(runtime.client.of::<ClusterClaim>(), Scope::default())?];
    if flags.cluster_properties {
        let catalog = runtime.discovery.catalog();
        let kind = catalog.find_kind("about.k8s.io", "ClusterProperty");
        let kind =
            kind.context("--cluster-properties needs the CRD clusterproperties.about.k8s.io on this member")?;
        sources.push(runtime.watch(runtime.client.collection(kind.resource.clone()), Scope::default())?);
    }
    let suffixes = flags.reserved_cluster_claim_suffixes.iter().filter(|suffix| !suffix.is_empty());
    Ok(Claims {
        sources,
        reserved_suffixes: suffixes.cloned().collect(),
        most_others: flags.max_custom_cluster_claims.into(),
    })
}

impl Claims {
    /// The agent's own claim, and the member's.
    pub fn reported(&self) -> Vec<Claim> {
        let all = self.sources.iter().flat_map(Cache::all);
        self.choose(
            all.filter_map(|each| Some((each.meta.key.name.to_string(), each.record().ok()?.0.clone()?)))
                .collect(),
        )
    }

    fn choose(&self, mut stated: BTreeMap<String, String>) -> Vec<Claim> {
        stated.insert(AGENT_CLAIM.to_owned(), VERSION.to_owned());
        let is_reserved = |claim: &Claim| {
            RESERVED.contains(&&*claim.name)
                || self.reserved_suffixes.iter().any(|suffix| claim.name.ends_with(suffix))
        };
        let (reserved, others): (Vec<_>, Vec<_>) =
            stated.into_iter().map(|(name, value)| Claim { name, value }).partition(is_reserved);
        reserved.into_iter().chain(others.into_iter().take(self.most_others)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reserved_claims_come_first_and_survive_the_cut() {
        let claims =
            Claims { sources: Vec::new(), reserved_suffixes: vec![".example".to_owned()], most_others: 2 };
        let stated = ["c", "b", "a", "z.example", "id.k8s.io", AGENT_CLAIM];
        let reported = claims.choose(stated.map(|name| (name.to_owned(), "forged".to_owned())).into());
        let names: Vec<_> = reported.iter().map(|claim| claim.name.as_str()).collect();
        assert_eq!(names, [AGENT_CLAIM, "id.k8s.io", "z.example", "a", "b"]);
        assert_eq!(reported[0].value, VERSION);
    }
}
