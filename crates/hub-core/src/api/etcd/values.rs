//! Values that several parts of a spec share.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::quantity::Amount;
use crate::{Refusal, parse_duration};

pub type Strings = BTreeMap<String, String>;

/// A duration such as 30s or 1h30m.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Span(
    #[schemars(length(max = 32), regex(pattern = r"^(0|([0-9]+(\.[0-9]+)?(ns|us|µs|ms|s|m|h))+)$"))] String,
);

impl Span {
    /// Its parts can come in any order, and each can have a fraction. One of over ten years counts as that.
    pub fn duration(&self) -> Duration {
        let (mut rest, mut sum) = (self.0.as_str(), Duration::ZERO);
        while let Some(unit) = rest.find(char::is_alphabetic) {
            let end =
                rest[unit..].find(|c: char| c.is_ascii_digit()).map_or(rest.len(), |length| unit + length);
            sum += parse_duration(&rest[..end]).unwrap_or(TEN_YEARS);
            rest = &rest[end..];
        }
        sum.min(TEN_YEARS)
    }

    pub fn or_seconds(span: &Option<Self>, usual: u64) -> Duration {
        span.as_ref().map_or(Duration::from_secs(usual), Self::duration)
    }
}

const TEN_YEARS: Duration = Duration::from_secs(10 * 365 * 86_400);

/// A quantity such as 8Gi.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Size(#[schemars(schema_with = "quantity")] Value);

fn quantity(_: &mut SchemaGenerator) -> Schema {
    let pattern = r"^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]+)?$";
    json_schema!({"x-kubernetes-int-or-string": true, "pattern": pattern})
}

impl Size {
    pub fn of(quantity: impl Into<Value>) -> Self {
        Self(quantity.into())
    }

    /// `field` is what an error calls it.
    pub fn bytes(&self, field: &str) -> Result<i64, Refusal> {
        let text = self.0.as_str().map_or_else(|| self.0.to_string(), str::to_owned);
        let bytes = Amount::parse(&text).and_then(|amount| amount.millis().div_ceil(1000).try_into().ok());
        bytes
            .filter(|bytes| *bytes > 0)
            .ok_or_else(|| Refusal::new("InvalidSpec", format!("{field} is not a usable size: {text}")))
    }
}

/// As in a container.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Resources {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requests: Option<BTreeMap<String, Size>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limits: Option<BTreeMap<String, Size>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claims: Option<Vec<Strings>>,
}

impl Resources {
    pub fn or_requests(resources: Option<&Self>, cpu: &str, memory: &str) -> Value {
        resources.map_or_else(|| json!({"requests": {"cpu": cpu, "memory": memory}}), |stated| json!(stated))
    }
}

/// A Secret.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SecretRef {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// The Secret is always taken from the object's own namespace.
    pub namespace: Option<String>,
}

/// The Secret with an authority's certificates.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AuthorityRef {
    #[serde(flatten)]
    pub secret: SecretRef,
    /// Without it, ca.crt.
    #[schemars(regex(pattern = r"^[-._a-zA-Z0-9]+$"))]
    pub data_key: Option<String>,
}

/// Certificates. A key pair's Secret has tls.crt and tls.key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tls {
    #[serde(rename = "tlsCASecretRef")]
    pub authority: AuthorityRef,
    #[serde(rename = "serverTLSSecretRef")]
    pub server: SecretRef,
    /// The pair for clients. The pods use that of clientUrlTls, or without one the server's.
    #[serde(rename = "clientTLSSecretRef")]
    pub client: Option<SecretRef>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duration_is_read_as_go_reads_it() {
        for (text, millis) in
            [("0", 0), ("1.5h", 5_400_000), ("30s1m", 90_000), ("1.5m1s", 91_000), ("2000µs", 2)]
        {
            assert_eq!(Span(text.to_owned()).duration(), Duration::from_millis(millis), "{text}");
        }
        assert_eq!(Span("99999999999999999999h1h".to_owned()).duration(), TEN_YEARS);
    }

    #[test]
    fn a_size_is_a_number_or_a_quantity_and_above_zero() {
        assert_eq!(Size::of("8Gi").bytes(""), Size::of(8_i64 << 30).bytes(""));
        for bad in [json!(0), json!(-1), json!("99E")] {
            assert!(Size::of(bad).bytes("quota").unwrap_err().message.starts_with("quota"));
        }
    }
}
