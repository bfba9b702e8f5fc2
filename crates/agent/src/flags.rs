//! The agent's own flags.

use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use hub_core::{membership, parse_duration};

const ANNOTATION_PREFIX: &str = "agent.open-cluster-management.io";

#[derive(Args, Clone)]
#[command(about = None, long_about = None)]
pub struct Flags {
    /// A kubeconfig for the hub that may ask to join, as `hubctl token` prints it. Once joined, it only says
    /// which hub is meant
    #[arg(long, env = "FLEETHUB_BOOTSTRAP_KUBECONFIG", value_name = "FILE")]
    pub(crate) bootstrap_kubeconfig: PathBuf,
    /// This member's name on the hub
    #[arg(long, env = "FLEETHUB_CLUSTER_NAME", value_name = "NAME", value_parser = parse_cluster_name)]
    pub(crate) cluster_name: String,
    /// The agent's name in its certificate. Without it: the stored one, or five random letters
    #[arg(long, env = "FLEETHUB_AGENT_ID", value_name = "NAME", value_parser = parse_agent_id)]
    pub(crate) agent_id: Option<String>,
    /// The lifetime to ask for in certificates, at least 10m. Without it, the hub's signer decides
    #[arg(long, env = "FLEETHUB_CERTIFICATE_LIFETIME", value_parser = parse_lifetime)]
    pub(crate) certificate_lifetime: Option<Duration>,
    /// Annotations for the ManagedCluster, if the agent creates it. Keys start with agent.open-cluster-management.io
    #[arg(long, env = "FLEETHUB_CLUSTER_ANNOTATIONS", value_delimiter = ',', value_name = "KEY=VALUE,...", value_parser = parse_annotation)]
    pub(crate) cluster_annotations: Vec<(String, String)>,
    /// Addresses of this member's API server to note in the ManagedCluster, if the agent creates it
    #[arg(long, env = "FLEETHUB_SPOKE_EXTERNAL_SERVER_URLS", value_delimiter = ',', value_name = "URL,...", value_parser = parse_url)]
    pub(crate) spoke_external_server_urls: Vec<String>,
    /// How many claims to report beside the reserved ones
    #[arg(long, env = "FLEETHUB_MAX_CUSTOM_CLUSTER_CLAIMS", default_value_t = 20, value_name = "COUNT")]
    pub(crate) max_custom_cluster_claims: u16,
    /// Claims whose names end like this are reserved, and so always reported
    #[arg(
        long,
        env = "FLEETHUB_RESERVED_CLUSTER_CLAIM_SUFFIXES",
        value_delimiter = ',',
        value_name = "SUFFIX,..."
    )]
    pub(crate) reserved_cluster_claim_suffixes: Vec<String>,
    /// Also report the member's ClusterProperties (about.k8s.io) as claims
    #[arg(long, env = "FLEETHUB_CLUSTER_PROPERTIES")]
    pub(crate) cluster_properties: bool,
    /// Feed back maps, lists, fractions and several matches as JSON
    #[arg(long, env = "FLEETHUB_RAW_FEEDBACK")]
    pub(crate) raw_feedback: bool,
    /// Delete a work's objects once the hub has lacked the work for this long. Without it they stay. A hub
    /// that is restored without its works then empties this member
    #[arg(long, env = "FLEETHUB_EVICT_ORPHANS_AFTER", value_name = "DURATION", value_parser = parse_grace)]
    pub(crate) evict_orphans_after: Option<Duration>,
}

fn parse_cluster_name(name: &str) -> Result<String, &'static str> {
    let allowed = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
    if !(1..=63).contains(&name.len())
        || !name.bytes().all(allowed)
        || name.starts_with('-')
        || name.ends_with('-')
    {
        return Err("it must be a valid namespace name: up to 63 lowercase letters, digits and inner dashes");
    }
    if membership::is_shared_name(name) {
        return Err("the name is reserved");
    }
    Ok(name.to_owned())
}

fn parse_agent_id(id: &str) -> Result<String, &'static str> {
    if id.is_empty() || id.contains(':') {
        Err("it must not be empty, or hold a colon")
    } else {
        Ok(id.to_owned())
    }
}

fn parse_lifetime(text: &str) -> Result<Duration, String> {
    let lifetime = parse_duration(text)?;
    if lifetime.as_secs() < 600 {
        Err("Kubernetes issues no certificate for less than 10m".to_owned())
    } else {
        Ok(lifetime)
    }
}

/// Elsewhere 0 turns a timer off. Here it would delete at once.
fn parse_grace(text: &str) -> Result<Duration, String> {
    let grace = parse_duration(text)?;
    if grace.is_zero() {
        Err("it must be more than 0; leave the flag out to keep orphans".to_owned())
    } else {
        Ok(grace)
    }
}

fn parse_annotation(text: &str) -> Result<(String, String), String> {
    let pair = text.split_once('=').filter(|(key, _)| key.starts_with(ANNOTATION_PREFIX));
    let (key, value) = pair.ok_or_else(|| format!("expected {ANNOTATION_PREFIX}/KEY=VALUE"))?;
    Ok((key.to_owned(), value.to_owned()))
}

fn parse_url(url: &str) -> Result<String, &'static str> {
    if url.starts_with("https://") { Ok(url.to_owned()) } else { Err("it must start with https://") }
}
