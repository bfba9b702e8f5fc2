//! Lets listed users join clusters without a person: one certificate, and one acceptance, for each new name.

use std::sync::Arc;

use hub_core::api::cluster::{AUTO_ACCEPTED_ANNOTATION, ManagedCluster};
use hub_core::conditions::Stamp;
use hub_core::{
    Cache, Change, Client, Events, Key, Next, Reconciler, Refusal, Result, Runtime, Scope, Timestamp,
};
use serde_json::json;

use crate::name::Name;
use crate::request::{self, AUTO_APPROVED, Request, State};

struct Doorman {
    client: Client,
    events: Events,
    requests: Cache<Request>,
    clusters: Cache<()>,
    users: Vec<String>,
    hub_namespace: String,
}

/// Its keys are cluster names, so two requests for one name are never judged at the same time.
pub fn start(runtime: &mut Runtime, requests: &Cache<Request>, users: Vec<String>) -> anyhow::Result<()> {
    let client = runtime.client.clone();
    let clusters = runtime.watch(client.of::<ManagedCluster>().metadata_only(), Scope::default())?;
    let queue = runtime.queue("auto-approval");
    requests.on_change(queue.on(|queue, change| queue.add_parents(change)));
    clusters.on_change(queue.on(|queue, change: &Change<()>| {
        let generation =
            |side: &Option<Arc<hub_core::Cached<()>>>| side.as_ref().map(|side| side.meta.generation);
        if generation(&change.old) != generation(&change.new) {
            queue.add(change.key.clone());
        }
    }));
    let doorman = Doorman {
        events: runtime.events.clone(),
        hub_namespace: runtime.options.namespace.clone(),
        requests: requests.clone(),
        clusters: clusters.clone(),
        client,
        users,
    };
    runtime.control(queue, &clusters, Arc::new(doorman));
    Ok(())
}

#[derive(Debug, PartialEq)]
enum Step {
    /// The request at this position.
    Approve(usize),
    /// Accept the cluster if it is not, and stamp it either way, so that a later denial sticks.
    Accept,
    LeaveToPerson(usize, &'static str),
    Wait,
}

/// `joins` are the well-formed requests that others than the cluster's own agents have filed for the name.
fn next_step(joins: &[&Request], name: &Name, users: &[String]) -> Step {
    let is_listed = |request: &Request| users.contains(&request.requester.user);
    let has_certificate = joins.iter().any(|request| request.state == State::Approved);
    let is_ours = |request: &&Request| {
        request.state == State::Approved && request.is_auto_approved() && is_listed(request)
    };
    // The request may well come before the cluster does.
    let is_open =
        name.cluster.is_some() && !name.is_stamped && (name.is_accepted || name.why_taken().is_none());
    if is_open && joins.iter().any(is_ours) {
        return Step::Accept;
    }
    let Some(pending) =
        joins.iter().position(|request| request.state == State::Pending && is_listed(request))
    else {
        return Step::Wait;
    };
    let was_refused = joins.iter().any(|request| request.state == State::Closed);
    let obstacle = (name.why_taken())
        .or(has_certificate.then_some("another request for this name has been approved"))
        .or(was_refused.then_some("another request for this name has been denied"));
    obstacle.map_or(Step::Approve(pending), |why| Step::LeaveToPerson(pending, why))
}

impl Reconciler for Doorman {
    async fn reconcile(&self, key: &Key) -> Result<Next> {
        let filed = self.requests.children_of(key);
        let readable = filed.iter().filter_map(|cached| Some((&cached.meta, cached.record().ok()?)));
        let (metas, joins): (Vec<_>, Vec<_>) = readable.filter(|(_, request)| request.is_join()).unzip();
        if *key.name == *self.hub_namespace
            || !joins.iter().any(|join| self.users.contains(&join.requester.user))
        {
            return Ok(Next::Idle);
        }
        let name = Name::read(&self.client, &key.name).await?;
        match (next_step(&joins, &name, &self.users), &name.cluster) {
            (Step::Approve(at), _) => {
                let approval = request::approval(AUTO_APPROVED, "first request of a listed user");
                self.requests.learn(&self.requests.live().merge_into(metas[at], "approval", approval).await?);
                tracing::info!(cluster = %key, user = joins[at].requester.user, "first certificate approved");
            }
            (Step::Accept, Some(cluster)) => {
                let stamp = json!({"annotations": {AUTO_ACCEPTED_ANNOTATION: Stamp::from(Timestamp::now())}});
                self.clusters
                    .merge(cluster, json!({"metadata": stamp, "spec": {"hubAcceptsClient": true}}))
                    .await?;
                tracing::info!(cluster = %key, "cluster accepted");
            }
            (Step::LeaveToPerson(at, why), _) => {
                tracing::warn!(cluster = %key, request = %metas[at].key, why, "request left to a person");
                let refusal =
                    Refusal::new("NeedsApproval", format!("a person has to approve this request: {why}"));
                self.events.warning(self.requests.live().kind(), metas[at], &refusal);
            }
            (Step::Wait | Step::Accept, _) => {}
        }
        Ok(Next::Idle)
    }
}

#[cfg(test)]
mod tests {
    use hub_core::{Object, Record};

    use super::*;

    fn request(user: &str, conditions: &[(&str, &str)]) -> Request {
        let conditions: Vec<_> =
            conditions.iter().map(|(type_, why)| request::condition(type_, why, "")).collect();
        let spec = json!({"request": "", "signerName": "", "username": user});
        let object = json!({"metadata": {}, "spec": spec, "status": {"conditions": conditions}});
        Request::read(&serde_json::from_value(object).unwrap()).unwrap()
    }

    fn existing() -> Name {
        let object: Object = serde_json::from_value(json!({"metadata": {}})).unwrap();
        Name { cluster: Some(object.to_meta()), ..Name::default() }
    }

    fn step(joins: &[&Request], name: Name) -> Step {
        next_step(joins, &name, &["listed".to_owned()])
    }

    #[test]
    fn a_request_that_arrives_before_its_cluster_is_approved_and_the_cluster_accepted_later() {
        let approved = request("listed", &[("Approved", AUTO_APPROVED)]);
        assert_eq!(step(&[&request("listed", &[])], Name::default()), Step::Approve(0));
        assert_eq!(step(&[&approved], Name::default()), Step::Wait);
        assert_eq!(step(&[&approved], existing()), Step::Accept);
    }

    #[test]
    fn a_cluster_that_was_accepted_already_is_stamped_too_so_that_a_denial_sticks() {
        let approved = request("listed", &[("Approved", AUTO_APPROVED)]);
        assert_eq!(
            step(&[&approved], Name { is_accepted: true, has_namespace: true, ..existing() }),
            Step::Accept
        );
        assert_eq!(step(&[&approved], Name { is_stamped: true, ..existing() }), Step::Wait);
        assert_eq!(step(&[&approved], Name { is_denied: true, ..existing() }), Step::Wait);
    }

    #[test]
    fn neither_an_unlisted_user_nor_a_persons_approval_gets_a_cluster_accepted() {
        assert_eq!(step(&[&request("stranger", &[])], existing()), Step::Wait);
        assert_eq!(step(&[&request("listed", &[("Approved", "KubectlApprove")])], existing()), Step::Wait);
    }

    #[test]
    fn a_name_that_is_taken_in_any_way_needs_a_person() {
        let pending = request("listed", &[]);
        let taken = [
            Name { has_joined: true, is_accepted: true, ..existing() },
            Name { has_joined: true, ..Name::default() },
            Name { has_namespace: true, ..existing() },
            Name { is_denied: true, ..existing() },
            Name { is_stamped: true, is_accepted: true, ..existing() },
        ];
        assert!(taken.into_iter().all(|name| matches!(step(&[&pending], name), Step::LeaveToPerson(0, _))));
        for earlier in ["Approved", "Denied"].map(|type_| request("stranger", &[(type_, "")])) {
            assert!(matches!(step(&[&earlier, &pending], existing()), Step::LeaveToPerson(1, _)));
        }
    }
}
