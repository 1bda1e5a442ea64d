//! A benchmark's command line and its table of results.

use std::process::ExitCode;
use std::time::Duration;

use crate::{Result, Run, median_of};

/// How much to measure.
#[derive(Debug, Clone, Copy)]
pub struct Mode {
    pub quick: bool,
    /// How many runs a median is taken over.
    pub runs: usize,
    /// The length of one run under load.
    pub duration: Duration,
}

impl Mode {
    /// Runs the two in turn, so that both meet the same noise, and gives the medians of each.
    pub fn alternate(
        &self,
        mut hush: impl FnMut() -> Result<Run>,
        mut ceiling: impl FnMut() -> Result<Run>,
    ) -> Result<(Run, Run)> {
        let runs = (0..self.runs).map(|_| Ok((hush()?, ceiling()?)));
        let (hush, ceiling): (Vec<_>, Vec<_>) = runs.collect::<Result<_>>()?;
        Ok((Run::median(&hush), Run::median(&ceiling)))
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Goal {
    AtLeast(f64),
    AtMost(f64),
    None,
}

/// A Markdown table, printed row by row.
pub struct Report {
    missed: bool,
}

impl Report {
    /// A figure whose goal is in its own unit, which `name` should state.
    pub fn value(&mut self, name: &str, hush: f64, goal: Goal) {
        self.judge([name, &round(hush), "", ""], hush, goal);
    }

    /// A figure with no goal: the [`median_of`] so many runs.
    pub fn median(&mut self, name: &str, runs: usize, timed: impl FnMut(usize) -> Result<f64>) -> Result {
        self.value(name, median_of(runs, timed)?, Goal::None);
        Ok(())
    }

    /// A figure whose goal is for `hush / ceiling`.
    pub fn ratio(&mut self, name: &str, hush: f64, ceiling: f64, goal: Goal) {
        let ratio = hush / ceiling;
        self.judge([name, &round(hush), &round(ceiling), &round(ratio)], ratio, goal);
    }

    fn judge(&mut self, cells: [&str; 4], figure: f64, goal: Goal) {
        let (goal, met) = match goal {
            Goal::AtLeast(least) => (format!(">= {least}"), figure >= least),
            Goal::AtMost(most) => (format!("<= {most}"), figure <= most),
            Goal::None => return print_row(cells, "", ""),
        };
        self.missed |= !met;
        print_row(cells, &goal, if met { "met" } else { "MISSED" });
    }
}

fn print_row([name, hush, ceiling, ratio]: [&str; 4], goal: &str, result: &str) {
    println!("| {name:<52} | {hush:>8} | {ceiling:>8} | {ratio:>6} | {goal:>8} | {result:<6} |");
}

/// Three significant digits, or all of the whole part.
fn round(figure: f64) -> String {
    let decimals = (2.0 - figure.log10().floor()).clamp(0.0, 3.0) as usize;
    format!("{figure:.decimals$}")
}

/// The whole `main` of a benchmark. It fails if a goal is missed.
pub fn main(title: &str, measure: impl FnOnce(Mode, &mut Report) -> Result) -> ExitCode {
    let mode = match &Vec::from_iter(std::env::args().skip(1))[..] {
        [] => Mode { quick: false, runs: 7, duration: Duration::from_secs(10) },
        [flag] if flag == "--quick" => Mode { quick: true, runs: 3, duration: Duration::from_secs(1) },
        _ => {
            eprintln!("error: the only option is --quick");
            return ExitCode::from(2);
        }
    };
    _ = rlimit::increase_nofile_limit(u64::MAX);

    println!("\n## {title}{}\n", if mode.quick { " (quick run)" } else { "" });
    print_row(["Figure", "hush", "Ceiling", "Ratio"], "Goal", "Result");
    print_row(["---", "--:", "--:", "--:"], "--:", "---");
    let mut report = Report { missed: false };
    match measure(mode, &mut report) {
        Ok(()) => ExitCode::from(u8::from(report.missed)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
