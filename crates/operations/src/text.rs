//! Names and times, as people read them.

use hub_core::{Object, Timestamp};

/// Members choose some of the text that is shown. It must not be able to drive the terminal.
pub fn printable(text: &str) -> String {
    text.chars().map(|character| if character.is_control() { ' ' } else { character }).collect()
}

pub fn age(object: &Object) -> String {
    object.metadata.creation_timestamp.as_ref().map_or_else(|| span(0), |created| since(created.0))
}

pub fn since(time: Timestamp) -> String {
    span(Timestamp::now().duration_since(time).as_secs())
}

/// As "5m ago" or "in 30d".
pub fn relative(time: Timestamp) -> String {
    match time.duration_since(Timestamp::now()).as_secs() {
        ahead @ 1.. => format!("in {}", span(ahead)),
        _ => format!("{} ago", since(time)),
    }
}

fn span(seconds: i64) -> String {
    match seconds.max(0) {
        seconds @ ..120 => format!("{seconds}s"),
        seconds @ ..7200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// An object's labels on one line.
pub fn labels(object: &Object) -> String {
    let labels = object.metadata.labels.iter().flatten();
    labels.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ages_use_the_unit_that_reads_best() {
        assert_eq!([-3, 119, 120, 7200, 172_800].map(span), ["0s", "119s", "2m", "2h", "2d"]);
    }
}
