//! Errors, sorted by who can do something about them.

use kube::core::Status;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Something that only a person can mend. It belongs in a condition or an Event, not in a retry loop.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    /// One word, for a condition's or an Event's reason.
    pub reason: &'static str,
    pub message: String,
}

impl Refusal {
    pub fn new(reason: &'static str, message: impl Into<String>) -> Self {
        Self { reason, message: message.into() }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The API server answered with an error.
    #[error("{}", .0.message)]
    Api(Box<Status>),
    /// No usable answer came. A write may or may not have happened.
    #[error("{0}")]
    Transport(String),
    /// The caches are behind, or something else is under way. The next attempt may well succeed.
    #[error("{0}")]
    NotYet(String),
    #[error(transparent)]
    Refused(#[from] Refusal),
}

impl Error {
    /// Whether this is a write that was never sent, since the process does not lead.
    pub fn is_fenced(&self) -> bool {
        matches!(self, Self::Transport(why) if why.contains(crate::client::NOT_LEADING))
    }

    /// What to tell the user, if trying again cannot help.
    pub fn refusal(&self) -> Option<Refusal> {
        match self {
            Self::Refused(refusal) => Some(refusal.clone()),
            Self::Api(status) if matches!(status.code, 400 | 413 | 422) => {
                Some(Refusal::new("RejectedByAPIServer", &status.message))
            }
            Self::Api(_) | Self::Transport(_) | Self::NotYet(_) => None,
        }
    }

    /// The API server's answer, if there was one.
    pub fn status(&self) -> Option<&Status> {
        match self {
            Self::Api(status) => Some(status),
            _ => None,
        }
    }

    pub fn is_not_found(&self) -> bool {
        self.status().is_some_and(Status::is_not_found)
    }

    /// Whether the namespace of this name does not exist.
    pub(crate) fn lacks_namespace(&self, name: &str) -> bool {
        let missing = self.status().filter(|status| status.is_not_found()).and_then(|it| it.details.as_ref());
        missing.is_some_and(|missing| missing.kind == "namespaces" && missing.name == name)
    }

    pub fn is_forbidden(&self) -> bool {
        self.status().is_some_and(|status| status.code == 403)
    }

    pub fn is_already_exists(&self) -> bool {
        self.status().is_some_and(Status::is_already_exists)
    }

    /// Whether this only means that another writer or the cache's lag got in between.
    pub fn is_race(&self) -> bool {
        matches!(self, Self::NotYet(_)) || self.status().is_some_and(|status| status.code == 409)
    }
}

impl From<kube::Error> for Error {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::Api(status),
            other => Self::Transport(format!("cannot reach the API server: {}", root_cause(&other))),
        }
    }
}

/// The innermost error. The layers above it only say that a request failed.
fn root_cause<'a>(error: &'a (dyn std::error::Error + 'static)) -> &'a dyn std::error::Error {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(code: u16) -> Error {
        Error::Api(Status::failure("no", "").with_code(code).boxed())
    }

    #[test]
    fn only_errors_in_the_content_are_for_the_user() {
        assert!([400, 413, 422].into_iter().all(|code| answer(code).refusal().is_some()));
        assert!([403, 404, 409, 429, 500, 503].into_iter().all(|code| answer(code).refusal().is_none()));
        assert!(Error::Transport("timeout".to_owned()).refusal().is_none());
    }

    #[test]
    fn a_missing_namespace_is_told_from_a_missing_object_of_its_name() {
        let missing = |kind: &str| {
            let details = serde_json::json!({"kind": kind, "name": "shop"});
            let status = serde_json::json!({"code": 404, "reason": "NotFound", "details": details});
            Error::Api(serde_json::from_value(status).unwrap())
        };
        assert!(missing("namespaces").lacks_namespace("shop"));
        assert!(!missing("namespaces").lacks_namespace("other"));
        assert!(!missing("configmaps").lacks_namespace("shop"));
    }
}
