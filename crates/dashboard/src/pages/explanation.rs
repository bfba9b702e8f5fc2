//! The answer of `hubctl explain`, from the caches.

use hub_core::rollout_policy::Gates;
use hub_core::{Cached, Timestamp};
use maud::{Markup, html};
use operations::explain::{Answer, Facts, answer};
use operations::runs::Run;
use operations::situation::Situation;

use super::Failure;
use crate::look::{self, prose, states};
use crate::params::Params;
use crate::server::Visit;
use crate::store::{Member, Pair, Placed, Seen};

pub async fn panel(
    visit: &Visit,
    params: &Params,
    cached: &Cached<Placed>,
    pairs: &Seen<Pair>,
    clusters: &Seen<Member>,
    run: Option<&Run>,
) -> Result<Markup, Failure> {
    let ((store, viewer), key, name) = (visit.parts(), &cached.meta.key, params.get("cluster"));
    let (choices, policies) = tokio::try_join!(
        store.choices.children_of(viewer, key, key.namespace.as_deref()),
        store.policies.all(viewer)
    )?;
    let content = if pairs.is_whole && clusters.is_whole && choices.is_whole && policies.is_whole {
        let Placed { asked, rollout, hold } = cached.record()?;
        let staying = || {
            clusters
                .iter()
                .filter(|cluster| !cluster.meta.deleting)
                .filter_map(|cluster| Some((&*cluster.meta.key.name, cluster.record().ok()?)))
        };
        let member = staying().find(|(own, _)| *own == name).map(|(_, member)| member);
        let bindings = pairs.records().map(|(_, pair)| {
            (pair.binding.cluster.to_string(), (pair.binding.clone(), pair.reported.clone()))
        });
        let newest = choices.records().max_by_key(|(_, snapshot)| snapshot.index);
        let gates =
            Gates::for_placement(policies.records().map(|(_, terms)| terms), &asked.labels, Timestamp::now());
        show(&answer(&Facts {
            key,
            placement: asked,
            status: &rollout.status,
            is_deleting: cached.meta.deleting,
            hold: hold.clone(),
            closure: member.and_then(|member| gates.closure(&member.cluster.labels)),
            recovery: member.and_then(|member| member.status.recovery.clone()),
            name,
            cluster: member.map(|member| member.cluster.clone()),
            members: &staying().map(|(name, member)| (name.to_owned(), member.candidate.clone())).collect(),
            situation: &Situation {
                bindings: bindings.collect(),
                policy: newest.map(|(key, snapshot)| (snapshot.clone(), key.name.to_string())),
            },
            run,
        })?)
    } else {
        look::hidden(
            "all that an explanation rests on: clusters, bindings, policy snapshots and RolloutPolicies",
        )
    };
    Ok(html! {
        section.panel.answer id="explanation" {
            div.title {
                h2 { (key) " on " a href=(look::cluster_link(name)) { (name) } }
                a.button href=(params.with("cluster", "").link("/placement")) { "Close" }
            }
            (content)
        }
    })
}

fn show(Answer { state, cause, details, since, advice }: &Answer) -> Markup {
    html! {
        dl.lines {
            dt { "State" }
            dd { (states::of_word(state)) }
            dt { "Why" }
            dd { (prose(cause)) @for detail in details { div.dim { (prose(detail)) } } }
            @if let Some(since) = since { dt { "Since" } dd { (look::when(since.time())) } }
            @if !advice.is_empty() { dt { "Next" } dd { (prose(advice)) } }
        }
    }
}
