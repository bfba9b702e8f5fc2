//! The rules by which handlers follow one another.

use std::time::{Duration, Instant};

use crate::failure::Result;

const ATTEMPTS: usize = 3;

/// How a handler ended, if not by failing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flow {
    Done,
    /// It stopped early for something that is not ready. The later handlers run.
    Wait,
    /// The later handlers run, but a deleted object keeps its finalizer.
    KeepFinalizer,
    /// No later handler runs, and the finalizer stays.
    Cancel,
}

#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub is_waiting: bool,
    pub keeps_finalizer: bool,
}

/// What the pipeline runs: a pass, or a script in a test.
pub trait Handlers {
    type Handler: Copy;

    /// Between two attempts.
    const PAUSE: Duration;

    fn handle(&mut self, handler: Self::Handler) -> impl Future<Output = Result<Flow>> + Send;

    /// Called once for a handler, with the time of all its attempts.
    fn measure(&mut self, handler: Self::Handler, took: Duration);
}

pub async fn run<H: Handlers>(handlers: &mut H, order: &[H::Handler]) -> Result<Outcome> {
    let mut outcome = Outcome::default();
    for &handler in order {
        let began = Instant::now();
        let mut result = handlers.handle(handler).await;
        for _ in 1..ATTEMPTS {
            if result.as_ref().is_err_and(|failure| failure.is_worth_retrying()) {
                tokio::time::sleep(H::PAUSE).await;
                result = handlers.handle(handler).await;
            }
        }
        handlers.measure(handler, began.elapsed());
        let flow = result?;
        outcome.is_waiting |= flow != Flow::Done;
        outcome.keeps_finalizer |= matches!(flow, Flow::KeepFinalizer | Flow::Cancel);
        if flow == Flow::Cancel {
            break;
        }
    }
    Ok(outcome)
}

#[cfg(test)]
mod tests {
    use hub_core::{Error, Refusal};

    use super::*;
    use crate::failure::Failure;

    /// What the first of two handlers answers in turn, and a trace of attempts and measurements.
    struct Script(Vec<Result<Flow>>, String);

    impl Handlers for Script {
        type Handler = char;
        const PAUSE: Duration = Duration::ZERO;

        async fn handle(&mut self, handler: char) -> Result<Flow> {
            self.1.push(handler);
            if handler == 'a' { self.0.remove(0) } else { Ok(Flow::Done) }
        }

        fn measure(&mut self, _: char, _: Duration) {
            self.1.push('.');
        }
    }

    async fn play(answers: Vec<Result<Flow>>) -> (String, Option<(bool, bool)>) {
        let mut script = Script(answers, String::new());
        let outcome = run(&mut script, &['a', 'b']).await.ok();
        (script.1, outcome.map(|outcome| (outcome.is_waiting, outcome.keeps_finalizer)))
    }

    #[tokio::test]
    async fn each_ending_decides_on_the_later_handlers_and_the_finalizer() {
        for (flow, trace, outcome) in [
            (Flow::Done, "a.b.", (false, false)),
            (Flow::Wait, "a.b.", (true, false)),
            (Flow::KeepFinalizer, "a.b.", (true, true)),
            (Flow::Cancel, "a.", (true, true)),
        ] {
            assert_eq!(play(vec![Ok(flow)]).await, (trace.to_owned(), Some(outcome)));
        }
    }

    #[tokio::test]
    async fn three_attempts_are_one_operation_and_some_failures_get_only_one() {
        let failing = || Err(Failure::azure("Busy", ""));
        assert_eq!(play(vec![failing(), failing(), Ok(Flow::Done)]).await.0, "aaa.b.");
        assert_eq!(play(vec![failing(), failing(), failing()]).await, ("aaa.".to_owned(), None));
        for failure in [
            Failure::Throttled(Duration::MAX),
            Refusal::new("Bad", "").into(),
            Error::NotYet(String::new()).into(),
            Error::Api(serde_json::from_str(r#"{"code": 409, "reason": "Conflict"}"#).unwrap()).into(),
        ] {
            assert_eq!(play(vec![Err(failure)]).await, ("a.".to_owned(), None));
        }
    }
}
