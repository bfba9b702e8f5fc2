//! Status conditions, and the one way to merge them.

use k8s_openapi::jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The longest message that a condition or an Event carries, in bytes.
const MESSAGE_LIMIT: usize = 1000;
const NAMES_SHOWN: usize = 10;

/// A time as it stands on the wire. It stays text, so that an absurd value from another writer cannot make
/// a whole object unreadable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("format" = "date-time"), description = "A time in RFC 3339 form.")]
pub struct Stamp(String);

impl Stamp {
    /// The time, if it is one that can be represented.
    pub fn time(&self) -> Option<Timestamp> {
        self.0.parse().ok()
    }
}

impl From<Timestamp> for Stamp {
    fn from(time: Timestamp) -> Self {
        Self(format!("{time:.0}"))
    }
}

/// Whether a condition holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub enum Truth {
    True,
    False,
    Unknown,
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::True } else { Self::False }
    }
}

/// One aspect of an object's state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// The aspect.
    #[serde(rename = "type")]
    pub type_: String,
    pub status: Truth,
    /// The cause, as one word for programs.
    pub reason: String,
    /// The cause, for people.
    pub message: String,
    /// When `status` last changed.
    pub last_transition_time: Stamp,
    /// The generation of the object that this was measured on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
}

impl Condition {
    /// A condition without a time. [`set`] or [`keep_times`] gives it one.
    pub fn new(type_: &str, status: impl Into<Truth>, reason: &str, message: impl Into<String>) -> Self {
        Self {
            type_: type_.to_owned(),
            status: status.into(),
            reason: reason.to_owned(),
            message: shorten(message.into()),
            last_transition_time: Stamp::default(),
            observed_generation: None,
        }
    }

    /// Marks the condition as measured on `generation`.
    pub fn at_generation(self, generation: i64) -> Self {
        Self { observed_generation: Some(generation), ..self }
    }

    pub fn is_true(&self) -> bool {
        self.status == Truth::True
    }
}

/// Cuts a message down to what a condition or an Event may hold.
pub fn shorten(mut message: String) -> String {
    if message.len() > MESSAGE_LIMIT {
        message.truncate(message.floor_char_boundary(MESSAGE_LIMIT - 3));
        message.push_str("...");
    }
    message
}

/// As in "2 clusters".
pub fn plural(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// As in "2 clusters (a, b)".
pub fn counted(noun: &str, names: impl IntoIterator<Item = impl ToString>) -> String {
    let mut names: Vec<_> = names.into_iter().map(|name| name.to_string()).collect();
    let count = names.len();
    if count > NAMES_SHOWN {
        names.splice(NAMES_SHOWN.., [format!("and {} more", count - NAMES_SHOWN)]);
    }
    match count {
        0 => plural(0, noun),
        _ => format!("{} ({})", plural(count, noun), names.join(", ")),
    }
}

pub fn find<'a>(conditions: &'a [Condition], type_: &str) -> Option<&'a Condition> {
    conditions.iter().find(|condition| condition.type_ == type_)
}

/// The condition, but only if it was measured on `generation`.
pub fn current<'a>(conditions: &'a [Condition], type_: &str, generation: i64) -> Option<&'a Condition> {
    find(conditions, type_).filter(|condition| condition.observed_generation == Some(generation))
}

pub fn status(conditions: &[Condition], type_: &str) -> Option<Truth> {
    find(conditions, type_).map(|condition| condition.status)
}

pub fn is_true(conditions: &[Condition], type_: &str) -> bool {
    find(conditions, type_).is_some_and(Condition::is_true)
}

/// Dates fresh conditions: those whose status is as in `previous` keep their time, the others get `now`.
pub fn keep_times(fresh: &mut [Condition], previous: &[Condition], now: Timestamp) {
    for condition in fresh {
        condition.last_transition_time = find(previous, &condition.type_)
            .filter(|old| old.status == condition.status)
            .map_or_else(|| now.into(), |old| old.last_transition_time.clone());
    }
}

/// Sets one condition in a list shared with other writers, and says whether the list changed.
pub fn set(conditions: &mut Vec<Condition>, mut fresh: Condition, now: Timestamp) -> bool {
    keep_times(std::slice::from_mut(&mut fresh), conditions, now);
    match conditions.iter_mut().find(|old| old.type_ == fresh.type_) {
        Some(old) if *old == fresh => return false,
        Some(old) => *old = fresh,
        None => conditions.push(fresh),
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    #[test]
    fn the_transition_time_moves_only_with_the_status() {
        let mut list = Vec::new();
        assert!(set(&mut list, Condition::new("Ready", false, "A", ""), at(1)));
        assert!(!set(&mut list, Condition::new("Ready", false, "A", ""), at(2)));
        assert!(set(&mut list, Condition::new("Ready", false, "B", ""), at(3)));
        assert_eq!(list[0].last_transition_time.time(), Some(at(1)));
        assert!(set(&mut list, Condition::new("Ready", true, "B", ""), at(4)));
        assert_eq!(list[0].last_transition_time.time(), Some(at(4)));
    }

    #[test]
    fn a_condition_of_another_generation_is_not_current() {
        let list = [Condition::new("Ready", true, "A", "").at_generation(1)];
        assert!(current(&list, "Ready", 1).is_some());
        assert!(current(&list, "Ready", 2).is_none());
    }

    #[test]
    fn an_absurd_time_is_kept_as_it_was_written() {
        let stamp: Stamp = serde_json::from_str(r#""9999-12-31T23:59:59Z""#).unwrap();
        assert_eq!(stamp.time(), None);
        assert_eq!(serde_json::to_string(&stamp).unwrap(), r#""9999-12-31T23:59:59Z""#);
    }

    #[test]
    fn long_messages_are_cut_between_characters() {
        let message = shorten("é".repeat(2000));
        assert!(message.len() <= MESSAGE_LIMIT && message.ends_with("é..."));
    }

    #[test]
    fn the_count_is_whole_although_the_names_are_cut() {
        assert_eq!(counted("cluster", ["a"]), "1 cluster (a)");
        assert_eq!(counted("cluster", 0..12), "12 clusters (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, and 2 more)");
    }
}
