//! Reports to Sentry.

use std::collections::BTreeMap;
use std::time::Duration;

use hub_core::Key;
use sentry_types::Dsn;
use sentry_types::protocol::v7::{Envelope, Event, Exception};

use crate::PROGRAM;
use crate::flags::Reporting;

const DEADLINE: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Sentry {
    http: reqwest::Client,
    dsn: Dsn,
    tags: BTreeMap<String, String>,
}

impl Sentry {
    pub fn new(flags: &Reporting) -> anyhow::Result<Option<Self>> {
        let Some(dsn) = flags.sentry_dsn.as_deref().map(str::trim).filter(|dsn| !dsn.is_empty()) else {
            return Ok(None);
        };
        Ok(Some(Self {
            dsn: dsn.parse().map_err(|error| anyhow::anyhow!("--sentry-dsn is no DSN: {error}"))?,
            http: reqwest::Client::builder().timeout(DEADLINE).build()?,
            tags: flags.sentry_tags.iter().cloned().collect(),
        }))
    }

    /// A report that cannot be delivered is logged, and not sent again.
    pub async fn capture(&self, reason: &str, message: &str, about: Option<&Key>) {
        let exception =
            Exception { ty: reason.to_owned(), value: Some(message.to_owned()), ..Exception::default() };
        let mut event = Event {
            exception: vec![exception].into(),
            release: Some(format!("{}@{}", PROGRAM.name, hub_core::VERSION).into()),
            tags: self.tags.clone(),
            ..Event::default()
        };
        event.tags.extend(about.map(|key| ("object".to_owned(), key.to_string())));
        if let Err(error) = self.send(event.into()).await {
            tracing::warn!("Sentry did not take a report: {error:#}");
        }
    }

    async fn send(&self, envelope: Envelope) -> anyhow::Result<()> {
        let mut body = Vec::new();
        envelope.to_writer(&mut body)?;
        let request = self.http.post(self.dsn.envelope_api_url()).body(body);
        request
            .header("X-Sentry-Auth", self.dsn.to_auth(Some(PROGRAM.name)).to_string())
            .send()
            .await?
            .error_for_status()?;
        Ok(())
    }
}
