//! Decides, piece by piece, what of a stream is shown, masked or held back.
//!
//! Each step looks at a window: what was kept of the stream so far, and then the new piece. Positions are in that.

use std::collections::BTreeSet;

use zeroize::Zeroizing;

use crate::binary::Binary;
use crate::find::{CONTEXT, Finder, HARMLESS, Match, Text};
use crate::sort::begins_stock_word;
use crate::{Chunk, Secrets};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Short forms are not sought in binary output.
    Data,
    Display,
    /// A mask is a `*` for each byte.
    Stars,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    More,
    Pause,
    End,
}

pub struct Stream {
    pub secrets: Secrets,
    style: Style,
    finder: Finder,
    pub binary: Binary,
    /// The end of the stream so far: some context, and all that is undecided.
    kept: Zeroizing<Vec<u8>>,
    /// How much of the stream came before that.
    origin: u64,
    /// No unfinished secret starts before this position.
    searched: usize,
    /// The window has been shown or masked up to here.
    shown: usize,
    /// What to mask of the undecided bytes, if a pause may show them.
    at_pause: Option<Vec<Match>>,
    /// The secrets named for the overlapping matches that were masked last.
    open_masks: Vec<usize>,
    pub masked: BTreeSet<usize>,
    pub masks: usize,
}

impl Stream {
    pub fn new(secrets: Secrets, style: Style) -> Self {
        Self {
            secrets,
            style,
            finder: Finder::default(),
            binary: Binary::default(),
            kept: Zeroizing::default(),
            origin: 0,
            searched: 0,
            shown: 0,
            at_pause: None,
            open_masks: Vec::new(),
            masked: BTreeSet::new(),
            masks: 0,
        }
    }

    /// Takes `length` bytes from `chunk`, and returns what may now be shown.
    pub fn advance<'a>(&mut self, chunk: &'a mut Chunk, length: usize, step: Step) -> &'a [u8] {
        let (window, masked) = chunk.after(&self.kept, length);
        self.binary.watch(window, self.kept.len(), self.origin);
        let (matches, end) = match (self.at_pause.take(), step) {
            (Some(waiting), Step::Pause) => (waiting, window.len()),
            (None, Step::Pause) => return &[],
            _ if self.searched == window.len() => return &[],
            _ => self.search(window, step == Step::End),
        };
        let shown = self.show(window, &matches, end, masked);
        self.keep_end_of(window);
        shown
    }

    pub fn awaits_pause(&self) -> bool {
        self.at_pause.is_some() && self.shown < self.kept.len()
    }

    /// What to mask now, and how far to show.
    fn search(&mut self, window: &[u8], ended: bool) -> (Vec<Match>, usize) {
        let found = self.finder.find(self.secrets.dictionary(), Text { bytes: window, from: self.searched, ended });
        let mut matches = found.matches;
        if self.style == Style::Data {
            matches.retain(|found| !found.is_short || !self.binary.covers(self.origin + found.span.start as u64));
        }
        self.searched = found.unfinished.map_or(window.len(), |tail| tail.start);
        let Some(tail) = found.unfinished else { return (matches, window.len()) };
        let (ends_line, is_harmless) = (window.ends_with(b"\n"), tail.length <= HARMLESS);
        // A reader may be waiting for this line, and many a line ends like the start of some wrapped form.
        if ends_line && is_harmless {
            return (matches, window.len());
        }
        let mut waiting = matches.split_off(matches.partition_point(|found| found.span.start < tail.start));
        if ends_line {
            waiting.extend(found.begun);
            waiting.sort_by_key(|found| found.span.start);
        }
        let tells_nothing = is_harmless || begins_stock_word(&window[tail.start..]);
        self.at_pause = (ends_line || tells_nothing && !tail.whole).then_some(waiting);
        (matches, tail.start)
    }

    /// Shows the window up to `end`, or further if one of `matches` goes on.
    fn show<'a>(&mut self, window: &'a [u8], matches: &[Match], end: usize, output: &'a mut Vec<u8>) -> &'a [u8] {
        if matches.is_empty() {
            return self.show_until(window, end);
        }
        output.clear();
        for found in matches {
            if found.span.end <= self.shown {
                continue;
            }
            output.extend_from_slice(self.show_until(window, found.span.start));
            if found.span.start == self.shown {
                self.open_masks.clear();
            }
            let is_new = !self.open_masks.contains(&found.secret);
            if self.style == Style::Stars {
                output.resize(output.len() + found.span.end - self.shown, b'*');
            } else if is_new {
                output.extend([b"[hush:", self.secrets.name(found.secret).as_bytes(), b"]"].into_iter().flatten());
            }
            if is_new {
                self.open_masks.push(found.secret);
                self.masked.insert(found.secret);
                self.masks += 1;
            }
            self.shown = found.span.end;
        }
        output.extend_from_slice(self.show_until(window, end));
        output
    }

    fn show_until<'a>(&mut self, window: &'a [u8], end: usize) -> &'a [u8] {
        if end <= self.shown {
            return &[];
        }
        self.open_masks.clear();
        &window[std::mem::replace(&mut self.shown, end)..end]
    }

    fn keep_end_of(&mut self, window: &[u8]) {
        let spent = self.searched.saturating_sub(CONTEXT);
        let end = &window[spent..];
        if self.kept.capacity() < end.len() {
            // Growing in place would leave the old bytes unwiped.
            self.kept = Vec::with_capacity(end.len().next_power_of_two()).into();
        }
        end.clone_into(&mut self.kept);
        self.origin += spent as u64;
        (self.searched, self.shown) = (self.searched - spent, self.shown - spent);
        let waiting = self.at_pause.iter_mut().flatten();
        waiting.for_each(|found| found.span = found.span.start - spent..found.span.end - spent);
    }
}
