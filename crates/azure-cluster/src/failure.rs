//! Why a handler failed.

use std::time::Duration;

use hub_core::Refusal;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Cluster(#[from] hub_core::Error),
    /// Azure's `code` for it, with its message.
    #[error("{code}: {message}")]
    Azure { code: String, message: String },
    #[error("Azure limits the requests of this subscription or tenant")]
    Throttled(Duration),
    /// An object that should exist by now.
    #[error("{0} does not exist")]
    Missing(String),
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Cluster(refusal.into())
    }
}

impl Failure {
    pub fn azure(code: &str, message: impl Into<String>) -> Self {
        Self::Azure { code: code.to_owned(), message: message.into() }
    }

    pub fn has_code(&self, wanted: &str) -> bool {
        matches!(self, Self::Azure { code, .. } if code.eq_ignore_ascii_case(wanted))
    }

    pub fn is_race(&self) -> bool {
        matches!(self, Self::Cluster(error) if error.is_race())
    }

    /// Whether the same handler might succeed a moment later. After a race it would decide on stale objects.
    pub fn is_worth_retrying(&self) -> bool {
        match self {
            Self::Cluster(error) => !error.is_race() && error.refusal().is_none(),
            Self::Azure { .. } | Self::Missing(_) => true,
            Self::Throttled(_) => false,
        }
    }

    /// One word, for an Event and for Sentry.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Cluster(error) => error.refusal().map_or("APIServerError", |refusal| refusal.reason),
            Self::Azure { .. } => "AzureError",
            Self::Throttled(_) => "AzureThrottled",
            Self::Missing(_) => "NotFound",
        }
    }
}
