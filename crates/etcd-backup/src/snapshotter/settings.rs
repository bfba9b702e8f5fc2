use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args, value_parser};
use hub_core::{Schedule, parse_duration};

use crate::format::Codec;
use crate::retention::Retention;

#[derive(Args, Clone)]
#[group(id = "timing")]
pub struct Settings {
    /// When to take a full snapshot: five cron fields in UTC, or `@every DURATION`
    #[arg(long, default_value = "0 */1 * * *")]
    pub schedule: Schedule,
    /// How often to store the changes, which is how much can be lost. Under 1s, there are no deltas
    #[arg(long = "delta-snapshot-period", default_value = "20s", value_parser = parse_duration, value_name = "DURATION")]
    pub delta_period: Duration,
    /// Store a delta as soon as it is this large. A restore holds a few in memory
    #[arg(long = "delta-snapshot-memory-limit", default_value_t = 10 << 20, value_parser = value_parser!(u64).range(1..), value_name = "BYTES")]
    pub delta_limit: u64,
    /// Whether to compress
    #[arg(long, action = ArgAction::Set, value_parser = BoolishValueParser::new(), num_args = 0..=1, default_value_t = true, default_missing_value = "true", value_name = "BOOL")]
    compress_snapshots: bool,
    /// How to compress
    #[arg(long, default_value = "gzip", value_name = "CODEC")]
    compression_policy: Codec,
    /// How long etcd may take to send a full snapshot
    #[arg(long = "etcd-snapshot-timeout", default_value = "15m", value_parser = parse_duration, value_name = "DURATION")]
    pub snapshot_timeout: Duration,
    /// How often to delete old backups. At 1s or less, none is deleted
    #[arg(long = "garbage-collection-period", default_value = "1m", value_parser = parse_duration, value_name = "DURATION")]
    pub collection_period: Duration,
    #[command(flatten)]
    pub retention: Retention,
}

impl Settings {
    pub fn has_deltas(&self) -> bool {
        self.delta_period >= Duration::from_secs(1)
    }

    pub fn codec(&self) -> Codec {
        if self.compress_snapshots { self.compression_policy } else { Codec::Plain }
    }
}
