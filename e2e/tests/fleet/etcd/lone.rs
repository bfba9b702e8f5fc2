//! A cluster of one, whose only help is its backups.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use testbed::{Output, condition, eventually, until};

use super::tenant::{Tenant, set_aside};
use super::{ETCD, run};
use crate::world::{assert_mentions, text};

async fn copy(from: &Path, to: &Path) -> Result<()> {
    let [from, to] = [from, to].map(|path| path.display().to_string());
    Output::of("/bin/cp".as_ref(), &["--archive", "--no-target-directory", &from, &to]).await?.ok().map(drop)
}

async fn start(tenant: &Tenant<'_>, backup: Value) -> Result<()> {
    let mut manifest = tenant.manifest("one", 1, tenant.store("one"));
    backup
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(field, value)| manifest["spec"]["backup"][field] = value.clone());
    tenant.hub.apply(&manifest).await?;
    tenant.wait_for("one", |etcd| condition(etcd, "BackupReady")["status"] == "True").await.map(drop)
}

#[test]
#[cfg_attr(not(bubblewrap), ignore = "needs bubblewrap")]
fn data_that_is_stale_or_damaged_is_restored_and_a_database_that_trails_its_log_is_not() -> Result<()> {
    run("damaged", async |tenant| {
        start(tenant, json!({})).await?;
        let (earlier, restores) = (tenant.lab("")?.new_folder(), || {
            tenant.runner.log(&tenant.key("one-0"), "etcd").matches("INFO restored").count()
        });
        let data = tenant.power_off("one-0").await?;
        copy(&data, &earlier).await?;
        tenant.power_on("one-0");
        let state = tenant.write("one-0", "first").await?;
        tenant.backed_up("one", state.0).await?;

        let (database, log) = ("member/snap/db", || fs::read_dir(data.join("member/wal")));
        let corrupt_log = || {
            let file = log()?
                .filter_map(Result::ok)
                .map(|entry| entry.path())
                .find(|path| path.extension() == Some("wal".as_ref()));
            let file = fs::File::options().write(true).open(file.context("there is no log")?)?;
            anyhow::Ok(std::os::unix::fs::FileExt::write_all_at(&file, b"junk", 40)?)
        };
        for (harm, restored) in
            [("trailing", 0), ("stale", 1), ("bad database", 2), ("bad log", 3), ("missing", 4)]
        {
            tenant.power_off("one-0").await?;
            match harm {
                "trailing" => drop(fs::copy(earlier.join(database), data.join(database))?),
                "stale" => fs::remove_dir_all(&data).map(|()| fs::rename(&earlier, &data))??,
                "bad database" => fs::write(data.join(database), "junk")?,
                "bad log" => corrupt_log()?,
                _ => fs::remove_dir_all(&data)?,
            }
            tenant.power_on("one-0");
            tenant.expect(&["one-0"], &state).await.context(harm)?;
            assert_eq!(restores(), restored, "{harm}");
        }
        assert_eq!(fs::read(&set_aside(&data)?[1])?, b"junk");
        Ok(())
    })
}

#[test]
#[cfg_attr(not(bubblewrap), ignore = "needs bubblewrap")]
fn a_bad_backup_or_a_foreign_volume_starts_nothing_and_touches_nothing() -> Result<()> {
    run("cautious", async |tenant| {
        start(tenant, json!({})).await?;
        let state = tenant.write("one-0", "first").await?;
        tenant.backed_up("one", state.0).await?;
        let data = tenant.power_off("one-0").await?;
        let (guard, database) = (data.with_file_name("safe_guard"), data.join("member/snap/db"));
        fs::write(&database, "junk")?;
        fs::write(&guard, "elsewhere")?;
        tenant.power_on("one-0");
        tenant.trouble("one-0", "belongs to the namespace \"elsewhere\"").await?;

        let (folder, aside) = (tenant.bucket().join("one/v2"), tenant.bucket().join("aside"));
        let full = tenant.lab("one")?.backups().await?.0.remove(0);
        let link = tenant.break_store("one")?;
        fs::write(&guard, "cautious")?;
        tenant.trouble("one-0", "cannot list the Local store").await?;
        fs::rename(folder.join(&full), &aside)?;
        fs::remove_file(link)?;
        tenant.trouble("one-0", "no full snapshot").await?;
        fs::write(folder.join(&full), "cut short")?;
        tenant.trouble("one-0", &format!("cannot read v2/{full}")).await?;
        tenant.wait_for("one", |etcd| condition(etcd, "BackupReady")["reason"] == "BackupFailed").await?;
        assert_eq!(fs::read(&database)?, b"junk");

        fs::rename(aside, folder.join(full))?;
        tenant.expect(&["one-0"], &state).await
    })
}

#[test]
#[cfg_attr(not(bubblewrap), ignore = "needs bubblewrap")]
fn a_declared_restore_goes_back_once_and_one_that_cannot_be_done_loses_nothing() -> Result<()> {
    run("declared", async |tenant| {
        start(tenant, json!({"deltaSnapshotRetentionPeriod": "1h"})).await?;
        let good = tenant.write("one-0", "good").await?;
        tenant.backed_up("one", good.0).await?;
        let between = hub_core::Timestamp::now().to_string();
        let bad = tenant.write("one-0", "bad").await?;
        tenant.backed_up("one", bad.0).await?;
        let declare =
            async |restore: Value| tenant.change("one", json!({"backup": {"restore": restore}})).await;

        declare(json!({"name": "typo", "toRevision": 999})).await?;
        tenant
            .wait_for("one", |etcd| {
                text(&etcd["status"]["lastOperation"]["description"]).contains("before 999")
            })
            .await?;
        declare(Value::Null).await?;
        tenant.whole("one").await?;
        tenant.backed_up("one", tenant.expect_bumped(&["one-0"], &bad).await?.0).await?;

        for (restore, expected) in [
            (json!({"name": "by-time", "toRevision": null, "toTime": between}), &good),
            (json!({"name": "undo", "toRevision": bad.0, "toTime": null}), &bad),
        ] {
            let stored = tenant.lab("one")?.backups().await?.1;
            declare(restore).await?;
            tenant.whole("one").await?;
            let (revision, _) = tenant.expect_bumped(&["one-0"], &(stored, expected.1.clone())).await?;
            tenant.backed_up("one", revision).await?;
        }

        // Neither a manifest that is reverted nor a lost volume goes back again.
        let latest = tenant.write("one-0", "after").await?;
        tenant.backed_up("one", latest.0).await?;
        declare(json!({"name": "by-time", "toRevision": null, "toTime": between})).await?;
        tenant.applied("one").await?;
        tenant.wipe("one-0").await?;
        tenant.power_on("one-0");
        tenant.expect(&["one-0"], &latest).await?;

        // Nor does it when the manifest is applied anew: over the volume, or after that is lost too.
        let mut manifest = tenant.manifest("one", 1, tenant.store("one"));
        for (name, keeps_volume) in [("unheard-of", true), ("undo", false)] {
            manifest["spec"]["backup"]["restore"] = json!({"name": name, "toRevision": bad.0});
            for (kind, name) in [(ETCD, "one")]
                .into_iter()
                .chain((!keeps_volume).then_some(("PersistentVolumeClaim", "one-one-0")))
            {
                tenant.hub.delete(kind, &tenant.path(name)).await?;
                tenant.hub.wait_until_gone(kind, &tenant.path(name)).await?;
            }
            tenant.hub.apply(&manifest).await?;
            if keeps_volume {
                tenant.event("RestoreSkipped").await?;
                tenant.expect(&["one-0"], &latest).await?;
            }
        }
        tenant.trouble("one-0", "carried out on these backups before").await?;
        declare(Value::Null).await?;
        tenant.expect_bumped(&["one-0"], &latest).await.map(drop)
    })
}

#[test]
#[cfg_attr(not(bubblewrap), ignore = "needs bubblewrap")]
fn a_scheduled_verification_reports_the_last_point_that_an_etcd_started_on() -> Result<()> {
    run("verified", async |tenant| {
        start(tenant, json!({"verification": {"schedule": "@every 4s"}})).await?;
        let (revision, _) = tenant.write("one-0", "first").await?;
        let etcd =
            tenant.wait_for("one", |etcd| etcd["status"]["verification"]["revision"] == revision).await?;
        assert_eq!(
            [&etcd["status"]["verification"]["keys"], &condition(&etcd, "BackupVerified")["status"]],
            [&json!(3), &json!("True")]
        );
        let series = r#"fleethub_etcd_verified_revision{etcd="one",etcd_namespace="verified"}"#;
        until("the metric has it", async || {
            Ok(tenant.host.world.fleet.controllers["etcd"].metric(series)? == revision as f64)
        })
        .await?;

        let delta = tenant.lab("one")?.backups().await?.0.pop().context("there is no backup")?;
        fs::write(tenant.bucket().join("one/v2").join(&delta), "cut short")?;
        let etcd =
            tenant.wait_for("one", |etcd| condition(etcd, "BackupVerified")["status"] == "False").await?;
        assert_mentions(&condition(&etcd, "BackupVerified")["message"], &delta);
        assert_eq!(etcd["status"]["verification"]["revision"], revision);
        Ok(())
    })
}

#[test]
#[cfg_attr(not(bubblewrap), ignore = "needs bubblewrap")]
fn changes_that_wait_for_the_store_outlive_etcd_and_a_damaged_full_can_be_passed_over() -> Result<()> {
    run("outage", async |tenant| {
        start(tenant, json!({"deltaSnapshotRetentionPeriod": "1h"})).await?;
        let (prefix, away, pod) =
            (tenant.bucket().join("one"), tenant.bucket().join("away"), tenant.key("one-0"));
        fs::rename(&prefix, &away)?;
        fs::write(&prefix, "not a folder")?;
        let state = tenant.write("one-0", "unsaved").await?;
        tenant
            .wait_for("one", |etcd| text(&condition(etcd, "BackupReady")["message"]).contains("cannot write"))
            .await?;
        tenant.runner.power_off_container(&pod, "etcd").await?;
        fs::remove_dir_all(tenant.runner.volume(&tenant.key("one-one-0")).await?.join("new.etcd"))?;
        tenant.power_on("one-0");
        tenant.trouble("one-0", "still being stored").await?;
        fs::remove_file(&prefix)?;
        fs::rename(away, &prefix)?;
        tenant.expect(&["one-0"], &state).await?;

        // It is refused until the status has caught up.
        let full =
            eventually("a full is taken", async || tenant.hubctl(&["snapshot", "one"]).await?.ok()).await?;
        let full = full.trim();
        let mut fulls = tenant.lab("one")?.backups().await?.0;
        fulls.retain(|name| name.starts_with(&full[..22]));
        fulls.iter().try_for_each(|name| fs::write(prefix.join("v2").join(name), "cut short"))?;
        tenant.change("one", json!({"backup": {"restore": {"name": "around", "exclude": fulls}}})).await?;
        tenant.whole("one").await?;
        tenant.expect_bumped(&["one-0"], &state).await.map(drop)
    })
}
