//! When to do something again.

use std::str::FromStr;
use std::time::Duration;

use chrono::DateTime;
use croner::Cron;
use croner::parser::{CronParser, Seconds, Year};

use crate::{Timestamp, parse_duration};

#[derive(Clone, Debug)]
pub enum Schedule {
    /// Five fields, in UTC.
    Cron(Box<Cron>),
    Every(Duration),
}

impl FromStr for Schedule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let schedule = match text.strip_prefix("@every ") {
            Some(period) => Self::Every(parse_duration(period)?.max(Duration::from_secs(1))),
            None => {
                let parser = CronParser::builder()
                    .seconds(Seconds::Disallowed)
                    .year(Year::Disallowed)
                    .sloppy_ranges(true)
                    .build();
                Self::Cron(Box::new(parser.parse(text).map_err(|error| error.to_string())?))
            }
        };
        schedule.after(Timestamp::now()).map(|_| schedule).ok_or_else(|| "that time never comes".to_owned())
    }
}

impl Schedule {
    pub fn after(&self, time: Timestamp) -> Option<Timestamp> {
        match self {
            Self::Cron(cron) => {
                let next =
                    cron.find_next_occurrence(&DateTime::from_timestamp(time.as_second(), 0)?, false).ok()?;
                Timestamp::from_second(next.timestamp()).ok()
            }
            Self::Every(period) => time.checked_add(*period).ok(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn schedules_are_read_as_etcd_druids_users_write_them() {
        let friday = "2026-01-02T10:20:30Z".parse().unwrap();
        for (text, next) in [
            ("0 */1 * * *", "2026-01-02T11:00:00Z"),
            ("0 */24 * * *", "2026-01-03T00:00:00Z"),
            ("5/20 * * * *", "2026-01-02T10:25:00Z"),
            ("0 0 */3 * *", "2026-01-04T00:00:00Z"),
            ("0 3 * * 0", "2026-01-04T03:00:00Z"),
            ("0 3 * * 7", "2026-01-04T03:00:00Z"),
            ("@every 90s", "2026-01-02T10:22:00Z"),
        ] {
            assert_eq!(text.parse::<Schedule>().unwrap().after(friday).unwrap().to_string(), next, "{text}");
        }
        for text in ["", "* * * *", "* * * * * *", "61 * * * *", "0 0 30 2 *", "@every day"] {
            assert!(text.parse::<Schedule>().is_err(), "{text}");
        }
    }
}
