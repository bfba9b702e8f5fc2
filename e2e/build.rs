//! Has the tests that need another project's program count as ignored unless that is at hand.

fn main() {
    for (condition, variable) in [("stock", "OCM_BIN_DIR"), ("etcdbrctl", "ETCDBRCTL")] {
        println!("cargo::rerun-if-env-changed={variable}");
        declare(condition, std::env::var_os(variable).is_some_and(|path| !path.is_empty()));
    }
    println!("cargo::rerun-if-changed=../.tools/pins");
    for (condition, program) in [
        ("minio", "minio"),
        ("azurite", "azurite-blob"),
        ("bubblewrap", "bwrap"),
        ("chromium", "chromedriver"),
    ] {
        declare(condition, std::path::Path::new("../.tools/bin").join(program).exists());
    }
}

fn declare(condition: &str, holds: bool) {
    println!("cargo::rustc-check-cfg=cfg({condition})");
    if holds {
        println!("cargo::rustc-cfg={condition}");
    }
}
