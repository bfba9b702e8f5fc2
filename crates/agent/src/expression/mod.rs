//! Evaluates a work's CEL and jq.
//!
//! Neither interpreter can be stopped or given a budget, and an expression can loop, recurse or allocate
//! without end. So each evaluation runs in a child process of the same program, under the kernel's limits.

mod cel;
mod child;
mod jq;
mod rewrite;

use std::collections::HashMap;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use hub_core::hash;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::Semaphore;

pub use cel::{Rule, Ruling};
pub use child::serve_if_asked;

/// For a child that does not even get the processor.
const DEADLINE: Duration = Duration::from_secs(30);
const LONGEST_ANSWER: u64 = 1 << 20;
/// How long an expression that broke the limits is not tried again on the same object.
const BANNED_FOR: Duration = Duration::from_secs(300);
/// On how many objects it may do so before it is tried on none, since each try holds up its work.
const STRIKES: usize = 3;

#[derive(Serialize, Deserialize)]
enum Question {
    Cel(Rule),
    JqPaths(Vec<String>),
}

#[derive(Debug)]
pub enum Failure {
    /// The expression is at fault.
    Expression(String),
    /// The agent is. Trying again may help.
    Internal(String),
}

pub struct Evaluator {
    /// Bounds the memory of all children together.
    turns: Semaphore,
    /// By the hashes of the question and of the object's name.
    banned: Mutex<HashMap<[String; 2], Instant>>,
}

impl Default for Evaluator {
    fn default() -> Self {
        Self { turns: Semaphore::new(2), banned: Mutex::default() }
    }
}

impl Evaluator {
    pub async fn rule(&self, rule: Rule, object: &Value) -> Result<Ruling, Failure> {
        self.ask(&Question::Cel(rule), object).await
    }

    /// The parts of `object` that jq path expressions select, each as a list of keys and indexes.
    pub async fn paths(&self, expressions: Vec<String>, object: &Value) -> Result<Vec<Vec<Value>>, Failure> {
        self.ask(&Question::JqPaths(expressions), object).await
    }

    fn is_banned(&self, case: &[String; 2]) -> bool {
        let mut banned = self.banned.lock();
        banned.retain(|_, since| since.elapsed() < BANNED_FOR);
        banned.contains_key(case)
            || banned.keys().filter(|[question, _]| *question == case[0]).count() >= STRIKES
    }

    async fn ask<T: DeserializeOwned>(&self, question: &Question, object: &Value) -> Result<T, Failure> {
        let metadata = &object["metadata"];
        let case = [
            hash::of_json(question),
            hash::of_json(&[&object["kind"], &metadata["namespace"], &metadata["name"]]),
        ];
        if !self.is_banned(&case) {
            let _turn = self.turns.acquire().await;
            let answer = tokio::time::timeout(DEADLINE, run_child(question, object)).await;
            let answer = answer.map_err(std::io::Error::from).flatten();
            match answer.map_err(|error| Failure::Internal(format!("the evaluator failed: {error}")))? {
                Some(answer) => return answer.map_err(Failure::Expression),
                None => self.banned.lock().insert(case, Instant::now()),
            };
        }
        Err(Failure::Expression(format!(
            "the expression was stopped at its limit of {} s of processor time or {} MiB of memory",
            child::CPU_SECONDS,
            child::MEMORY_MIB
        )))
    }
}

/// None means that the child broke a limit.
async fn run_child<T: DeserializeOwned>(
    question: &Question,
    object: &Value,
) -> std::io::Result<Option<Result<T, String>>> {
    let mut command = tokio::process::Command::from(hub_core::own_program());
    // jq can read the environment, and a panic's message could quote the object.
    command
        .arg(child::ARGUMENT)
        .env_clear()
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = command.kill_on_drop(true).spawn()?;
    let mut answer = Vec::new();
    if let (Some(mut input), Some(output)) = (child.stdin.take(), child.stdout.take()) {
        input.write_all(&serde_json::to_vec(&(question, object))?).await?;
        drop(input);
        output.take(LONGEST_ANSWER).read_to_end(&mut answer).await?;
    }
    if child.wait().await?.signal().is_some() {
        return Ok(None);
    }
    Ok(Some(
        serde_json::from_slice(&answer)
            .unwrap_or_else(|_| Err("the expression cannot be evaluated".to_owned())),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expression_is_banned_where_it_ran_away_and_everywhere_after_three_objects() {
        let evaluator = Evaluator::default();
        let case = |question: &str, object: &str| [question.to_owned(), object.to_owned()];
        for object in ["a", "b", "c"] {
            assert!(!evaluator.is_banned(&case("endless", object)));
            evaluator.banned.lock().insert(case("endless", object), Instant::now());
            assert!(evaluator.is_banned(&case("endless", object)));
        }
        assert!(evaluator.is_banned(&case("endless", "d")));
        assert!(!evaluator.is_banned(&case("fine", "a")));
    }
}
