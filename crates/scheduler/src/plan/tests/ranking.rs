//! Properties, scores and topology spread.

use hub_core::quantity::Amount;

use super::*;

impl Fleet {
    fn report(&mut self, name: &str, size: &str) {
        self.member(name).properties.insert("size".to_owned(), Amount::parse(size).unwrap().nanos());
    }

    fn scores(&self) -> Vec<(i64, i64)> {
        self.bindings
            .values()
            .map(|binding| (binding.score.priority_score, binding.score.affinity_score))
            .collect()
    }
}

fn demanding(operator: &str, value: &str) -> Value {
    let term = json!({"propertySelector": {"matchExpressions": [{"name": "size", "operator": operator, "values": [value]}]}});
    json!({"affinity": {"clusterAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"clusterSelectorTerms": [term]}}}})
}

fn preferring(mut policy: Value, weight: i64, preference: Value) -> Value {
    policy["affinity"]["clusterAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"] =
        json!([{"weight": weight, "preference": preference}]);
    policy
}

fn sorted(order: &str) -> Value {
    json!({"propertySorter": {"name": "size", "sortOrder": order}})
}

fn spreading(n: usize, when: &str) -> Value {
    with(pick(n), "topologySpreadConstraints", json!([{"topologyKey": "env", "whenUnsatisfiable": when}]))
}

fn east_and_west() -> Fleet {
    let mut fleet = Fleet::default();
    for (name, side) in [("a1", "east"), ("a2", "east"), ("a3", "east"), ("b1", "west")] {
        fleet.label(name, side);
    }
    fleet
}

#[test]
fn properties_compare_as_quantities_and_a_missing_one_meets_no_demand() {
    let mut fleet = Fleet::of(&["none"]);
    for (name, size) in [("a", "1"), ("b", "1024Mi"), ("c", "2G")] {
        fleet.report(name, size);
    }
    let chosen = ["Gt", "Ge", "Eq", "Ne", "Lt", "Le"]
        .map(|operator| fleet.schedule(demanding(operator, "1Gi")).concat());
    assert_eq!(chosen, ["c", "bc", "b", "ac", "a", "ab"]);
    let reasons: Vec<_> = fleet.rejected.iter().map(|decision| decision.reason.as_str()).collect();
    assert_eq!(reasons, ["its property size is not Le 1Gi", "it reports no number for the property size"]);
    assert_eq!(fleet.schedule(demanding("Lt", "1e40")).concat(), "abc");
}

#[test]
fn a_sorter_scales_the_weight_and_rounds_halves_away_from_zero() {
    let scores = |weight, order| {
        let mut fleet = Fleet::of(&["none"]);
        for (name, size) in [("a", "10"), ("b", "20"), ("c", "100")] {
            fleet.report(name, size);
        }
        fleet.schedule(preferring(pick(4), weight, sorted(order)));
        fleet.scores().into_iter().map(|(_, affinity)| affinity).collect::<Vec<_>>()
    };
    assert_eq!(scores(100, "Descending"), [0, 11, 100, 0]);
    assert_eq!(scores(100, "Ascending"), [100, 89, 0, 0]);
    assert_eq!(scores(-50, "Descending"), [0, -6, -50, 0]);
}

#[test]
fn a_sorters_range_spans_filtered_clusters_and_no_range_adds_nothing() {
    let mut fleet = Fleet::default();
    fleet.report("a", "5");
    fleet.schedule(preferring(pick(1), 100, sorted("Descending")));
    assert_eq!(fleet.scores(), [(0, 0)]);
    for (name, size) in [("low", "0"), ("high", "10")] {
        fleet.report(name, size);
        fleet.taint(name, TaintEffect::NoSelect);
    }
    fleet.schedule(preferring(pick(1), -5, sorted("Descending")));
    assert_eq!(fleet.scores(), [(0, -3)]);
}

#[test]
fn spread_picks_one_at_a_time_and_refuses_or_penalises_the_pick_that_skews() {
    let mut fleet = east_and_west();
    assert_eq!(fleet.schedule(spreading(4, "DoNotSchedule")), ["a2", "a3", "b1"]);
    assert_eq!((fleet.scores(), fleet.shortfall), (vec![(-1, 0), (1, 0), (-1, 0)], 1));
    assert_eq!(fleet.rejected[0].reason, "it would exceed maxSkew over the label env");
    let mut fleet = east_and_west();
    fleet.schedule(spreading(4, "ScheduleAnyway"));
    assert_eq!(fleet.scores()[0], (-1000, 0));
}

#[test]
fn spread_counts_before_affinity() {
    let mut fleet = east_and_west();
    let east = json!({"labelSelector": {"matchLabels": {"env": "east"}}});
    assert_eq!(fleet.schedule(preferring(spreading(2, "ScheduleAnyway"), 100, east)), ["a3", "b1"]);
}

#[test]
fn a_cluster_without_the_label_beats_level_domains_and_a_lone_domain_never_violates() {
    let mut fleet = Fleet::of(&["a"]);
    fleet.label("b", "east");
    fleet.label("c", "east");
    assert_eq!(fleet.schedule(spreading(1, "DoNotSchedule")), ["a"]);
    assert_eq!(fleet.schedule(spreading(3, "DoNotSchedule")), ["a", "b", "c"]);
}

#[test]
fn a_policy_edit_with_spread_keeps_every_cluster_that_still_fits() {
    let mut fleet = east_and_west();
    let before = fleet.schedule(spreading(3, "DoNotSchedule"));
    fleet.label("z1", "east");
    assert_eq!(fleet.schedule(tolerating_all(spreading(3, "DoNotSchedule"))), before);
}

type Sketch = (usize, (u8, u8));

fn chosen_from(clusters: &[Sketch], n: usize, labels: [&str; 2]) -> (Vec<String>, Vec<Decision>) {
    let mut fleet = Fleet::default();
    for (name, (zone, size)) in clusters {
        let name = name.to_string();
        fleet.label(&name, &zone.to_string());
        fleet.member(&name).labels.insert("rack".to_owned(), (size % 2).to_string());
        fleet.report(&name, &size.to_string());
    }
    let constraints =
        labels.map(|label| json!({"topologyKey": label, "whenUnsatisfiable": "ScheduleAnyway"}));
    let policy =
        with(preferring(pick(n), 50, sorted("Ascending")), "topologySpreadConstraints", json!(constraints));
    (fleet.schedule(policy), fleet.rejected)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn the_choice_does_not_depend_on_the_order_of_clusters_or_constraints(
        (clusters, shuffled) in prop::collection::vec((0..4_u8, 0..5_u8), 0..16).prop_flat_map(|traits| {
            let clusters: Vec<Sketch> = traits.into_iter().enumerate().collect();
            (Just(clusters.clone()), Just(clusters).prop_shuffle())
        }),
        n in 0..12_usize,
    ) {
        prop_assert_eq!(chosen_from(&clusters, n, ["env", "rack"]), chosen_from(&shuffled, n, ["rack", "env"]));
    }

    #[test]
    fn do_not_schedule_never_lets_the_skew_exceed_its_limit(zones in prop::collection::vec(0..4_u8, 1..20), n in 0..20_usize) {
        let mut fleet = Fleet::default();
        zones.iter().enumerate().for_each(|(name, zone)| fleet.label(&name.to_string(), &zone.to_string()));
        let chosen = fleet.schedule(spreading(n, "DoNotSchedule"));
        let in_zone = |zone: &u8| chosen.iter().filter(|name| zones[name.parse::<usize>().unwrap()] == *zone).count();
        prop_assert!(zones.iter().map(in_zone).max().unwrap() - zones.iter().map(in_zone).min().unwrap() <= 1);
    }
}
