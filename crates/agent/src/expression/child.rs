//! The child's side: one question from standard input, and its answer on standard output.

use std::process::ExitCode;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::{Value, json};

use super::{Question, cel, jq};

pub const ARGUMENT: &str = "--evaluate-expression";
pub const CPU_SECONDS: u64 = 1;
pub const MEMORY_MIB: u64 = 64;

/// Answers, if this process was started as an evaluator.
pub fn serve_if_asked() -> Option<ExitCode> {
    (std::env::args_os().nth(1)? == ARGUMENT)
        .then(|| serve().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
}

fn serve() -> anyhow::Result<()> {
    for (resource, most) in
        [(Resource::Core, 0), (Resource::Cpu, CPU_SECONDS), (Resource::Data, MEMORY_MIB << 20)]
    {
        let most = Some(most.min(getrlimit(resource).maximum.unwrap_or(most)));
        setrlimit(resource, Rlimit { current: most, maximum: most })?;
    }
    let (question, object): (Question, Value) =
        serde_json::from_str(&std::io::read_to_string(std::io::stdin())?)?;
    let answer = match question {
        Question::Cel(rule) => json!(cel::evaluate(&rule, &object)),
        Question::JqPaths(expressions) => json!(jq::paths(&expressions, &object)),
    };
    Ok(serde_json::to_writer(std::io::stdout().lock(), &answer)?)
}
