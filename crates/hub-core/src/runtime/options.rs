//! The flags that every controller has.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{BoolishValueParser, NonEmptyStringValueParser};
use clap::{ArgAction, Args, ValueEnum, value_parser};
use tracing::Level;

/// The hub's own namespace, unless `--namespace` names another.
pub const DEFAULT_NAMESPACE: &str = "fleethub-system";

#[derive(Args, Clone, Debug)]
#[command(about = None, long_about = None)]
pub struct Options {
    /// The cluster to work on. Without it: KUBECONFIG, then ~/.kube/config, then the pod's own credentials
    #[arg(long, env = "FLEETHUB_KUBECONFIG", value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
    /// The namespace for this program's own objects, such as its leader Lease
    #[arg(long, env = "FLEETHUB_NAMESPACE", default_value = DEFAULT_NAMESPACE)]
    pub namespace: String,
    /// Write only while holding a Lease, so that several replicas can run
    #[arg(
        long,
        alias = "enable-leader-election",
        env = "FLEETHUB_LEADER_ELECT",
        action = ArgAction::Set,
        value_parser = BoolishValueParser::new(),
        num_args = 0..=1,
        default_value_t = false,
        default_missing_value = "true",
        value_name = "BOOL"
    )]
    pub leader_elect: bool,
    /// This replica's name in the Lease. A restart under the same name leads again at once, so no two running
    /// processes may share one. Without it, a random one
    #[arg(long, env = "FLEETHUB_LEADER_IDENTITY", value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub leader_identity: Option<String>,
    /// The name of that Lease. Without it, the program's, which is the only one that the charts give the right to
    #[arg(long, env = "FLEETHUB_LEADER_ELECTION_ID", value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub leader_election_id: Option<String>,
    /// The kind of that lock
    #[arg(long, env = "FLEETHUB_LEADER_ELECTION_RESOURCE_LOCK", default_value = "leases", value_parser = ["leases"], value_name = "KIND")]
    pub leader_election_resource_lock: String,
    /// Where to serve /metrics, /healthz and /readyz. `:PORT` means every IPv4 address, and port 0 a free one
    #[arg(long, alias = "metrics-addr", env = "FLEETHUB_METRICS_BIND_ADDRESS", default_value = "127.0.0.1:0", value_parser = parse_address)]
    pub metrics_bind_address: SocketAddr,
    /// The form of log lines, which go to standard error
    #[arg(long, env = "FLEETHUB_LOG_FORMAT", default_value = "text")]
    pub log_format: LogFormat,
    /// error, warn, info, debug or trace
    #[arg(long, env = "FLEETHUB_LOG_LEVEL", default_value = "info")]
    pub log_level: Level,
    /// How many objects are reconciled at once
    #[arg(long, env = "FLEETHUB_WORKERS", default_value_t = 8, value_parser = value_parser!(u16).range(1..))]
    pub workers: u16,
    /// Requests per second to the API server
    #[arg(long, env = "FLEETHUB_KUBE_API_QPS", default_value_t = 250, value_parser = value_parser!(u32).range(1..))]
    pub kube_api_qps: u32,
    /// Requests that may be sent at once after a quiet time
    #[arg(long, env = "FLEETHUB_KUBE_API_BURST", default_value_t = 1000, value_parser = value_parser!(u32).range(1..))]
    pub kube_api_burst: u32,
    /// How often to look at every object again although nothing changed. 0s never does
    #[arg(long, env = "FLEETHUB_RESYNC_PERIOD", default_value = "10m", value_parser = parse_duration)]
    pub resync_period: Duration,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

/// For a controller with no flags of its own.
#[derive(Args, Clone, Copy, Debug)]
#[command(about = None, long_about = None)]
pub struct NoFlags {}

/// Reads a duration as Go writes it, such as `90s` or `1h30m`, up to ten years.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    const LIMIT: Duration = Duration::from_secs(10 * 365 * 86_400);
    let duration =
        text.parse::<k8s_openapi::jiff::SignedDuration>().ok().and_then(|read| read.try_into().ok());
    let duration = if text == "0" { Some(Duration::ZERO) } else { duration };
    duration
        .filter(|duration| *duration <= LIMIT)
        .ok_or_else(|| "expected a duration such as 30s, 5m or 1h30m".to_owned())
}

/// Reads an address to listen on.
pub fn parse_address(text: &str) -> Result<SocketAddr, String> {
    let full = if text.starts_with(':') {
        format!("0.0.0.0{text}")
    } else {
        text.replace("localhost:", "127.0.0.1:")
    };
    // The charts put brackets around the pod's address, whichever family it is of.
    let bare = || full.replace(['[', ']'], "").parse();
    full.parse()
        .or_else(|_| bare())
        .map_err(|_| "expected an address such as 127.0.0.1:8080 or :8080".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_go_writes_them() {
        for (text, millis) in [("0", 0), ("0s", 0), ("250ms", 250), ("1.5s", 1500), ("1h30m", 5_400_000)] {
            assert_eq!(parse_duration(text), Ok(Duration::from_millis(millis)), "{text}");
        }
        assert!(
            ["", "5", "-1s", "soon", "9999999999h"].into_iter().all(|text| parse_duration(text).is_err())
        );
    }

    #[test]
    fn an_address_of_either_family_may_have_brackets() {
        assert_eq!(parse_address("[10.0.0.1]:80").unwrap().to_string(), "10.0.0.1:80");
        assert_eq!(parse_address("[fd00::1]:80").unwrap().to_string(), "[fd00::1]:80");
        assert!(parse_address("[$(POD_IP)]:80").is_err());
    }
}
