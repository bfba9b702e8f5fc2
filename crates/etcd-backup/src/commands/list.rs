use clap::Args;
use comfy_table::{Table, presets};
use indicatif::HumanBytes;
use serde_json::json;

use super::{Format, print};
use crate::store::{self, Store, Stored};

#[derive(Args)]
pub struct Flags {
    #[command(flatten)]
    store: store::Settings,
    /// How to print them
    #[arg(short, long, default_value = "table", value_name = "FORMAT")]
    output: Format,
}

pub async fn run(flags: Flags) -> anyhow::Result<()> {
    let all = Store::open(flags.store)?.backups().await?;
    if flags.output == Format::Json {
        return print(format_args!(
            "{:#}",
            json!({"snapshots": Vec::from_iter(all.iter().map(Stored::record))})
        ));
    }
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(["NAME", "REVISIONS", "CREATED", "SIZE"]);
    for Stored { name, file, size, .. } in &all {
        let revisions = if name.is_full() {
            format!("up to {}", name.last)
        } else {
            format!("{} to {}", name.start, name.last)
        };
        table.add_row([file.clone(), revisions, name.created.to_string(), HumanBytes(*size).to_string()]);
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, 3));
    }
    print(table.trim_fmt())
}
