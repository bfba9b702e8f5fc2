//! The flags, under etcd-druid's names.

use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args, value_parser};
use hub_core::etcd::pods::BackupImage;
use hub_core::parse_duration;

#[derive(Args, Clone)]
#[command(about = None, long_about = None)]
pub struct Flags {
    #[command(flatten)]
    pub pods: PodFlags,
    /// Apply each edit of a spec at once, without the operation annotation. A new image then also restarts every etcd
    #[arg(long, visible_alias = "ignore-operation-annotation", env = "FLEETHUB_ENABLE_ETCD_SPEC_AUTO_RECONCILE", action = ArgAction::Set, value_parser = BoolishValueParser::new(), num_args = 0..=1, default_value_t = false, default_missing_value = "true", value_name = "BOOL")]
    pub enable_etcd_spec_auto_reconcile: bool,
    /// Keep no Leases in memory, and read them at each --custodian-sync-period
    #[arg(long, env = "FLEETHUB_DISABLE_LEASE_CACHE", action = ArgAction::Set, value_parser = BoolishValueParser::new(), num_args = 0..=1, default_value_t = false, default_missing_value = "true", value_name = "BOOL")]
    pub disable_lease_cache: bool,
    /// Only UseEtcdWrapper=true or false, which changes nothing and is warned of: pods always have fleethub's supervisor
    #[arg(long, env = "FLEETHUB_FEATURE_GATES", value_parser = ["UseEtcdWrapper=true", "UseEtcdWrapper=false"], hide_possible_values = true, value_name = "GATE")]
    pub feature_gates: Option<String>,
    /// How many statuses are worked out at once
    #[arg(long, env = "FLEETHUB_CUSTODIAN_WORKERS", default_value_t = 3, value_parser = value_parser!(u16).range(1..), value_name = "COUNT")]
    pub custodian_workers: u16,
    /// How often a status is worked out although nothing has changed
    #[arg(long, env = "FLEETHUB_CUSTODIAN_SYNC_PERIOD", default_value = "30s", value_parser = positive, value_name = "DURATION")]
    pub custodian_sync_period: Duration,
    #[command(flatten)]
    pub patience: Patience,
    /// How many Secrets' finalizers are set at once
    #[arg(long, env = "FLEETHUB_SECRET_WORKERS", default_value_t = 10, value_parser = value_parser!(u16).range(1..), value_name = "COUNT")]
    pub secret_workers: u16,
}

#[derive(Args, Clone, Default)]
pub struct PodFlags {
    /// A stock etcd image, unless an Etcd names one
    #[arg(long, env = "FLEETHUB_ETCD_IMAGE", default_value = "localhost/etcd:v3.5.21", value_name = "IMAGE")]
    pub etcd_image: String,
    #[command(flatten)]
    pub backup: BackupImage,
    /// Mount no token in the pods. They need one, so something else then has to
    #[arg(long, env = "FLEETHUB_DISABLE_ETCD_SERVICEACCOUNT_AUTOMOUNT", action = ArgAction::Set, value_parser = BoolishValueParser::new(), num_args = 0..=1, default_value_t = false, default_missing_value = "true", value_name = "BOOL")]
    pub disable_etcd_serviceaccount_automount: bool,
}

#[derive(Args, Clone, Copy)]
pub struct Patience {
    /// A member whose Lease is older is Unknown, or NotReady if its pod is not ready
    #[arg(long, env = "FLEETHUB_ETCD_MEMBER_UNKNOWN_THRESHOLD", default_value = "1m", value_parser = positive, value_name = "DURATION")]
    pub etcd_member_unknown_threshold: Duration,
    /// After this much longer, it is NotReady in any case
    #[arg(long, env = "FLEETHUB_ETCD_MEMBER_NOTREADY_THRESHOLD", default_value = "5m", value_parser = positive, value_name = "DURATION")]
    pub etcd_member_notready_threshold: Duration,
}

fn positive(text: &str) -> Result<Duration, String> {
    Some(parse_duration(text)?)
        .filter(|duration| !duration.is_zero())
        .ok_or_else(|| "it must be above 0s".to_owned())
}
