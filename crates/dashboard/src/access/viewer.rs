//! What the API server lets one viewer do.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use hub_core::{Client, Result};
use k8s_openapi::api::authentication::v1::SelfSubjectReview;
use k8s_openapi::api::authorization::v1::SelfSubjectAccessReview;
use kube::core::ApiResource;
use parking_lot::Mutex;
use serde_json::{Value, json};

/// How long a right that is taken away, or a token that has expired, can still show a page.
const ANSWERS_HOLD: Duration = Duration::from_secs(60);

pub struct Viewer {
    pub name: String,
    /// With the viewer's own credentials.
    pub client: Client,
    answers: Mutex<HashMap<String, (bool, Instant)>>,
}

impl Viewer {
    pub async fn identify(client: Client) -> Result<Self> {
        let review: Value = client.of::<SelfSubjectReview>().create(None, &json!({})).await?.parse()?;
        let name = review["status"]["userInfo"]["username"].as_str().unwrap_or_default().to_owned();
        Ok(Self { name, client, answers: Mutex::default() })
    }

    /// `verb` may name a subresource, as in `update/status`. Without a namespace, it asks about all.
    pub async fn may(&self, verb: &str, kind: &ApiResource, namespace: Option<&str>) -> Result<bool> {
        let (verb, subresource) = verb.split_once('/').unwrap_or((verb, ""));
        let action = json!({"verb": verb, "group": kind.group, "resource": kind.plural, "subresource": subresource, "namespace": namespace});
        let (question, is_fresh) = (action.to_string(), |asked: &Instant| asked.elapsed() < ANSWERS_HOLD);
        if let Some((answer, _)) = self.answers.lock().get(&question).filter(|(_, asked)| is_fresh(asked)) {
            return Ok(*answer);
        }
        let review = json!({"spec": {"resourceAttributes": action}});
        let review: Value =
            self.client.of::<SelfSubjectAccessReview>().create(None, &review).await?.parse()?;
        let (answer, mut answers) = (review["status"]["allowed"] == true, self.answers.lock());
        answers.retain(|_, (_, asked)| is_fresh(asked));
        answers.insert(question, (answer, Instant::now()));
        Ok(answer)
    }
}
