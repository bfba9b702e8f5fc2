//! The connection to an API server: deadlines, a rate limit, and no writes without leadership.

mod collection;
mod discovery;
mod limiter;
mod scope;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Context;
use http::{Method, Request, Response, StatusCode};
use k8s_openapi::api::authorization::v1::SubjectAccessReview;
use k8s_openapi::api::core::v1::Namespace;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::client::Body;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::core::ApiResource;
use kube::{Config, Resource};
use parking_lot::{Mutex, RwLock};
use serde::Serialize;
use serde_json::{Value, json};
use tower::BoxError;

pub(crate) use collection::twin_name;
pub use collection::{Collection, Dependents};
pub use discovery::{Catalog, Discovery, ServedKind};
pub(crate) use limiter::Bucket;
use limiter::Limiter;
pub use scope::Scope;

use crate::runtime::{Fence, Metrics};
use crate::{Error, Key, Result};

/// How long the server may take to start its answer, and again to finish it. Watches only have to start.
const DEADLINE: Duration = Duration::from_secs(30);

/// Reads the named kubeconfig, else those in KUBECONFIG or the home folder, else the pod's own credentials.
pub async fn load_config(path: Option<&Path>) -> anyhow::Result<Config> {
    load_context(path, None).await
}

/// Like [`load_config`], with another context than the current one if one is named.
pub async fn load_context(path: Option<&Path>, context: Option<&str>) -> anyhow::Result<Config> {
    // A kubeconfig that is broken must not fall back to whatever cluster the pod runs in.
    let (mut kubeconfig, source) = match path {
        Some(path) => (read_kubeconfig(path)?, path.display().to_string()),
        None if std::env::var_os("KUBECONFIG").is_some_and(|paths| !paths.is_empty()) => (
            Kubeconfig::read().map_err(|error| unreadable("in KUBECONFIG", error))?,
            "in KUBECONFIG".to_owned(),
        ),
        None => match (Kubeconfig::read(), Config::incluster()) {
            (Ok(kubeconfig), _) => (kubeconfig, "~/.kube/config".to_owned()),
            (Err(KubeconfigError::FindPath | KubeconfigError::ReadConfig(..)), in_pod) => {
                return in_pod
                    .ok()
                    .filter(|_| context.is_none())
                    .context("no cluster to talk to: pass --kubeconfig or set KUBECONFIG");
            }
            (Err(error), _) => return Err(unreadable("~/.kube/config", error)),
        },
    };
    if let Some(context) = context {
        let is_known = kubeconfig.contexts.iter().any(|known| known.name == context);
        anyhow::ensure!(is_known, "the kubeconfig {source} has no context {context}");
        kubeconfig.current_context = Some(context.to_owned());
    }
    config_from(kubeconfig).await.with_context(|| format!("cannot use the kubeconfig {source}"))
}

pub fn read_kubeconfig(path: &Path) -> anyhow::Result<Kubeconfig> {
    Kubeconfig::read_from(path).map_err(|error| unreadable(&path.display().to_string(), error))
}

/// The YAML parser quotes the lines around a mistake, and those may hold a token.
fn unreadable(source: &str, error: KubeconfigError) -> anyhow::Error {
    let cause = match &error {
        KubeconfigError::ReadConfig(cause, _) => cause.to_string(),
        KubeconfigError::Parse(cause) => match cause.location() {
            Some(at) => format!("it is malformed at line {}, column {}", at.line(), at.column()),
            None => "it is malformed".to_owned(),
        },
        other => other.to_string(),
    };
    anyhow::anyhow!("cannot read the kubeconfig {source}: {cause}")
}

/// The settings of a kubeconfig's current context.
pub async fn config_from(kubeconfig: Kubeconfig) -> anyhow::Result<Config> {
    Ok(Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?)
}

/// What a controller's process imposes on its clients.
#[derive(Clone)]
pub(crate) struct Rules {
    pub qps: u32,
    pub burst: u32,
    pub fence: Fence,
    pub metrics: Arc<Metrics>,
}

pub(crate) const NOT_LEADING: &str = "this process is not the leader, so it does not write";

/// A connection to one API server. Clones share it.
#[derive(Clone)]
pub struct Client {
    kube: kube::Client,
    wire: Arc<Wire>,
}

struct Wire {
    /// The user agent, and so the field manager of writes that name none.
    program: String,
    transport: RwLock<kube::Client>,
    limits: Option<(Limiter, Rules)>,
    /// The error that every answer has been, and since when.
    streak: Mutex<Option<(StatusCode, Instant)>>,
    /// Whether the last request went unanswered.
    is_silent: AtomicBool,
}

impl Client {
    /// A client with deadlines but no rate limit, for tools and tests.
    pub fn new(config: Config, program: &str) -> anyhow::Result<Self> {
        Self::with_rules(config, program, None)
    }

    pub(crate) fn with_rules(config: Config, program: &str, rules: Option<Rules>) -> anyhow::Result<Self> {
        let wire = Arc::new(Wire {
            program: program.to_owned(),
            transport: RwLock::new(transport(config, program)?),
            limits: rules.map(|rules| (Limiter::new(rules.qps, rules.burst), rules)),
            streak: Mutex::default(),
            is_silent: AtomicBool::default(),
        });
        let service = {
            let wire = wire.clone();
            tower::service_fn(move |request| wire.clone().send(request))
        };
        Ok(Self { kube: kube::Client::new(service, "default"), wire })
    }

    /// A client with other settings, under the same rules as this one.
    pub fn sibling(&self, config: Config) -> anyhow::Result<Self> {
        Self::with_rules(
            config,
            &self.wire.program,
            self.wire.limits.as_ref().map(|(_, rules)| rules.clone()),
        )
    }

    /// Asks the server whether `subject`, a SubjectAccessReview's user and groups, may do `action`.
    pub async fn allows(&self, subject: &impl Serialize, action: Value) -> Result<bool> {
        let mut spec = json!(subject);
        spec["resourceAttributes"] = action;
        let review = self.of::<SubjectAccessReview>().create(None, &json!({"spec": spec})).await?;
        Ok(review.parse::<Value>()?["status"]["allowed"] == true)
    }

    /// Whether the kind's CRD is going or gone. That deletes all its objects, and nobody means the members'
    /// workloads by it.
    pub async fn is_uninstalling(&self, kind: &ApiResource) -> Result<bool> {
        self.is_going::<CustomResourceDefinition>(&format!("{}.{}", kind.plural, kind.group)).await
    }

    /// Whether the namespace is going or gone.
    pub async fn is_terminating(&self, namespace: &str) -> Result<bool> {
        self.is_going::<Namespace>(namespace).await
    }

    async fn is_going<K: Resource<DynamicType = ()>>(&self, name: &str) -> Result<bool> {
        Ok(self.of::<K>().metadata_only().get(&Key::named(name)).await?.is_none_or(|live| live.is_deleting()))
    }

    /// Switches to new credentials. Running watches take them up when they next connect.
    pub fn reconfigure(&self, config: Config) -> anyhow::Result<()> {
        *self.wire.transport.write() = transport(config, &self.wire.program)?;
        *self.wire.streak.lock() = None;
        Ok(())
    }

    /// For how long every answer has been that the credentials are not valid.
    pub fn rejected_for(&self) -> Duration {
        self.answered_for(StatusCode::UNAUTHORIZED)
    }

    /// For how long every answer has been that the credentials open nothing.
    pub fn forbidden_for(&self) -> Duration {
        self.answered_for(StatusCode::FORBIDDEN)
    }

    /// Whether the last request, of a watch too, got no answer, or was told that the credentials are not valid.
    pub fn is_cut_off(&self) -> bool {
        self.wire.is_silent.load(Ordering::Relaxed) || !self.rejected_for().is_zero()
    }

    fn answered_for(&self, code: StatusCode) -> Duration {
        self.wire
            .streak
            .lock()
            .filter(|(answer, _)| *answer == code)
            .map(|(_, since)| since.elapsed())
            .unwrap_or_default()
    }

    /// Under leader election: when this process began to lead, or went on after an outage.
    pub fn leading_since(&self) -> Option<Instant> {
        self.wire.limits.as_ref()?.1.fence.opened_at()
    }

    /// The objects of the kind `K`.
    pub fn of<K: Resource<DynamicType = ()>>(&self) -> Collection {
        self.collection(ApiResource::erase::<K>(&()))
    }

    /// See [`Collection::with_twin`].
    pub fn twins<K: Resource<DynamicType = ()>>(&self) -> Collection {
        self.of::<K>().with_twin()
    }

    /// The objects of a kind that is known only at run time.
    pub fn collection(&self, kind: ApiResource) -> Collection {
        Collection::new(self.clone(), kind)
    }

    /// Gets a path that is not an object's, such as `/version`.
    pub async fn get_path(&self, path: &str) -> Result<String> {
        self.send(Request::get(path), Vec::new()).await
    }

    pub(crate) fn kube(&self) -> kube::Client {
        self.kube.clone()
    }

    pub(crate) fn metrics(&self) -> Option<&Metrics> {
        self.wire.limits.as_ref().map(|(_, rules)| &*rules.metrics)
    }

    async fn send(&self, request: http::request::Builder, body: Vec<u8>) -> Result<String> {
        let request = request.body(body).map_err(|error| Error::Transport(error.to_string()))?;
        match tokio::time::timeout(2 * DEADLINE, self.kube.request_text(request)).await {
            Ok(answer) => Ok(answer?),
            Err(_) => Err(Error::Transport("the API server did not finish its answer in time".to_owned())),
        }
    }
}

impl Wire {
    async fn send(self: Arc<Self>, request: Request<Body>) -> Result<Response<Body>, BoxError> {
        let method = request.method().clone();
        if let Some((limiter, rules)) = &self.limits {
            limiter.acquire().await;
            // Checked after the wait, as late as possible.
            if method != Method::GET && !rules.fence.is_open() {
                return Err(NOT_LEADING.into());
            }
        }
        let transport = self.transport.read().clone();
        let response = tokio::time::timeout(DEADLINE, transport.send(request)).await;
        let status = response.as_ref().ok().and_then(|response| Some(response.as_ref().ok()?.status()));
        self.is_silent.store(status.is_none_or(|code| code.is_server_error()), Ordering::Relaxed);
        {
            let mut streak = self.streak.lock();
            *streak = status.filter(StatusCode::is_client_error).map(|code| {
                streak.filter(|(earlier, _)| *earlier == code).unwrap_or_else(|| (code, Instant::now()))
            });
        }
        if let Some((_, rules)) = &self.limits {
            let code = status.as_ref().map_or("none", StatusCode::as_str);
            rules.metrics.api_requests.with_label_values(&[method.as_str(), code]).inc();
        }
        Ok(response.map_err(|_| format!("no answer within {} s", DEADLINE.as_secs()))??)
    }
}

/// Without this, a dependency that brings a second provider, or none, makes TLS panic.
pub fn install_tls_provider() {
    // It fails only if done already.
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is the lighter build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

fn transport(mut config: Config, program: &str) -> anyhow::Result<kube::Client> {
    install_tls_provider();
    // A retry inside the client would repeat an old decision, and pass the fence only once.
    config.default_retry = false;
    config.headers.push((http::header::USER_AGENT, format!("{program}/{}", crate::VERSION).parse()?));
    kube::Client::try_from(config).context("cannot set up the connection to the API server")
}
