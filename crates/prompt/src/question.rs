//! A question, and its layout as pages of inert text.

use std::time::Duration;

use crate::text::wrap;
use crate::window::Button;

/// Its text may come from anyone: it is made inert here, and is shown whole.
#[derive(Clone, Debug)]
pub struct Question {
    pub who: String,
    pub what: String,
    pub detail: Vec<String>,
    /// What the requester shows too.
    pub code: String,
    /// Offers to allow once. With no grant either, the button says just "Allow".
    pub once: bool,
    /// Offers to allow for this long.
    pub grant: Option<Duration>,
    pub timeout: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Answer {
    Deny,
    Once,
    ForAWhile,
    TimedOut,
    Withdrawn,
}

impl Question {
    /// All of the text, `rows` rows to a page. There is at least one page.
    pub(crate) fn pages(&self, rows: usize) -> Vec<String> {
        let mut lines = wrap(&format!("{} asks:", self.who));
        lines.extend(wrap(&self.what));
        if !self.detail.is_empty() {
            lines.push(String::new());
            lines.extend(self.detail.iter().flat_map(|line| wrap(line)));
        }
        lines.push(String::new());
        lines.extend(wrap(&format!("Code {}", self.code)));

        let count = lines.len().div_ceil(rows);
        let page = |(lines, number): (&[String], usize)| match count {
            1 => lines.join("\n"),
            _ => format!("{}\n\nPage {number} of {count}", lines.join("\n")),
        };
        lines.chunks(rows).zip(1..).map(page).collect()
    }

    /// "Allow once", then the grant, of those that are offered.
    pub(crate) fn buttons(&self) -> Vec<Button> {
        let once = self.once.then(|| Button { label: "Allow once".into(), key: "y" });
        let grant = self.grant.map(|grant| Button { label: format!("Allow for {}", span(grant)), key: "a" });
        let plain = (once.is_none() && grant.is_none()).then(|| Button { label: "Allow".into(), key: "y" });
        once.into_iter().chain(grant).chain(plain).collect()
    }
}

/// Exact, in the largest unit that fits.
fn span(duration: Duration) -> String {
    match duration.as_secs() {
        seconds if seconds % 3600 == 0 => format!("{} h", seconds / 3600),
        seconds if seconds % 60 == 0 => format!("{} min", seconds / 60),
        seconds => format!("{seconds} s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn question(what: &str, detail: &[&str]) -> Question {
        Question {
            who: "build-box".into(),
            what: what.into(),
            detail: detail.iter().map(|&line| line.into()).collect(),
            code: "48\u{1b}21".into(),
            once: true,
            grant: None,
            timeout: Duration::MAX,
        }
    }

    #[test]
    fn a_requester_cannot_add_a_line_of_its_own() {
        let pages = question("run ls\nCode 1111", &["sets: \u{202e}dorp"]).pages(24);
        assert_eq!(pages, ["build-box asks:\nrun ls ⏎ Code 1111\n\nsets: dorp\n\nCode 4821"]);
    }

    #[test]
    fn long_text_is_paged_and_none_of_it_is_lost() {
        let pages = question(&"Z".repeat(5000), &["the end"]).pages(24);
        assert_eq!(pages.concat().matches('Z').count(), 5000);
        assert!(pages.iter().all(|page| page.lines().count() <= 26 && page.lines().all(|line| line.len() <= 80)));
        assert!(pages[2].ends_with("the end\n\nCode 4821\n\nPage 3 of 3"));
    }

    #[test]
    fn a_grant_can_be_the_only_offer() {
        let question = Question { once: false, grant: Some(Duration::from_secs(8 * 3600)), ..question("", &[]) };
        assert_eq!(question.buttons().iter().map(|button| &button.label).collect::<Vec<_>>(), ["Allow for 8 h"]);
    }

    #[test]
    fn a_grant_is_never_rounded() {
        assert_eq!([900, 90, 7200].map(|seconds| span(Duration::from_secs(seconds))), ["15 min", "90 s", "2 h"]);
    }
}
