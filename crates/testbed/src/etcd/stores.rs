//! MinIO and Azurite, on loopback and with static keys.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hub_core::Timestamp;
use ring::hmac;
use serde_json::json;

use super::Lab;
use super::http_client;
use crate::free_port;
use crate::{Authority, Output, Process, eventually, tool};

const ACCOUNT: &str = "tester";
const KEY: &str = "bm90IGEgc2VjcmV0IGF0IGFsbA==";

pub struct Emulator {
    /// For the container `bucket` in it.
    pub lab: Lab,
    /// The folder that stands in for the mounted Secret.
    pub secret: PathBuf,
    pub url: String,
    pub process: Process,
}

impl Emulator {
    /// Over TLS.
    pub async fn s3(lab: &Lab) -> anyhow::Result<Self> {
        let authority = Authority::new("minio")?;
        let emulator = Self::minio(lab, Some(&authority)).await?;
        fs::write(emulator.secret.join("trustedCaCert"), authority.own().certificate)?;
        Ok(emulator)
    }

    async fn minio(lab: &Lab, authority: Option<&Authority>) -> anyhow::Result<Self> {
        let certificates = lab.new_folder();
        fs::create_dir(&certificates)?;
        if let Some(pair) = authority.map(Authority::server).transpose()? {
            fs::write(certificates.join("public.crt"), pair.certificate)?;
            fs::write(certificates.join("private.key"), pair.key)?;
        }
        let (address, data) = (format!("127.0.0.1:{}", free_port()), lab.new_folder());
        fs::create_dir_all(data.join("bucket"))?;
        let settings = [
            ("MINIO_ROOT_USER", ACCOUNT),
            ("MINIO_ROOT_PASSWORD", KEY),
            ("MINIO_UPDATE", "off"),
            ("MINIO_BROWSER", "off"),
        ];
        let variables =
            [lab.variables.clone(), settings.map(|(name, value)| (name.to_owned(), value.to_owned())).into()]
                .concat();
        let process = lab.sandbox.spawn_with(
            "minio",
            &tool("minio")?,
            &[
                "server",
                "--certs-dir",
                &certificates.display().to_string(),
                "--address",
                &address,
                &data.display().to_string(),
            ],
            &variables,
        )?;
        let url = format!("{}://{address}", if authority.is_some() { "https" } else { "http" });
        let trusted = authority
            .map(|authority| reqwest::Certificate::from_pem(authority.own().certificate.as_bytes()))
            .transpose()?;
        let client = http_client().tls_certs_only(trusted).build()?;
        eventually("MinIO is ready", async || {
            Ok(client.get(format!("{url}/minio/health/cluster")).send().await?.error_for_status()?)
        })
        .await?;
        let keys = [
            ("region", "us-east-1"),
            ("accessKeyID", ACCOUNT),
            ("secretAccessKey", KEY),
            ("endpoint", &url),
            ("s3ForcePathStyle", "true"),
        ];
        let (lab, secret) = mounted(lab, "S3", ("AWS", ""), &keys)?;
        Ok(Self { lab, secret, url, process })
    }

    /// MinIO without authentication. GCS's XML API, which the program uses, is modelled on S3.
    pub async fn gcs(lab: &Lab) -> anyhow::Result<Self> {
        let Self { url, process, .. } = Self::minio(lab, None).await?;
        let everything = json!({"Effect": "Allow", "Principal": "*", "Action": "s3:*", "Resource": ["arn:aws:s3:::bucket", "arn:aws:s3:::bucket/*"]});
        let policy = json!({"Version": "2012-10-17", "Statement": [everything]}).to_string();
        let signed = [
            "--aws-sigv4",
            "aws:amz:us-east-1:s3",
            "--user",
            &format!("{ACCOUNT}:{KEY}"),
            "--header",
            "x-amz-content-sha256: UNSIGNED-PAYLOAD",
        ];
        let request = [
            "--fail-with-body",
            "--silent",
            "--request",
            "PUT",
            "--data",
            &policy,
            &format!("{url}/bucket?policy="),
        ];
        Output::of(Path::new("/usr/bin/curl"), &[&signed[..], &request].concat()).await?.ok()?;
        let keys = [
            ("serviceaccount.json", r#"{"type": "service_account"}"#),
            ("storageAPIEndpoint", &format!("{url}/storage/v1/")),
        ];
        let (lab, secret) = mounted(lab, "GCS", ("GOOGLE", keys[0].0), &keys)?;
        Ok(Self { lab, secret, url, process })
    }

    pub async fn abs(lab: &Lab) -> anyhow::Result<Self> {
        let port = free_port().to_string();
        let arguments = [
            "--blobHost",
            "127.0.0.1",
            "--blobPort",
            &port,
            "--inMemoryPersistence",
            "--disableTelemetry",
            "--skipApiVersionCheck",
            "--silent",
        ];
        let variables = [
            ("PATH".to_owned(), std::env::var("PATH").context("PATH has to lead to node")?),
            ("AZURITE_ACCOUNTS".to_owned(), format!("{ACCOUNT}:{KEY}")),
        ];
        let process = lab.sandbox.spawn_with("azurite", &tool("azurite-blob")?, &arguments, &variables)?;
        let url = format!("http://127.0.0.1:{port}/{ACCOUNT}/");
        eventually("Azurite has made the container", async || create_container(&url).await).await?;
        let (mut lab, secret) =
            mounted(lab, "ABS", ("AZURE", ""), &[("storageAccount", ACCOUNT), ("storageKey", KEY)])?;
        lab.store.push(format!("--store-endpoint-override={url}"));
        Ok(Self { lab, secret, url, process })
    }
}

async fn create_container(url: &str) -> anyhow::Result<()> {
    let (date, version) = (Timestamp::now().strftime("%a, %d %b %Y %T GMT").to_string(), "2023-11-03");
    let signed = format!(
        "PUT{}x-ms-date:{date}\nx-ms-version:{version}\n/{ACCOUNT}/{ACCOUNT}/bucket\nrestype:container",
        "\n".repeat(12)
    );
    let signature = STANDARD
        .encode(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &STANDARD.decode(KEY)?), signed.as_bytes()));
    let request = http_client()
        .build()?
        .put(format!("{url}bucket?restype=container"))
        .header("x-ms-date", date)
        .header("x-ms-version", version);
    request
        .header("authorization", format!("SharedKey {ACCOUNT}:{signature}"))
        .send()
        .await?
        .error_for_status()?;
    Ok(())
}

/// `variable` is how its name starts, and the file that it names within the Secret.
fn mounted(
    lab: &Lab,
    provider: &str,
    variable: (&str, &str),
    keys: &[(&str, &str)],
) -> anyhow::Result<(Lab, PathBuf)> {
    let (mut lab, secret) = (lab.clone(), lab.new_folder());
    fs::create_dir(&secret)?;
    keys.iter().try_for_each(|(key, value)| fs::write(secret.join(key), format!("{value}\n")))?;
    lab.variables.push((
        format!("{}_APPLICATION_CREDENTIALS", variable.0),
        secret.join(variable.1).display().to_string(),
    ));
    lab.store[0] = format!("--storage-provider={provider}");
    Ok((lab, secret))
}
