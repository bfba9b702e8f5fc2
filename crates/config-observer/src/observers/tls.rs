//! The TLS profile.

use hub_core::api::controller_manager::TlsProfile;
use serde_json::{Value, json};

use crate::document;
use crate::findings::{Findings, Keep};
use crate::inputs::{Input, Inputs};

pub const MIN_VERSION: &str = "servingInfo.minTLSVersion";
pub const CIPHERS: &str = "servingInfo.cipherSuites";

/// OpenSSL's names and IANA's, of the ciphers that Go has. Each named profile takes some from the top.
const NAMES: [(&str, &str); 22] = [
    ("TLS_AES_128_GCM_SHA256", "TLS_AES_128_GCM_SHA256"),
    ("TLS_AES_256_GCM_SHA384", "TLS_AES_256_GCM_SHA384"),
    ("TLS_CHACHA20_POLY1305_SHA256", "TLS_CHACHA20_POLY1305_SHA256"),
    ("ECDHE-ECDSA-AES128-GCM-SHA256", "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"),
    ("ECDHE-RSA-AES128-GCM-SHA256", "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"),
    ("ECDHE-ECDSA-AES256-GCM-SHA384", "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"),
    ("ECDHE-RSA-AES256-GCM-SHA384", "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"),
    ("ECDHE-ECDSA-CHACHA20-POLY1305", "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256"),
    ("ECDHE-RSA-CHACHA20-POLY1305", "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256"),
    ("ECDHE-ECDSA-AES128-SHA256", "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256"),
    ("ECDHE-RSA-AES128-SHA256", "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256"),
    ("ECDHE-ECDSA-AES128-SHA", "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA"),
    ("ECDHE-RSA-AES128-SHA", "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA"),
    ("ECDHE-ECDSA-AES256-SHA", "TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA"),
    ("ECDHE-RSA-AES256-SHA", "TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA"),
    ("AES128-GCM-SHA256", "TLS_RSA_WITH_AES_128_GCM_SHA256"),
    ("AES256-GCM-SHA384", "TLS_RSA_WITH_AES_256_GCM_SHA384"),
    ("AES128-SHA256", "TLS_RSA_WITH_AES_128_CBC_SHA256"),
    ("AES128-SHA", "TLS_RSA_WITH_AES_128_CBC_SHA"),
    ("AES256-SHA", "TLS_RSA_WITH_AES_256_CBC_SHA"),
    ("DES-CBC3-SHA", "TLS_RSA_WITH_3DES_EDE_CBC_SHA"),
    ("ECDHE-RSA-DES-CBC3-SHA", "TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA"),
];

pub fn iana_name(openssl_name: &str) -> Option<&'static str> {
    NAMES.iter().find(|(name, _)| *name == openssl_name).map(|(_, name)| *name)
}

pub fn observe(inputs: &Inputs, previous: &Value, findings: &mut Findings) -> Result<Value, Keep> {
    // With nothing to keep, the default profile is safer than Go's.
    let is_first = matches!(inputs.tls, Input::Missing(_)) && document::get(previous, MIN_VERSION).is_none();
    let profile = match findings.need(&inputs.tls, None) {
        Err(Keep) if is_first => None,
        needed => needed?,
    };
    let (version, ciphers) = settings(profile.unwrap_or(&TlsProfile::default()));
    Ok(document::of([(MIN_VERSION, Some(json!(version))), (CIPHERS, Some(json!(ciphers)))]))
}

/// The lowest version, and the ciphers.
pub fn settings(profile: &TlsProfile) -> (String, Vec<&'static str>) {
    let named = |version: &str, count| {
        (version.to_owned(), NAMES.iter().take(count).map(|(_, name)| *name).collect())
    };
    match (profile.type_.as_deref(), &profile.custom) {
        (Some("Old"), _) => named("VersionTLS10", 21),
        (Some("Modern"), _) => named("VersionTLS13", 3),
        (Some("Custom"), Some(custom)) => (
            custom.min_tls_version.clone().unwrap_or_else(|| "VersionTLS12".to_owned()),
            custom.ciphers.iter().flatten().filter_map(|name| iana_name(name)).collect(),
        ),
        _ => named("VersionTLS12", 9),
    }
}
