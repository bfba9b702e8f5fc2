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

const ANSWERS_KEPT: usize = 20_000;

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

    /// `verb` may name a subresource, as in `patch/status`. Without a namespace, it asks about all.
    pub async fn may(&self, verb: &str, kind: &ApiResource, namespace: Option<&str>) -> Result<bool> {
        let (verb, subresource) = verb.split_once('/').unwrap_or((verb, ""));
        let action = json!({"verb": verb, "group": kind.group, "resource": kind.plural, "subresource": subresource, "namespace": namespace});
        let question = action.to_string();
        let known = self.answers.lock().get(&question).copied();
        if let Some((answer, _)) = known.filter(|(_, asked)| asked.elapsed() < ANSWERS_HOLD) {
            return Ok(answer);
        }
        let review = json!({"spec": {"resourceAttributes": action}});
        let answer = match (self.client.of::<SelfSubjectAccessReview>().create(None, &review).await, known) {
            (Ok(review), _) => review.parse::<Value>()?["status"]["allowed"] == true,
            // An outage is when the last known state is wanted most, and no right can change during one.
            (Err(error), Some((answer, _))) if error.status().is_none_or(|status| status.code >= 500) => {
                answer
            }
            (Err(error), _) => return Err(error),
        };
        let mut answers = self.answers.lock();
        // A viewer can name any namespace.
        if answers.len() >= ANSWERS_KEPT {
            answers.clear();
        }
        answers.insert(question, (answer, Instant::now()));
        Ok(answer)
    }
}
