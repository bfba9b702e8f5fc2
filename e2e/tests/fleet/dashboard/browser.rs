//! Headless Chromium, which can reach nothing but loopback.

use anyhow::{Result, ensure};
use fantoccini::{Client, ClientBuilder, Locator};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use testbed::{Process, Sandbox, eventually, tool};

use crate::world::text;

pub struct Browser {
    pub page: Client,
    _driver: Process,
}

impl Browser {
    pub async fn start(sandbox: &Sandbox) -> Result<Self> {
        let name = format!("chromium-{:x}", fastrand::u32(..));
        let home = sandbox.path(&name).display().to_string();
        let variables = [("PATH".to_owned(), std::env::var("PATH")?), ("HOME".to_owned(), home.clone())];
        let driver = sandbox.spawn_with(&name, &tool("chromedriver")?, &["--port=0"], &variables)?;
        let port =
            eventually("chromedriver listens", async || driver.logged_between("successfully on port ", "."))
                .await?;
        let profile = format!("--user-data-dir={home}");
        let mut arguments = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--no-first-run",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*",
            "--window-size=1280,1000",
            &profile,
        ];
        // As root it does not start otherwise.
        arguments.extend(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
        let options = json!({"binary": tool("chromium")?.canonicalize()?, "args": arguments});
        let mut builder = ClientBuilder::new(HttpConnector::new());
        builder.capabilities([("goog:chromeOptions".to_owned(), options)].into_iter().collect());
        Ok(Self { page: builder.connect(&format!("http://127.0.0.1:{port}")).await?, _driver: driver })
    }

    pub async fn evaluate(&self, expression: &str) -> Result<Value> {
        Ok(self.page.execute(&format!("return {expression}"), Vec::new()).await?)
    }

    /// Waits until an element is shown with this text, and returns all of its text.
    pub async fn shows(&self, selector: &str, part: &str) -> Result<String> {
        eventually(&format!("{selector} shows {part:?}"), async || {
            let shown = self.page.find(Locator::Css(selector)).await?.text().await?;
            ensure!(shown.contains(part), "it shows {shown:?}");
            Ok(shown)
        })
        .await
    }

    pub async fn count(&self, selector: &str) -> Result<usize> {
        Ok(self.page.find_all(Locator::Css(selector)).await?.len())
    }

    pub async fn click(&self, selector: &str) -> Result<()> {
        eventually(&format!("{selector} is clicked"), async || {
            Ok(self.page.find(Locator::Css(selector)).await?.click().await?)
        })
        .await
    }

    /// Types into whatever has the focus, and returns the id of what has it then.
    pub async fn press(&self, keys: &str) -> Result<String> {
        self.page.active_element().await?.send_keys(keys).await?;
        Ok(text(&self.evaluate("document.activeElement.id").await?).to_owned())
    }

    /// From the page that asks for a token.
    pub async fn sign_in(&self, token: &str) -> Result<()> {
        self.shows("h1", "Sign in").await?;
        self.page.find(Locator::Id("token")).await?.send_keys(token).await?;
        self.click("main button").await?;
        self.shows("header", "Sign out").await.map(drop)
    }

    pub async fn close(self) -> Result<()> {
        Ok(self.page.close().await?)
    }
}
