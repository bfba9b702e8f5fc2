//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args, ValueEnum};
use hub_core::parse_duration;
use ipnet::Ipv4Net;
use reqwest::Url;

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Flags {
    /// Which handlers run
    #[arg(long, env = "FLEETHUB_PROFILE", default_value = "giantswarm")]
    pub(crate) profile: Profile,

    /// Handle only AzureClusters whose label azure-operator.giantswarm.io/version has this value
    #[arg(long, env = "FLEETHUB_OPERATOR_VERSION", default_value = hub_core::VERSION, value_parser = label_value, value_name = "VERSION")]
    pub(crate) operator_version: String,

    /// The version of Cluster API's kinds. Without it, v1beta1 if that is served
    #[arg(long, env = "FLEETHUB_API_VERSION", value_parser = ["v1alpha3", "v1beta1"], value_name = "VERSION")]
    pub(crate) api_version: Option<String>,

    /// Log what would be written to Azure or to the cluster, and write none of it
    #[arg(long, env = "FLEETHUB_DRY_RUN", action = ArgAction::Set, value_parser = BoolishValueParser::new(), num_args = 0..=1, default_value_t = false, default_missing_value = "true", value_name = "BOOL")]
    pub(crate) dry_run: bool,

    /// The longest pause between two looks at something that is not ready
    #[arg(long, env = "FLEETHUB_POLL_INTERVAL", default_value = "30s", value_parser = some_time, value_name = "DURATION")]
    pub(crate) poll_interval: Duration,

    /// The namespace of credential-default, and the last place to look for an organisation's Secret
    #[arg(long, env = "FLEETHUB_CREDENTIAL_NAMESPACE", default_value = "giantswarm", value_name = "NAME")]
    pub(crate) credential_namespace: String,

    #[command(flatten)]
    pub(crate) azure: Connection,
    #[command(flatten)]
    pub(crate) names: Names,
    #[command(flatten)]
    pub(crate) legacy: Legacy,
    #[command(flatten)]
    pub(crate) sentry: Reporting,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Profile {
    /// All seven
    Giantswarm,
    /// Only conditions and subnets
    Subnets,
}

#[derive(Args, Clone)]
#[command(about = None, long_about = None)]
pub struct Connection {
    /// Where tokens come from
    #[arg(long, env = "FLEETHUB_AZURE_LOGIN_ENDPOINT", default_value = "https://login.microsoftonline.com/", value_parser = endpoint, value_name = "URL")]
    pub azure_login_endpoint: Url,

    /// Azure Resource Manager. Tokens go to no other address
    #[arg(long, env = "FLEETHUB_AZURE_ARM_ENDPOINT", default_value = "https://management.azure.com/", value_parser = endpoint, value_name = "URL")]
    pub azure_arm_endpoint: Url,

    /// The resource that tokens are asked for. Without it, the ARM endpoint
    #[arg(long, env = "FLEETHUB_AZURE_TOKEN_AUDIENCE", value_name = "URL")]
    pub azure_token_audience: Option<String>,

    /// The operator's own tenant. With it, a Secret of another tenant is a multi-tenant one
    #[arg(long, env = "FLEETHUB_AZURE_HOME_TENANT", value_name = "ID")]
    pub azure_home_tenant: Option<String>,

    /// A workload identity's token, for a Secret in --credential-namespace that has no client secret
    #[arg(long, env = "AZURE_FEDERATED_TOKEN_FILE", value_name = "FILE")]
    pub azure_federated_token_file: Option<PathBuf>,
}

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Names {
    /// A cluster's resource group. In this name and the next six, {cluster} stands for the cluster's
    #[arg(long, env = "FLEETHUB_RESOURCE_GROUP", default_value = "{cluster}", value_parser = pattern, value_name = "NAME")]
    pub resource_group: String,

    /// The NAT gateway of new subnets. If empty, they have none
    #[arg(long, env = "FLEETHUB_NAT_GATEWAY", default_value = "workers-nat-gw", value_parser = pattern, value_name = "NAME")]
    pub nat_gateway: String,

    /// Likewise, their route table
    #[arg(long, env = "FLEETHUB_ROUTE_TABLE", default_value = "{cluster}-RouteTable", value_parser = pattern, value_name = "NAME")]
    pub route_table: String,

    /// Likewise, their security group
    #[arg(long, env = "FLEETHUB_SECURITY_GROUP", default_value = "{cluster}-WorkerSecurityGroup", value_parser = pattern, value_name = "NAME")]
    pub security_group: String,

    /// The storage account whose firewall admits them, less any hyphens. If empty, none
    #[arg(long, env = "FLEETHUB_STORAGE_ACCOUNT", default_value = "gssa{cluster}", value_parser = pattern, value_name = "NAME")]
    pub storage_account: String,

    /// The deployment that VPNGatewayReady reports on. If empty, there is no such condition
    #[arg(long, env = "FLEETHUB_VPN_DEPLOYMENT", default_value = "vpn-template", value_parser = pattern, value_name = "NAME")]
    pub vpn_deployment: String,

    /// The peering that VNetPeeringReady reports on, in place of VPNGatewayReady
    #[arg(long, env = "FLEETHUB_VNET_PEERING", value_parser = pattern, value_name = "NAME")]
    pub vnet_peering: Option<String>,
}

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Legacy {
    /// For AzureConfigs: the range of Services' addresses. Without it, an existing one keeps its own and a new one gets 172.31.0.0/16
    #[arg(long, env = "FLEETHUB_CLUSTER_IP_RANGE", value_name = "CIDR")]
    pub cluster_ip_range: Option<Ipv4Net>,

    /// Likewise, the API server's port, or 443
    #[arg(long, env = "FLEETHUB_API_SECURE_PORT", value_name = "PORT")]
    pub api_secure_port: Option<u16>,

    /// Likewise, Calico's network address, or none
    #[arg(long, env = "FLEETHUB_CALICO_SUBNET", value_name = "ADDRESS")]
    pub calico_subnet: Option<std::net::Ipv4Addr>,

    /// Likewise, the length of its prefix, or 16
    #[arg(long, env = "FLEETHUB_CALICO_CIDR", value_parser = clap::value_parser!(u8).range(..=32), value_name = "BITS")]
    pub calico_cidr: Option<u8>,

    /// Likewise, Calico's MTU, or 1500
    #[arg(long, env = "FLEETHUB_CALICO_MTU", value_name = "BYTES")]
    pub calico_mtu: Option<u16>,

    /// Likewise, the prefix of etcd's keys, or giantswarm.io
    #[arg(long, env = "FLEETHUB_ETCD_PREFIX", value_name = "PREFIX")]
    pub etcd_prefix: Option<String>,

    /// Likewise, the resource group of the DNS zones, or none
    #[arg(long, env = "FLEETHUB_MANAGEMENT_RESOURCE_GROUP", value_name = "NAME")]
    pub management_resource_group: Option<String>,
}

#[derive(Args)]
#[command(about = None, long_about = None)]
pub struct Reporting {
    /// Report each failed pass, and a start that fails after it has reached the API server, to this Sentry project
    #[arg(long, env = "FLEETHUB_SENTRY_DSN", hide_env_values = true, value_name = "DSN")]
    pub sentry_dsn: Option<String>,

    /// Tags for those reports, with commas between
    #[arg(long, env = "FLEETHUB_SENTRY_TAGS", value_delimiter = ',', value_parser = tag, value_name = "KEY=VALUE")]
    pub sentry_tags: Vec<(String, String)>,
}

fn is_plain(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

fn label_value(text: &str) -> Result<String, &'static str> {
    let is_valid = (1..=63).contains(&text.len()) && is_plain(text);
    is_valid.then(|| text.to_owned()).ok_or("expected a label's value, such as 5.5.0")
}

fn pattern(text: &str) -> Result<String, &'static str> {
    is_plain(&text.replace("{cluster}", ""))
        .then(|| text.to_owned())
        .ok_or("expected letters, digits, -, _, . and {cluster}")
}

fn some_time(text: &str) -> Result<Duration, String> {
    Some(parse_duration(text)?)
        .filter(|time| !time.is_zero())
        .ok_or_else(|| "it must be more than 0s".to_owned())
}

fn tag(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(key, value)| (key.to_owned(), value.to_owned())).ok_or("expected KEY=VALUE")
}

/// Secrets and tokens go there, so only a server on this machine may do without TLS.
fn endpoint(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(&format!("{}/", text.trim_end_matches('/'))).map_err(|_| "expected a URL")?;
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_local =
        host == "localhost" || host.parse().is_ok_and(|address: std::net::IpAddr| address.is_loopback());
    let is_safe = url.scheme() == "https" || (url.scheme() == "http" && is_local);
    (is_safe && url.query().is_none()).then_some(url).ok_or("expected an https URL without a query")
}

#[cfg(test)]
pub fn parse(arguments: &[&str]) -> Result<Flags, clap::Error> {
    use clap::FromArgMatches;
    Flags::from_arg_matches(
        &crate::PROGRAM.command::<Flags>().try_get_matches_from([&["program"], arguments].concat())?,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_that_cannot_work_are_refused_at_the_start() {
        for bad in [
            "--cluster-ip-range=",
            "--cluster-ip-range=172.31.0.0",
            "--cluster-ip-range=fd00::/64",
            "--azure-arm-endpoint=http://arm.example",
            "--operator-version=1,a",
            "--route-table={id}-routes",
            "--poll-interval=0s",
        ] {
            assert!(parse(&[bad]).is_err(), "{bad}");
        }
        let flags = parse(&["--azure-arm-endpoint=http://127.0.0.1:1/arm", "--nat-gateway="]).unwrap();
        assert_eq!(flags.azure.azure_arm_endpoint.as_str(), "http://127.0.0.1:1/arm/");
    }
}
