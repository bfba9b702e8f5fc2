//! The gates that a stock kube-controller-manager starts with.

use std::collections::{BTreeMap, BTreeSet};

use crate::inputs::Gates;

/// From `scripts/measure-gates`. A line has a name, and then a sign for each version in the first line.
const TABLE: &str = include_str!("gates.txt");

/// The 34 of `v1.34.3-eks`.
pub fn minor_of(version: &str) -> Option<u32> {
    version
        .trim_start_matches('v')
        .strip_prefix("1.")?
        .split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

/// The gates that all these versions take, and why each other one is left out.
pub fn sift(wanted: &Gates, minors: &BTreeSet<u32>) -> (Gates, BTreeMap<String, String>) {
    let (mut taken, mut omitted) = (Gates::new(), BTreeMap::new());
    for (name, is_on) in wanted {
        match minors.iter().find_map(|minor| objection(name, *is_on, *minor)) {
            Some(why) => drop(omitted.insert(name.clone(), why)),
            None => drop(taken.insert(name.clone(), *is_on)),
        }
    }
    (taken, omitted)
}

fn objection(name: &str, is_on: bool, minor: u32) -> Option<String> {
    let mut rows = TABLE.lines().filter(|line| !line.starts_with('#')).map(str::split_whitespace);
    let Some(column) = rows.next()?.skip(1).position(|version| minor_of(version) == Some(minor)) else {
        return Some(format!("the gates of 1.{minor} are not known: use uncheckedFeatureGates"));
    };
    match rows.find_map(|mut row| (row.next() == Some(name)).then(|| row.nth(column))).flatten() {
        Some("any") => None,
        Some(only @ ("true" | "false")) => {
            (only != is_on.to_string()).then(|| format!("1.{minor} takes it only as {only}"))
        }
        _ => Some(format!("1.{minor} has no such gate")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_gates_and_those_against_their_lock_are_left_out() {
        assert_eq!(objection("NodeSwap", true, 34), None);
        assert_eq!(objection("NodeSwap", false, 33), None);
        assert_eq!(objection("NodeSwap", false, 34).unwrap(), "1.34 takes it only as true");
        assert_eq!(objection("OpenShiftPodSecurityAdmission", true, 34).unwrap(), "1.34 has no such gate");
        assert_eq!(objection("version", true, 34).unwrap(), "1.34 has no such gate");
        assert!(objection("NodeSwap", true, 999).unwrap().contains("uncheckedFeatureGates"));
    }

    #[test]
    fn a_vendors_version_has_a_minor_too() {
        assert_eq!(
            ["v1.34.3", "1.31", "v1.30.2+k3s1", "v2.0.0", "latest"].map(minor_of),
            [Some(34), Some(31), Some(30), None, None]
        );
    }
}
