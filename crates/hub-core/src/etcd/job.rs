//! The Jobs of compactions and copies.

use k8s_openapi::api::batch::v1::Job;

use crate::{Key, Object, Record, Refusal, Timestamp};

#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub owner: Option<String>,
    pub began: Option<Timestamp>,
    pub end: Option<End>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct End {
    pub succeeded: bool,
    pub reason: String,
    pub message: String,
    pub time: Option<Timestamp>,
}

impl Record for Run {
    fn read(object: &Object) -> Result<Self, Refusal> {
        let status = object.parse::<Job>()?.status.unwrap_or_default();
        let mut conditions = status.conditions.into_iter().flatten();
        let last = conditions
            .find(|each| each.status == "True" && ["Complete", "Failed"].contains(&each.type_.as_str()));
        let end = last.map(|last| End {
            succeeded: last.type_ == "Complete",
            reason: last.reason.unwrap_or_default(),
            message: last.message.unwrap_or_default(),
            time: last.last_transition_time.map(|time| time.0),
        });
        Ok(Self {
            owner: object.controller_uid().map(str::to_owned),
            began: status.start_time.map(|time| time.0),
            end,
        })
    }

    fn parent(object: &Object) -> Option<Key> {
        super::parent_of(object)
    }
}
