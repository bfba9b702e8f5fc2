//! An answer from ARM or from the login server.

use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{RequestBuilder, Url};
use serde_json::Value;

use crate::failure::{Failure, Result};
use crate::subject::text;

const SIZE_LIMIT: usize = 16 << 20;

#[derive(Debug, Default)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    /// Null unless it is JSON.
    pub body: Value,
}

/// How an operation that was accepted is followed.
#[derive(Debug, PartialEq)]
pub enum Monitor {
    Status(Url),
    Location(Url),
}

impl Answer {
    pub async fn to(request: RequestBuilder) -> Result<Self> {
        let unreachable =
            |error: reqwest::Error| Failure::azure("NoAnswer", format!("{:#}", anyhow::Error::from(error)));
        let (mut response, mut bytes) = (request.send().await.map_err(unreachable)?, Vec::new());
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() > SIZE_LIMIT {
                return Err(malformed("it is too long"));
            }
        }
        let body = serde_json::from_slice(&bytes).unwrap_or_default();
        Ok(Self { status: response.status().as_u16(), headers: std::mem::take(response.headers_mut()), body })
    }

    /// A 404 without ARM's code is a proxy's, and says nothing about the resource.
    pub fn is_absent(&self) -> bool {
        self.status == 404 && self.body["error"]["code"].is_string()
    }

    pub fn success(self) -> Result<Self> {
        if (200..300).contains(&self.status) { Ok(self) } else { Err(self.failure()) }
    }

    pub fn failure(&self) -> Failure {
        match &self.body["error"] {
            // The login server's form. Its further lines are trace IDs.
            Value::String(code) => {
                Failure::azure(code, text(&self.body["error_description"]).lines().next().unwrap_or_default())
            }
            error if error["code"].is_string() => Failure::azure(text(&error["code"]), describe(error)),
            _ => Failure::azure("UnexpectedStatus", self.status.to_string()),
        }
    }

    /// The first value that names a time to come.
    pub fn retry_after(&self, now: SystemTime) -> Option<Duration> {
        let read = |value: &str| match value.parse() {
            Ok(seconds) => Some(Duration::from_secs(seconds)),
            Err(_) => httpdate::parse_http_date(value).ok()?.duration_since(now).ok(),
        };
        let values = self.headers.get_all(RETRY_AFTER).into_iter();
        values.filter_map(|value| read(value.to_str().ok()?.trim())).find(|wait| !wait.is_zero())
    }

    /// None if the operation is over already.
    pub fn monitor(&self) -> Result<Option<Monitor>> {
        let url = |name| self.headers.get(name)?.to_str().ok()?.parse().ok();
        match url("azure-asyncoperation")
            .map(Monitor::Status)
            .or_else(|| url("location").map(Monitor::Location))
        {
            None if self.status == 202 => {
                Err(malformed("it accepts an operation and gives no way to follow it"))
            }
            monitor => Ok(monitor.filter(|_| self.status != 204)),
        }
    }

    /// Whether this answer from the monitor says that the operation has succeeded.
    pub fn ends(&self, monitor: &Monitor) -> Result<bool> {
        match (monitor, text(&self.body["status"]).to_lowercase().as_str()) {
            _ if !(200..300).contains(&self.status) => Err(self.failure()),
            (Monitor::Location(_), _) => Ok(self.status != 202),
            (_, "failed" | "canceled") if self.body["error"].is_object() => Err(self.failure()),
            (_, state @ ("failed" | "canceled")) => Err(Failure::azure("OperationFailed", state)),
            (_, state) => Ok(state == "succeeded"),
        }
    }
}

/// The message of one of ARM's errors, with those of its details, which have the cause.
pub fn describe(error: &Value) -> String {
    let details = error["details"].as_array().into_iter().flatten();
    let details: String =
        details.map(|detail| format!(" {}: {}", text(&detail["code"]), text(&detail["message"]))).collect();
    format!("{}{details}", text(&error["message"]))
}

pub fn malformed(why: &str) -> Failure {
    Failure::azure("MalformedAnswer", why)
}

#[cfg(test)]
pub fn answer(status: u16, headers: &[(&'static str, &str)], body: Value) -> Answer {
    let header = |(name, value): &(&'static str, &str)| (name.parse().unwrap(), value.parse().unwrap());
    Answer { status, headers: headers.iter().map(header).collect(), body }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn retry_after_takes_the_first_usable_seconds_or_date() {
        let wait = |values: &[&str]| {
            let headers: Vec<_> = values.iter().map(|value| ("retry-after", *value)).collect();
            answer(429, &headers, Value::Null).retry_after(SystemTime::UNIX_EPOCH).map(|wait| wait.as_secs())
        };
        assert_eq!(wait(&["soon", "0", "-1", "1.5", "7", "9"]), Some(7));
        assert_eq!(wait(&["Thu, 01 Jan 1970 00:01:00 GMT"]), Some(60));
        assert_eq!([wait(&[]), wait(&["0"])], [None; 2]);
    }

    #[test]
    fn errors_are_known_by_their_code_in_both_forms() {
        let arm = answer(
            400,
            &[],
            json!({"error": {"code": "Other", "message": "is in use by", "details": [{"code": "A", "message": "b"}]}}),
        );
        assert!(!arm.failure().has_code("InUseSubnetCannotBeDeleted"));
        assert_eq!(arm.failure().to_string(), "Other: is in use by A: b");
        let login = answer(
            401,
            &[],
            json!({"error": "invalid_client", "error_description": "AADSTS7000215\r\nTrace ID: 1"}),
        );
        assert_eq!(login.failure().to_string(), "invalid_client: AADSTS7000215");
        assert!(!answer(404, &[], Value::Null).is_absent());
    }

    #[test]
    fn an_operation_is_followed_by_its_status_before_its_location() {
        let both = [("location", "https://a/l"), ("azure-asyncoperation", "https://a/s")];
        let monitor = |headers| answer(202, headers, Value::Null).monitor();
        let (status, location) = (monitor(&both).unwrap().unwrap(), monitor(&both[..1]).unwrap().unwrap());
        assert!(monitor(&[]).is_err());
        let ends = |state| answer(200, &[], json!({"status": state})).ends(&status).ok();
        assert_eq!(
            ["Succeeded", "InProgress", "Odd", "Failed", "Canceled"].map(ends),
            [Some(true), Some(false), Some(false), None, None]
        );
        assert_eq!(
            [202, 200, 204, 500].map(|code| answer(code, &[], Value::Null).ends(&location).ok()),
            [Some(false), Some(true), Some(true), None]
        );
    }
}
