//! A running kube-controller-manager, and how it differs from what is published.

use std::collections::BTreeMap;

use hub_core::{Object, Record, Refusal};
use k8s_openapi::api::core::v1::Pod;

use super::gates::{Version, version_of};
use super::render::{PATCH_ANNOTATION, Rendered};

pub const CONTAINER: &str = "kube-controller-manager";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Running {
    pub name: String,
    /// If its image's tag is a version.
    pub version: Option<Version>,
    /// See [`settings`].
    pub settings: BTreeMap<String, String>,
    pub variables: BTreeMap<String, String>,
    pub patch_digest: Option<String>,
}

impl Record for Running {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let containers = object.parse::<Pod>()?.spec.unwrap_or_default().containers;
        let container =
            containers.iter().find(|container| container.name == CONTAINER).or(containers.first());
        let container = container.cloned().unwrap_or_default();
        let expanded = |text: String| text.replace("$$", "$");
        let words: Vec<_> =
            container.command.into_iter().chain(container.args).flatten().map(expanded).collect();
        let variables = container
            .env
            .into_iter()
            .flatten()
            .map(|each| (each.name, expanded(each.value.unwrap_or_default())));
        Ok(Self {
            name: object.name().to_owned(),
            version: container.image.as_deref().and_then(|image| {
                // Another image's tag need not be Kubernetes' version.
                version_of(image.split('@').next()?.rsplit_once(&format!("{CONTAINER}:"))?.1)
            }),
            settings: settings(&words),
            variables: variables.collect(),
            patch_digest: object.annotation(PATCH_ANNOTATION).map(str::to_owned),
        })
    }
}

/// The value that counts for each flag, and for each gate under `feature-gates=NAME`.
pub fn settings(words: &[String]) -> BTreeMap<String, String> {
    let mut settings = BTreeMap::<String, String>::new();
    for (position, word) in words.iter().enumerate() {
        let Some(flag) = word.strip_prefix("--") else { continue };
        let next = words.get(position + 1).map(String::as_str).filter(|next| !next.starts_with('-'));
        match flag.split_once('=').unwrap_or((flag, next.unwrap_or_default())) {
            ("feature-gates", gates) => {
                for (gate, value) in gates.split(',').filter_map(|gate| gate.split_once('=')) {
                    let gate = gate.trim().trim_start_matches("kube:");
                    settings.insert(format!("feature-gates={gate}"), value.trim().to_lowercase());
                }
            }
            // Repeats of a list add up.
            (name @ "tls-cipher-suites", value) => {
                let list = settings.entry(name.to_owned()).or_default();
                let more: Vec<_> =
                    value.split(',').filter(|new| !list.split(',').any(|old| old == *new)).collect();
                *list = list.split_terminator(',').chain(more).collect::<Vec<_>>().join(",");
            }
            (name, value) => drop(settings.insert(name.to_owned(), value.to_owned())),
        }
    }
    settings
}

impl Running {
    /// Names only: a variable's value may hold a password.
    pub fn drift(&self, wanted: &Rendered) -> Option<String> {
        let flags = settings(&wanted.flags)
            .into_iter()
            .filter(|(name, value)| self.settings.get(name) != Some(value));
        let variables =
            wanted.variables.iter().filter(|(name, value)| self.variables.get(*name) != Some(value));
        let names: Vec<_> = flags
            .map(|(name, _)| format!("--{name}"))
            .chain(variables.map(|(name, _)| name.clone()))
            .collect();
        if !names.is_empty() {
            return Some(format!("{} differs in {}", self.name, names.join(", ")));
        }
        let is_outdated = self.patch_digest.as_ref().is_some_and(|digest| *digest != wanted.digest());
        is_outdated.then(|| format!("{} has settings from an earlier patch", self.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(line: &str) -> Vec<String> {
        line.split(' ').map(str::to_owned).collect()
    }

    fn drift(running: &str, patch_digest: Option<&str>) -> Option<String> {
        let wanted = Rendered {
            flags: words("--cluster-name=c --feature-gates=A=true --tls-cipher-suites=X,Y"),
            variables: BTreeMap::new(),
        };
        let (settings, patch_digest) = (settings(&words(running)), patch_digest.map(str::to_owned));
        Running { name: "pod".to_owned(), settings, patch_digest, ..Running::default() }.drift(&wanted)
    }

    #[test]
    fn flags_are_compared_as_the_program_reads_them() {
        let same = "kcm --cluster-name=old --cluster-name c --v=2 --feature-gates=B=false,kube:A=True --tls-cipher-suites=X,Y";
        assert_eq!(drift(same, None), None);
        assert_eq!(drift(same, Some("other")).unwrap(), "pod has settings from an earlier patch");
        assert_eq!(
            drift(
                "--cluster-name=c --feature-gates=A=false --tls-cipher-suites=Weak --tls-cipher-suites=X,Y",
                None
            )
            .unwrap(),
            "pod differs in --feature-gates=A, --tls-cipher-suites"
        );
    }
}
