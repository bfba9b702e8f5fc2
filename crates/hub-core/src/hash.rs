//! Hashes. They are stored on hubs and members, so their form never changes.

use ring::digest::{SHA256, digest};
use serde::Serialize;

use crate::{Error, Result};

/// SHA-256 in lowercase hex.
pub fn of_bytes(bytes: &[u8]) -> String {
    hex::encode(digest(&SHA256, bytes))
}

/// SHA-256 of compact JSON with sorted keys, so that the order of a struct's fields plays no part.
pub fn of_json(value: &impl Serialize) -> String {
    of_bytes(serde_json::json!(value).to_string().as_bytes())
}

/// 256 bits that nobody can guess, in the form of a hash.
pub fn random() -> Result<String> {
    let bytes = ring::rand::generate::<[u8; 32]>(&ring::rand::SystemRandom::new());
    let bytes = bytes.map_err(|_| Error::NotYet("the system gives no random numbers".to_owned()))?;
    Ok(hex::encode(bytes.expose()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn json_is_hashed_with_sorted_keys() {
        let value: serde_json::Value = serde_json::from_str(r#"{"b": 2, "a": 1}"#).unwrap();
        assert_eq!(
            super::of_json(&value),
            "43258cff783fe7036d8a43033f830adfc60ec037382473548ac742b888292777"
        );
    }
}
