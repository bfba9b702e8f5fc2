//! The real controllers, started on more pairs than a real API server holds on a small machine.
//!
//! A real hub places everything on one member. A gateway then shows that member's objects once for each of thousands.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use futures::future::try_join_all;
use http::{Method, Request, Response};
use http_body_util::BodyExt;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::rig::{member_name, with_rig};
use super::{load, report};
use crate::Process;
use crate::gateway::{self, Body, Gateway, Handler, Upstream};

const READY_BUDGET: Duration = Duration::from_secs(30);
const MEMORY_BUDGET_MIB: f64 = 500.0;

pub async fn run(members: usize, placements: usize) -> anyhow::Result<()> {
    with_rig(async |rig| {
        rig.join(1).await?;
        let apps = load::names("app", placements);
        rig.prepare(&apps).await?;
        rig.place(&apps).await?;
        rig.take_writes().await?;

        let replayer = Arc::new(Replayer { members, open: Mutex::default() });
        let gateway = Gateway::start(&rig.fleet.hub, replayer).await?;
        rig.fleet.pods.values().try_for_each(|pod| gateway.divert(pod, &rig.fleet.hub))?;
        let began = Instant::now();
        rig.fleet.start_controllers()?;
        try_join_all(rig.fleet.controllers.values().map(Process::leads)).await?;
        println!("{members} members x {placements} placements, replayed: leading in {:.1?}", began.elapsed());
        // The placements' own counts prove that the controllers hold every pair.
        rig.available(&apps, "0", members).await?;
        rig.fleet.settle().await?;
        let ready = began.elapsed();
        println!("every pair is counted, and every queue is empty, in {ready:.1?}");
        report::print_writes(&rig.take_writes().await?);
        let peaks = rig.take_peak_memory()?;
        report::print_memory(&peaks);
        ensure!(
            ready <= READY_BUDGET && report::mib(peaks.values().sum()) <= MEMORY_BUDGET_MIB,
            "the budgets are {READY_BUDGET:?} and {MEMORY_BUDGET_MIB} MiB"
        );
        Ok(())
    })
    .await
}

/// Multiplies lists. Watches and all other requests are the real server's.
struct Replayer {
    members: usize,
    /// The lists that have further pages, by their `continue` token.
    open: Mutex<HashMap<String, List>>,
}

struct List {
    /// Without its items.
    envelope: Value,
    /// Each item, with how many of its copies are still to be sent.
    items: Vec<(String, usize)>,
}

impl Handler for Replayer {
    async fn handle(
        &self,
        mut request: Request<Vec<u8>>,
        upstream: &Upstream,
    ) -> anyhow::Result<Response<Body>> {
        if request.method() != Method::GET || gateway::is_watch(&request) {
            return upstream.send(request).await;
        }
        let mut query: HashMap<_, _> =
            form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes())
                .into_owned()
                .collect();
        let limit = query.remove("limit").map_or(Ok(usize::MAX), |limit| limit.parse())?;
        let mut list = if let Some(token) = query.get("continue") {
            self.open.lock().remove(token).context("no such list is open")?
        } else {
            let unpaged = form_urlencoded::Serializer::new(String::new()).extend_pairs(&query).finish();
            *request.uri_mut() = format!("{}?{unpaged}", request.uri().path()).parse()?;
            let (head, body) = upstream.send(request).await?.into_parts();
            let answer: Value = serde_json::from_slice(&body.collect().await?.to_bytes())?;
            if !answer["items"].is_array() {
                return gateway::json_answer(head.status.as_u16(), answer.to_string());
            }
            List::new(answer, self.members)
        };
        let items = list.take(limit);
        let token = (!list.items.is_empty()).then(|| fastrand::u64(..).to_string());
        list.envelope["metadata"]["continue"] = json!(token);
        let page = format!(
            "{},\"items\":[{items}]}}",
            list.envelope.to_string().strip_suffix('}').unwrap_or_default()
        );
        self.open.lock().extend(token.map(|token| (token, list)));
        gateway::json_answer(200, page)
    }
}

impl List {
    fn new(mut envelope: Value, members: usize) -> Self {
        let items = envelope.as_object_mut().and_then(|list| list.remove("items")).unwrap_or_default();
        let is_original = |name: &Value| name.as_str().is_some_and(|name| name.contains(&member_name(0)));
        let copies = |item: &Value| {
            if ["name", "namespace"].iter().any(|field| is_original(&item["metadata"][field])) {
                members
            } else {
                1
            }
        };
        let items = items.as_array().into_iter().flatten().map(|item| (item.to_string(), copies(item)));
        Self { items: items.collect(), envelope }
    }

    /// The next items, with commas between them.
    fn take(&mut self, limit: usize) -> String {
        let (mut page, original) = (Vec::new(), member_name(0));
        while page.len() < limit
            && let Some((item, left)) = self.items.last_mut()
        {
            *left = left.saturating_sub(1);
            page.push(item.replace(&original, &member_name(*left)));
            if *left == 0 {
                self.items.pop();
            }
        }
        page.join(",")
    }
}
