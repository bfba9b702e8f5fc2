//! One container's command line.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use hub_core::Key;
use k8s_openapi::api::core::v1::{Container, Pod, PodSpec};

use super::{Node, log_name};
use crate::variables::{self, expand};
use crate::{Process, binary, tool};

/// A debug build is not static.
const LIBRARIES: [&str; 4] = ["/lib", "/lib64", "/usr/lib", "/usr/lib64"];
const OURS: &str = "hub-etcd-backup";

fn image_name(container: &Container) -> &str {
    container
        .image
        .as_deref()
        .and_then(|image| image.rsplit('/').next()?.split([':', '@']).next())
        .unwrap_or_default()
}

pub fn has_known_images(pod: &Pod) -> bool {
    pod.spec
        .iter()
        .flat_map(|spec| &spec.containers)
        .all(|container| ["etcd", OURS].contains(&image_name(container)))
}

/// The child of this bubblewrap.
pub fn first_process(outer: u32) -> Option<u32> {
    let is_child = |id: &u32| {
        let stat = fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
        stat.rsplit_once(") ").and_then(|(_, fields)| fields.split(' ').nth(1)?.parse().ok()) == Some(outer)
    };
    fs::read_dir("/proc")
        .ok()?
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .find(is_child)
}

impl Node {
    /// `folder` has the pod's hosts file.
    pub(super) fn start(
        &self,
        pod: &Key,
        spec: &PodSpec,
        container: &Container,
        volumes: &HashMap<String, PathBuf>,
        folder: &Path,
    ) -> anyhow::Result<Process> {
        let user =
            spec.security_context.as_ref().and_then(|security| security.run_as_user).unwrap_or(0).to_string();
        let isolation = [
            "--unshare-user",
            "--unshare-pid",
            "--as-pid-1",
            "--die-with-parent",
            "--uid",
            &user,
            "--gid",
            &user,
        ];
        let mut line = Vec::from_iter(
            isolation
                .iter()
                .chain(&["--proc", "/proc", "--dev", "/dev", "--chdir", "/"])
                .map(ToString::to_string),
        );
        let mut mount = |how: &str, from: &Path, to: &str| {
            line.extend([how.to_owned(), from.display().to_string(), to.to_owned()])
        };
        for path in LIBRARIES {
            mount("--ro-bind-try", path.as_ref(), path);
        }
        // No name is ever looked up outside that file.
        fs::write(folder.join("nsswitch.conf"), "hosts: files\n")?;
        for file in ["hosts", "nsswitch.conf"] {
            mount("--ro-bind", &folder.join(file), &format!("/etc/{file}"));
        }
        if image_name(container) == OURS {
            let authorities = "/etc/ssl/certs/ca-certificates.crt";
            mount("--ro-bind-try", authorities.as_ref(), authorities);
            mount("--ro-bind", &binary(OURS)?, "/bin/program");
        } else {
            let etcd = tool("etcd")?;
            for program in ["etcd", "etcdctl", "etcdutl"] {
                mount("--ro-bind-try", &etcd.with_file_name(program), &format!("/usr/local/bin/{program}"));
            }
        }
        for each in container.volume_mounts.iter().flatten() {
            mount("--bind", volumes.get(&each.name).context("a mount has no volume")?, &each.mount_path);
        }
        if container
            .security_context
            .as_ref()
            .is_some_and(|security| security.read_only_root_filesystem == Some(true))
        {
            line.extend(["--remount-ro", "/"].map(str::to_owned));
        }
        let variables = self.variables(pod, container)?;
        let command = container.command.clone().unwrap_or_else(|| vec!["/bin/program".to_owned()]);
        line.extend(
            command
                .iter()
                .chain(container.args.iter().flatten())
                .map(|argument| expand(argument, &variables)),
        );
        self.sandbox.spawn_with(&log_name(pod, &container.name), &tool("bwrap")?, &line, &variables)
    }

    fn variables(&self, pod: &Key, container: &Container) -> anyhow::Result<Vec<(String, String)>> {
        let (address, port) =
            (self.address(pod).to_string(), self.api_server.port().unwrap_or_default().to_string());
        let given = [
            ("PATH", "/usr/local/bin:/bin"),
            ("KUBERNETES_SERVICE_HOST", self.api_server.host_str().unwrap_or_default()),
            ("KUBERNETES_SERVICE_PORT", &port),
            ("FLEETHUB_BIND_ADDRESS", &address),
        ];
        let given = Vec::from(given.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let namespace = pod.namespace.as_deref().unwrap_or_default();
        let fields =
            [("metadata.name", &*pod.name), ("metadata.namespace", namespace), ("status.podIP", &address)];
        variables::of(container, given, &fields)
    }
}
