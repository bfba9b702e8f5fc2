//! From the observed config to flags, variables and the files that are published.

use std::collections::BTreeMap;

use hub_core::hash;
use serde_json::{Value, json};

use super::running::CONTAINER;
use crate::document;
use crate::observers::{ARGUMENTS, PROXY, tls};

/// On a pod that was made with the patch: a digest of its flags and of its variables' names.
pub const PATCH_ANNOTATION: &str = "fleethub.dev/config-digest";

const OBSERVED_FILE: &str = "observed.json";

/// Both are sorted, since any difference restarts the pod.
#[derive(Debug, PartialEq)]
pub struct Rendered {
    pub flags: Vec<String>,
    pub variables: BTreeMap<String, String>,
}

impl Rendered {
    pub fn of(observed: &Value) -> Self {
        let fields = |path| document::get(observed, path).and_then(Value::as_object).into_iter().flatten();
        let mut flags: Vec<_> = fields(ARGUMENTS)
            .flat_map(|(name, items)| texts(items).map(move |item| format!("--{name}={item}")))
            .collect();
        flags.sort();
        let at = |path| document::get(observed, path).unwrap_or(&Value::Null);
        let ciphers = texts(at(tls::CIPHERS)).collect::<Vec<_>>().join(",");
        let serving = [
            ("tls-cipher-suites", ciphers.as_str()),
            ("tls-min-version", at(tls::MIN_VERSION).as_str().unwrap_or_default()),
        ];
        flags.extend(
            serving
                .iter()
                .filter(|(_, value)| !value.is_empty())
                .map(|(name, value)| format!("--{name}={value}")),
        );
        let variables =
            fields(PROXY).filter_map(|(name, value)| Some((name.clone(), value.as_str()?.to_owned())));
        Self { flags, variables: variables.collect() }
    }

    pub fn digest(&self) -> String {
        hash::of_json(&(&self.flags, Vec::from_iter(self.variables.keys())))
    }

    /// The data of the ConfigMap.
    pub fn files(&self, observed: &Value) -> BTreeMap<String, String> {
        let files = [
            ("flags", self.flags.iter().map(|flag| format!("{flag}\n")).collect()),
            ("env", self.variables.iter().map(|(name, value)| format!("{name}={value}\n")).collect()),
            ("kube-controller-manager.json", format!("{:#}\n", self.patch())),
            (OBSERVED_FILE, observed.to_string()),
        ];
        files.map(|(name, text)| (name.to_owned(), text)).into()
    }

    /// A strategic merge patch. kubeadm has its own flags in `command`, so ours follow them and win.
    fn patch(&self) -> Value {
        // A kubelet would expand `$(NAME)`.
        let literal = |text: &String| text.replace('$', "$$");
        let mut container =
            json!({"name": CONTAINER, "args": Vec::from_iter(self.flags.iter().map(literal))});
        if !self.variables.is_empty() {
            container["env"] = self
                .variables
                .iter()
                .map(|(name, value)| json!({"name": name, "value": literal(value)}))
                .collect();
        }
        json!({"metadata": {"annotations": {PATCH_ANNOTATION: self.digest()}}, "spec": {"containers": [container]}})
    }
}

/// The document that these files were made from.
pub fn observed_in(files: &BTreeMap<String, String>) -> Option<Value> {
    serde_json::from_str(files.get(OBSERVED_FILE)?).ok().filter(Value::is_object)
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_are_sorted_with_tls_last_and_no_flag_is_empty() {
        let observed = json!({
            "extendedArguments": {"feature-gates": ["B=true", "A=false"], "cluster-name": ["c1"]},
            "servingInfo": {"minTLSVersion": "VersionTLS13", "cipherSuites": []},
        });
        assert_eq!(
            Rendered::of(&observed).flags,
            [
                "--cluster-name=c1",
                "--feature-gates=A=false",
                "--feature-gates=B=true",
                "--tls-min-version=VersionTLS13"
            ]
        );
    }

    #[test]
    fn a_users_text_stays_one_literal_argument() {
        let observed = json!({
            "extendedArguments": {"cluster-name": ["a b; $(HOME)"]},
            "targetconfigcontroller": {"proxy": {"NO_PROXY": "x", "HTTP_PROXY": "u:pa$$@p"}},
        });
        let rendered = Rendered::of(&observed);
        let container = rendered.patch()["spec"]["containers"][0].take();
        assert_eq!(container["args"], json!(["--cluster-name=a b; $$(HOME)"]));
        assert_eq!(
            container["env"],
            json!([{"name": "HTTP_PROXY", "value": "u:pa$$$$@p"}, {"name": "NO_PROXY", "value": "x"}])
        );
        let files = rendered.files(&observed);
        assert_eq!(
            (files["env"].as_str(), observed_in(&files)),
            ("HTTP_PROXY=u:pa$$@p\nNO_PROXY=x\n", Some(observed))
        );
    }
}
