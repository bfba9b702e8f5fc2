//! A running controller's probes and metrics.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use anyhow::Context;

use crate::{Process, until};

impl Process {
    /// The status code and body of a page on a controller's admin port, whose address it has logged.
    pub fn admin_page(&self, path: &str) -> anyhow::Result<(u16, String)> {
        let log = self.log();
        let address = log.split_once("address=").and_then(|(_, rest)| rest.split_whitespace().next());
        let mut stream = TcpStream::connect(
            address.with_context(|| format!("{} has logged no address:\n{log}", self.name))?,
        )?;
        stream.set_read_timeout(Some(Duration::from_secs(10)))?;
        stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes())?;
        let mut answer = String::new();
        stream.read_to_string(&mut answer)?;
        let (head, body) = answer.split_once("\r\n\r\n").context("the answer has no body")?;
        Ok((head.split(' ').nth(1).context("the answer has no status")?.parse()?, body.to_owned()))
    }

    pub async fn ready(&self) -> anyhow::Result<()> {
        until(&format!("{} is ready", self.name), async || Ok(self.admin_page("/readyz")?.0 == 200)).await
    }

    pub async fn leads(&self) -> anyhow::Result<()> {
        self.ready().await?;
        until(&format!("{} leads", self.name), async || Ok(self.metric("fleethub_leader")? == 1.0)).await
    }

    /// The sum of a metric's series that start with `prefix`.
    pub fn metric(&self, prefix: &str) -> anyhow::Result<f64> {
        let page = self.admin_page("/metrics")?.1;
        Ok(page
            .lines()
            .filter(|line| line.starts_with(prefix))
            .filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok())
            .sum())
    }
}
