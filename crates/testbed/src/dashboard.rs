//! `hubctl dashboard`, and its pages without a browser.

use anyhow::{Context, ensure};
use reqwest::header::{COOKIE, ORIGIN, SET_COOKIE};
use reqwest::{Method, RequestBuilder, redirect};

use crate::etcd::http_client;
use crate::{Fleet, Process, binary, eventually};

impl Fleet {
    /// As the hub's administrator.
    pub async fn start_dashboard(&self, flags: &[&str]) -> anyhow::Result<Dashboard> {
        let arguments = [&["--kubeconfig", &self.hub.kubeconfig, "dashboard"], flags].concat();
        let process = self.sandbox.spawn(
            &format!("dashboard-{:x}", fastrand::u32(..)),
            &binary("hubctl")?,
            &arguments,
        )?;
        process.logs("token=").await?;
        Ok(Dashboard { process })
    }
}

pub struct Dashboard {
    pub process: Process,
}

impl Dashboard {
    /// The link that has not been used yet.
    pub async fn link(&self) -> anyhow::Result<String> {
        eventually("a link is printed", async || {
            let log = self.process.log();
            let last = log.strip_suffix('\n').and_then(|log| log.lines().next_back());
            Ok(last.filter(|line| line.starts_with("http")).context("not yet")?.to_owned())
        })
        .await
    }

    pub async fn enter(&self) -> anyhow::Result<Visitor> {
        let link = self.link().await?;
        let (origin, path) = link.split_at(link.find("/enter").context("the link leads elsewhere")?);
        let visitor = Visitor::new(origin, None)?;
        let answer = visitor.request(Method::GET, path).send().await?;
        let cookie = answer.headers().get(SET_COOKIE).context("the link has given no cookie")?.to_str()?;
        Ok(Visitor {
            credential: cookie.split(';').next().map(|cookie| (COOKIE.to_string(), cookie.to_owned())),
            ..visitor
        })
    }
}

pub struct Visitor {
    pub origin: String,
    client: reqwest::Client,
    /// A header's name and value.
    credential: Option<(String, String)>,
}

impl Visitor {
    pub fn new(origin: &str, credential: Option<(&str, &str)>) -> anyhow::Result<Self> {
        let client = http_client().redirect(redirect::Policy::none()).build()?;
        Ok(Self {
            origin: origin.to_owned(),
            client,
            credential: credential.map(|(name, value)| (name.to_owned(), value.to_owned())),
        })
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request(method, format!("{}{path}", self.origin));
        self.credential.iter().fold(request, |request, (name, value)| request.header(name, value))
    }

    /// The status code and the HTML.
    pub async fn get(&self, path: &str) -> anyhow::Result<(u16, String)> {
        let answer = self.request(Method::GET, path).send().await?;
        Ok((answer.status().as_u16(), answer.text().await?))
    }

    /// Waits until the page has all of `parts`, and returns it.
    pub async fn sees(&self, path: &str, parts: &[&str]) -> anyhow::Result<String> {
        eventually(&format!("{path} has {parts:?}"), async || {
            let (code, page) = self.get(path).await?;
            ensure!(
                code == 200 && parts.iter().all(|part| page.contains(part)),
                "it is {code}: {page:.6000}"
            );
            Ok(page)
        })
        .await
    }

    /// What the button with this label sends, on the page that confirms an action.
    pub async fn seal(&self, path: &str, label: &str) -> anyhow::Result<String> {
        let button = format!("\">{label}");
        let page = self.sees(path, &[&button]).await?;
        Ok(page
            .split(&button)
            .next()
            .and_then(|before| before.rsplit('"').next())
            .unwrap_or_default()
            .to_owned())
    }

    pub async fn post(&self, path: &str, seal: &str) -> anyhow::Result<(u16, String)> {
        let answer = self
            .request(Method::POST, path)
            .header(ORIGIN, &self.origin)
            .body(format!("seal={seal}"))
            .send()
            .await?;
        Ok((answer.status().as_u16(), answer.text().await?))
    }

    /// Confirms an action.
    pub async fn act(&self, path: &str, label: &str) -> anyhow::Result<()> {
        let (code, page) = self.post(path, &self.seal(path, label).await?).await?;
        ensure!(code == 303, "{path} has answered {code}: {page}");
        Ok(())
    }
}
