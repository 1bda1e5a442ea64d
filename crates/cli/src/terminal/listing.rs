//! Lists, as aligned columns or as JSON.

use hush_client::{Error, Result};
use hush_prompt::inert;
use serde::Serialize;

use super::{note, print};

#[derive(clap::Args, Default)]
pub struct Listing {
    /// Print a JSON array
    #[arg(long)]
    json: bool,
}

impl Listing {
    /// Prints a row for each item, or the note `if_empty`.
    pub fn print<T: Serialize, const N: usize>(
        &self,
        items: &[T],
        if_empty: &str,
        headings: [&str; N],
        cells: impl Fn(&T) -> [String; N],
    ) -> Result<()> {
        if self.json {
            return print(&(serde_json::to_string_pretty(items).map_err(Error::failed)? + "\n"));
        }
        if items.is_empty() {
            note(if_empty);
            return Ok(());
        }
        let mut rows = vec![headings.map(String::from)];
        rows.extend(items.iter().map(|item| cells(item).map(|cell| inert(&cell))));
        let widths: [usize; N] = std::array::from_fn(|column| {
            let widest = rows.iter().map(|row| row[column].chars().count()).max();
            // The last column needs no padding, however long it is.
            widest.filter(|_| column + 1 < N).unwrap_or(0).min(80)
        });
        let padded = |row: &[String; N]| {
            let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
            cells.join("  ").trim_end().to_owned() + "\n"
        };
        print(&rows.iter().map(padded).collect::<String>())
    }
}
