//! Tables, JSON and YAML.

use std::io::{ErrorKind, Write};

use clap::ValueEnum;
use comfy_table::{Table, presets};
use hub_core::Object;
pub use operations::text::{age, labels, printable, since};
use serde_json::Value;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Yaml,
}

/// Writes to standard output. A reader that has had enough, such as `head`, is no error.
pub fn print(text: &str) -> anyhow::Result<()> {
    // That stream drops colours unless they go to a terminal and NO_COLOR is unset.
    match writeln!(anstream::stdout(), "{}", text.trim_end()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    table_of(&header, rows.into_iter().map(Vec::from))
}

pub fn table_of(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(rows.into_iter().map(|row| row.into_iter().map(|cell| printable(&cell))));
    table.column_iter_mut().for_each(|column| {
        column.set_padding((0, 3));
    });
    table.trim_fmt()
}

/// Prints `document` as JSON or YAML, or else what `table` gives.
pub fn show(format: Format, document: &Value, table: impl FnOnce() -> String) -> anyhow::Result<()> {
    print(&match format {
        Format::Table => table(),
        Format::Json => serde_json::to_string_pretty(document)?,
        Format::Yaml => serde_saphyr::to_string(document)?,
    })
}

/// An object as kubectl prints it.
pub fn document(object: &Object) -> anyhow::Result<Value> {
    let mut document: Value = object.parse()?;
    document["metadata"].as_object_mut().map(|metadata| metadata.remove("managedFields"));
    Ok(document)
}

/// The row of an object that cannot be read, which must not hide the others.
pub fn unreadable<const N: usize>(object: &Object) -> [String; N] {
    std::array::from_fn(|column| {
        [object.name(), "Unreadable"].get(column).copied().unwrap_or_default().to_owned()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_and_escape_codes_are_defused() {
        let rows = [["a".to_owned(), "\u{1b}[2Jx".to_owned()], ["longer".to_owned(), String::new()]];
        assert_eq!(table(["NAME", "NOTE"], rows), "NAME     NOTE\na         [2Jx\nlonger");
    }
}
