//! The operator's limits on what can be placed.

use std::collections::BTreeMap;
use std::str::FromStr;

use clap::Args;
use kube::core::ApiResource;

use super::rules;

#[derive(Args, Default)]
#[group(skip)]
pub struct Filter {
    /// The only kinds to place beside Namespaces: GROUP, GROUP/VERSION, GROUP/VERSION/KIND,KIND or v1/KIND,KIND, with
    /// semicolons between
    #[arg(
        long,
        env = "FLEETHUB_ALLOWED_PROPAGATING_APIS",
        value_name = "APIS",
        conflicts_with = "skipped_propagating_apis"
    )]
    allowed_propagating_apis: Option<Apis>,
    /// Further kinds never to place, in the same form
    #[arg(long, env = "FLEETHUB_SKIPPED_PROPAGATING_APIS", value_name = "APIS")]
    skipped_propagating_apis: Option<Apis>,
    /// Further namespaces to reserve, with semicolons between
    #[arg(
        long,
        env = "FLEETHUB_SKIPPED_PROPAGATING_NAMESPACES",
        value_name = "NAMES",
        value_delimiter = ';'
    )]
    skipped_propagating_namespaces: Vec<String>,
    /// The hub runs workloads, so its PersistentVolumeClaims are its own and are not placed
    #[arg(long, env = "FLEETHUB_ENABLE_WORKLOAD", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    enable_workload: Option<bool>,
}

impl Filter {
    pub fn places(&self, kind: &ApiResource) -> bool {
        let is_core = |name| kind.group.is_empty() && kind.kind == name;
        if rules::is_fleets_own(kind)
            || (self.enable_workload == Some(true) && is_core("PersistentVolumeClaim"))
        {
            return false;
        }
        match self.allowed_propagating_apis.as_ref().filter(|allowed| !allowed.0.is_empty()) {
            // A list that forgot Namespace would otherwise empty every placement.
            Some(allowed) => allowed.has(kind) || is_core("Namespace"),
            None => {
                !rules::is_hub_only(kind)
                    && !self.skipped_propagating_apis.as_ref().is_some_and(|skipped| skipped.has(kind))
            }
        }
    }

    /// Whose namespace this is, if its content must not be placed.
    pub fn reserved_for(
        &self,
        namespace: &str,
        labels: &BTreeMap<String, String>,
        hub_namespace: &str,
    ) -> Option<&'static str> {
        let is_skipped =
            self.skipped_propagating_namespaces.iter().any(|skipped| skipped.trim() == namespace);
        rules::reserved_for(namespace, labels, hub_namespace).or(is_skipped.then_some("the hub's operator"))
    }
}

#[derive(Clone)]
struct Apis(Vec<Api>);

#[derive(Clone)]
struct Api {
    group: String,
    version: Option<String>,
    /// Empty for all.
    kinds: Vec<String>,
}

impl Apis {
    fn has(&self, kind: &ApiResource) -> bool {
        self.0.iter().any(|api| {
            api.group == kind.group
                && api.version.as_ref().is_none_or(|version| *version == kind.version)
                && (api.kinds.is_empty() || api.kinds.contains(&kind.kind))
        })
    }
}

impl FromStr for Apis {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let entries = text.split(';').map(str::trim).filter(|entry| !entry.is_empty());
        let read = |entry| {
            Api::read(entry).ok_or_else(|| {
                format!("{entry:?} is not GROUP, GROUP/VERSION, GROUP/VERSION/KIND,KIND or v1/KIND,KIND")
            })
        };
        entries.map(read).collect::<Result<_, _>>().map(Self)
    }
}

impl Api {
    fn read(entry: &str) -> Option<Self> {
        let (group, version, kinds) = match entry.split('/').collect::<Vec<_>>()[..] {
            ["v1"] => ("", Some("v1"), None),
            ["v1", kinds] => ("", Some("v1"), Some(kinds)),
            ["", ..] => return None,
            [group] => (group, None, None),
            [group, version] => (group, Some(version), None),
            [group, version, kinds] => (group, Some(version), Some(kinds)),
            _ => return None,
        };
        let kinds: Vec<_> =
            kinds.iter().flat_map(|kinds| kinds.split(',')).map(|kind| kind.trim().to_owned()).collect();
        // An entry that can match nothing is a slip, such as `apps/Deployment`.
        let is_sound =
            group.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '.' || c == '-')
                && version
                    .is_none_or(|version| version.starts_with(char::is_lowercase) && !version.contains(','))
                && kinds.iter().all(|kind| kind.starts_with(char::is_uppercase));
        is_sound.then(|| Self { group: group.to_owned(), version: version.map(str::to_owned), kinds })
    }
}

#[cfg(test)]
mod tests {
    use kube::core::GroupVersionKind;

    use super::*;

    fn placed(filter: &Filter) -> String {
        let kinds = [
            ("", "v1", "Namespace"),
            ("", "v1", "Pod"),
            ("", "v1", "Secret"),
            ("", "v1", "PersistentVolumeClaim"),
            ("apps", "v1", "Deployment"),
            ("batch", "v1", "Job"),
            ("placement.kubernetes-fleet.io", "v1", "StagedUpdateRun"),
            ("placement.kubernetes-fleet.io", "v1", "ResourceEnvelope"),
        ];
        let kinds = kinds.map(|(group, version, kind)| {
            ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind))
        });
        kinds
            .iter()
            .filter(|kind| filter.places(kind))
            .map(|kind| kind.kind.as_str())
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn a_skip_list_extends_the_built_in_one() {
        let skipping = |apis: &str| Filter {
            skipped_propagating_apis: Some(apis.parse().unwrap()),
            ..Filter::default()
        };
        assert_eq!(
            placed(&skipping("")),
            "Namespace Secret PersistentVolumeClaim Deployment Job ResourceEnvelope"
        );
        let filter = Filter { enable_workload: Some(true), ..skipping("v1/Secret,Service; batch; apps/v2") };
        assert_eq!(placed(&filter), "Namespace Deployment ResourceEnvelope");
    }

    #[test]
    fn an_allow_list_replaces_it_but_never_lets_the_fleets_own_kinds_out() {
        let allowed = "v1/Pod;apps/v1/Deployment,DaemonSet;placement.kubernetes-fleet.io".parse().ok();
        let filter = Filter { allowed_propagating_apis: allowed, ..Filter::default() };
        assert_eq!(placed(&filter), "Namespace Pod Deployment ResourceEnvelope");
    }

    #[test]
    fn an_entry_that_can_match_nothing_is_refused() {
        for slip in ["apps/Deployment", "v1/secrets", "Secret", "apps,batch", "/v1", "a/v1/B/C", "v1/"] {
            assert!(slip.parse::<Apis>().is_err_and(|why| why.contains(slip)), "{slip}");
        }
    }
}
