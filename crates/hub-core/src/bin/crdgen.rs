//! Writes `crds/` under the current folder. `make crds` runs it.

use std::fs;
use std::path::Path;

fn main() -> anyhow::Result<()> {
    for (path, text) in hub_core::api::crds::files()? {
        let path = Path::new("crds").join(path);
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        fs::write(path, text)?;
    }
    Ok(())
}
