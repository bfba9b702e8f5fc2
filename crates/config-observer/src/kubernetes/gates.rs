//! The gates that a stock kube-controller-manager starts with.

use std::collections::{BTreeMap, BTreeSet};

use crate::inputs::Gates;

/// From `scripts/measure-gates`. A line has a name, and then a sign for each version in the first line.
const TABLE: &str = include_str!("gates.txt");

/// The minor and the patch number of a Kubernetes 1.
pub type Version = (u32, u32);

/// Reads `v1.34.3-eks`, or `1.34` as its first patch.
pub fn version_of(text: &str) -> Option<Version> {
    let mut numbers =
        text.trim_start_matches('v').strip_prefix("1.")?.split(|c: char| !c.is_ascii_digit()).map(str::parse);
    Some((numbers.next()?.ok()?, numbers.next().and_then(Result::ok).unwrap_or(0)))
}

/// The measured version that stands for this one: the newest that is not newer, since patches can add gates.
pub fn column((minor, patch): Version) -> Option<usize> {
    let measured = rows().next()?.skip(1).filter_map(version_of).enumerate();
    let same: Vec<_> = measured.filter(|(_, version)| version.0 == minor).collect();
    same.iter().rfind(|(_, version)| version.1 <= patch).or(same.first()).map(|(column, _)| *column)
}

fn rows() -> impl Iterator<Item = std::str::SplitWhitespace<'static>> {
    TABLE.lines().filter(|line| !line.starts_with('#')).map(str::split_whitespace)
}

/// The gates that all these versions take, and why each other one is left out.
pub fn sift(wanted: &Gates, versions: &BTreeSet<Version>) -> (Gates, BTreeMap<String, String>) {
    let (mut taken, mut omitted) = (Gates::new(), BTreeMap::new());
    for (name, is_on) in wanted {
        match versions.iter().find_map(|version| objection(name, *is_on, *version)) {
            Some(why) => drop(omitted.insert(name.clone(), why)),
            None => drop(taken.insert(name.clone(), *is_on)),
        }
    }
    (taken, omitted)
}

fn objection(name: &str, is_on: bool, version @ (minor, _): Version) -> Option<String> {
    let Some(column) = column(version) else {
        return Some(format!("the gates of 1.{minor} are not known: use uncheckedFeatureGates"));
    };
    match rows().skip(1).find_map(|mut row| (row.next() == Some(name)).then(|| row.nth(column))).flatten() {
        Some("any") => None,
        Some(only @ ("true" | "false")) => {
            (only != is_on.to_string()).then(|| format!("1.{minor} takes it only as {only}"))
        }
        _ => Some(format!("1.{minor} does not offer it")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_gates_and_those_against_their_lock_are_left_out() {
        assert_eq!(objection("NodeSwap", true, (34, 3)), None);
        assert_eq!(objection("NodeSwap", false, (33, 3)), None);
        assert_eq!(objection("NodeSwap", false, (34, 3)).unwrap(), "1.34 takes it only as true");
        assert_eq!(
            objection("OpenShiftPodSecurityAdmission", true, (34, 3)).unwrap(),
            "1.34 does not offer it"
        );
        assert_eq!(objection("version", true, (34, 3)).unwrap(), "1.34 does not offer it");
        assert!(objection("NodeSwap", true, (999, 3)).unwrap().contains("uncheckedFeatureGates"));
    }

    #[test]
    fn a_version_goes_by_the_nearest_measured_patch_below_it() {
        let versions = ["v1.34.3-eks", "1.31", "v2.0.0", "latest"].map(version_of);
        assert_eq!(versions, [Some((34, 3)), Some((31, 0)), None, None]);
        assert!(column((34, 0)) == column((34, 2)) && column((34, 2)) < column((34, 9)));
        assert_eq!(column((30, 0)), Some(0));
    }
}
