//! What RolloutPolicies add to a forecast.

use std::collections::BTreeMap;

use hub_core::Timestamp;
use hub_core::api::placement::Edition;
use hub_core::conditions::counted;
use hub_core::records::Placement;
use hub_core::rollout_policy::Gates;

use super::forecast::{Forecast, Side};

pub fn apply(forecast: &mut Forecast, placement: &Placement, after: &Side, now: Timestamp) {
    let selecting = after
        .overrides
        .iter()
        .filter(|(_, content)| after.objects.iter().any(|(object, _)| content.selects(object)));
    let id =
        Edition::id_of(&after.hash, selecting.map(|(key, content)| (key.to_string(), content.hash.clone())));
    if let Some(failure) = placement.record.failure(&id).filter(|_| !placement.awaits_retry()) {
        forecast.order.clear();
        forecast
            .notes
            .push(format!("no cluster gets this until `hubctl rollout retry`, since {}", failure.cause));
    } else if placement.record.standing.is_some() {
        forecast
            .notes
            .push("the diff starts from a release that has failed, which not every cluster has".to_owned());
    }
    let gates = Gates::for_placement(after.policies.iter(), &placement.labels, now);
    let mut closed = BTreeMap::<_, Vec<_>>::new();
    for name in forecast.added.iter().chain(&forecast.removed).chain(&forecast.changed) {
        if let Some(closure) = after.members.get(name).and_then(|member| gates.closure(&member.labels)) {
            let until = closure.until.map(|until| format!(" until {until}")).unwrap_or_default();
            closed.entry(closure.cause + &until).or_default().push(name);
        }
    }
    let notes = closed
        .iter()
        .map(|(cause, clusters)| format!("nothing moves on {}, as {cause}", counted("cluster", clusters)));
    forecast.notes.extend(notes);
}
