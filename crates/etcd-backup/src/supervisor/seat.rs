//! One member's share of the template, and etcd's flags from that.

use std::net::{IpAddr, SocketAddr};
use std::path::Path;

use anyhow::Context;
use hub_core::etcd::config::Template;
use serde_json::{Value, json};

use crate::etcd::Member;

/// Older versions of etcd know these with `experimental-` in front.
const ONCE_EXPERIMENTAL: [&str; 2] = ["backend-bbolt-freelist-type", "peer-skip-client-san-verification"];

pub struct Seat {
    pub name: String,
    pub peer_urls: Vec<String>,
    pub template: Template,
}

/// How etcd is to begin if it has no data. With data, it goes by that.
pub enum Entry {
    Alone,
    /// With the cluster's members, this one among them.
    Joining(Vec<Member>),
    /// It has data.
    Resuming,
}

impl Seat {
    pub fn read(file: &Path, name: Option<&str>) -> anyhow::Result<Self> {
        let read = || anyhow::Ok(serde_saphyr::from_str(&std::fs::read_to_string(file)?)?);
        Self::of(read().with_context(|| format!("cannot read {}", file.display()))?, name)
    }

    fn of(template: Template, name: Option<&str>) -> anyhow::Result<Self> {
        let all = &template.initial_advertise_peer_urls;
        let found = name
            .map_or_else(|| all.first_key_value().filter(|_| all.len() == 1), |name| all.get_key_value(name));
        let (name, urls) = found.with_context(|| {
            format!("the configuration has no member {}", name.unwrap_or("that is its only one"))
        })?;
        Ok(Self { name: name.clone(), peer_urls: urls.clone(), template })
    }

    /// Each name and peer URL that the cluster is meant to have.
    fn expected(&self) -> impl Iterator<Item = (&str, &str)> {
        self.template.initial_cluster.split(',').filter_map(|entry| entry.split_once('='))
    }

    pub fn is_alone(&self) -> bool {
        self.expected().all(|(name, _)| name == self.name)
    }

    /// One that has not started yet has no name.
    pub fn is(&self, member: &Member) -> bool {
        member.name == self.name || member.peer_urls.iter().any(|url| self.peer_urls.contains(url))
    }

    /// Whether these are the members of the cluster that is meant. The scheme may be changing.
    pub fn recognises(&self, members: &[Member]) -> bool {
        let address = |url: &str| url.split_once("://").map(|(_, address)| address.to_owned());
        let mut urls = members.iter().flat_map(|member| &member.peer_urls);
        urls.any(|url| self.expected().any(|(_, expected)| address(expected) == address(url)))
    }

    pub fn peers_client_urls(&self) -> impl Iterator<Item = String> {
        let others = self.template.advertise_client_urls.iter().filter(|(name, _)| **name != self.name);
        others.flat_map(|(_, urls)| urls.clone())
    }

    /// The member's settings, in the form of etcd's configuration file.
    pub fn config(&self, entry: &Entry, bind_address: Option<IpAddr>) -> Value {
        let own = || self.peer_urls.iter().map(|url| format!("{}={url}", self.name)).collect();
        let listed = |member: &Member| {
            let name = match self.is(member) {
                true => self.name.clone(),
                false if member.name.is_empty() => format!("{:x}", member.id),
                false => member.name.clone(),
            };
            Vec::from_iter(member.peer_urls.iter().map(|url| format!("{name}={url}")))
        };
        // With `existing`, an etcd whose data has vanished meanwhile fails, and founds nothing.
        let (state, cluster): (_, Vec<_>) = match entry {
            Entry::Alone => ("new", own()),
            Entry::Joining(members) => ("existing", members.iter().flat_map(listed).collect()),
            Entry::Resuming => ("existing", own()),
        };
        let bound = |url: &String| match (bind_address, url.split_once("://").zip(url.rsplit_once(':'))) {
            (Some(ip), Some(((scheme, _), (_, port)))) => port
                .parse()
                .map_or_else(|_| url.clone(), |port| format!("{scheme}://{}", SocketAddr::new(ip, port))),
            _ => url.clone(),
        };
        let template = &self.template;
        let mut config = json!(Template {
            name: self.name.clone(),
            member_name_prefix: None,
            initial_cluster: cluster.join(","),
            initial_cluster_state: state.to_owned(),
            // A cluster that is founded twice gets two ids, so that neither takes the other's members for its own.
            initial_cluster_token: format!("{}-{:016x}", template.initial_cluster_token, fastrand::u64(..)),
            listen_client_urls: bound(&template.listen_client_urls),
            listen_peer_urls: bound(&template.listen_peer_urls),
            ..template.clone()
        });
        config["initial-advertise-peer-urls"] = json!(self.peer_urls.join(","));
        config["advertise-client-urls"] =
            json!(template.advertise_client_urls.get(&self.name).cloned().unwrap_or_default().join(","));
        config
    }
}

/// Flags, since older versions cannot take every setting from a file. `help` is what `etcd --help` prints.
pub fn flags(config: &Value, help: &str) -> Vec<String> {
    let flag = |name: String, value: &Value| {
        let is_older = ONCE_EXPERIMENTAL.contains(&name.as_str()) && !help.contains(&format!("--{name}"));
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        format!("--{}{name}={value}", if is_older { "experimental-" } else { "" })
    };
    let of_setting = |(name, value): (&String, &Value)| match value.as_object() {
        Some(security) => {
            let side = if name.starts_with("peer-") { "peer-" } else { "" };
            security.iter().map(|(name, value)| flag(format!("{side}{name}"), value)).collect()
        }
        None => vec![flag(name.clone(), value)],
    };
    config.as_object().into_iter().flatten().flat_map(of_setting).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seat() -> Seat {
        let template = json!({
            "initial-cluster": "a=https://a:2380,b=https://b:2380,c=https://c:2380",
            "initial-advertise-peer-urls": {"a": ["https://a:2380"], "b": ["https://b:2380"], "c": ["https://c:2380"]},
            "listen-peer-urls": "https://0.0.0.0:2380",
            "peer-transport-security": {"skip-client-san-verification": true},
        });
        Seat::of(serde_json::from_value(template).unwrap(), Some("b")).unwrap()
    }

    fn member(id: u64, name: &str, url: &str) -> Member {
        Member { id, name: name.to_owned(), peer_urls: vec![url.to_owned()], ..Member::default() }
    }

    #[test]
    fn a_joining_member_names_the_live_members_and_not_the_configured_ones() {
        let live = vec![
            member(1, "a", "https://a:2380"),
            member(2, "", "https://b:2380"),
            member(255, "", "https://x:1"),
        ];
        let config = seat().config(&Entry::Joining(live), "::1".parse().ok());
        assert_eq!(config["initial-cluster"], "a=https://a:2380,b=https://b:2380,ff=https://x:1");
        assert_eq!(
            [&config["initial-cluster-state"], &config["listen-peer-urls"]],
            ["existing", "https://[::1]:2380"]
        );
    }

    #[test]
    fn a_cluster_with_none_of_the_expected_addresses_is_not_joined() {
        assert!(seat().recognises(&[member(1, "a", "http://a:2380")]));
        assert!(!seat().recognises(&[member(1, "a", "https://elsewhere:2380")]));
    }

    #[test]
    fn flags_are_spelt_as_the_version_knows_them() {
        let flags = flags(&seat().config(&Entry::Resuming, None), "  --backend-bbolt-freelist-type 'map'");
        for flag in
            ["--backend-bbolt-freelist-type=array", "--experimental-peer-skip-client-san-verification=true"]
        {
            assert!(flags.iter().any(|given| given == flag), "{flags:?}");
        }
    }
}
