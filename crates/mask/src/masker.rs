//! Masks a stream as it arrives.

use crate::stream::{Step, Stream, Style};
use crate::{Chunk, Secrets};

/// Masks one stream. Each method returns the bytes that may now be shown.
pub struct Masker {
    stream: Stream,
    chunk: Chunk,
}

impl Masker {
    pub fn new(secrets: Secrets) -> Self {
        Self::in_style(secrets, Style::Data)
    }

    /// For a terminal or a transcript, where there is no data to damage: it masks binary output as it does text.
    pub fn for_display(secrets: Secrets) -> Self {
        Self::in_style(secrets, Style::Display)
    }

    /// For data whose length has been declared: each masked byte becomes `*`, in binary output as in text.
    pub fn keeping_length(secrets: Secrets) -> Self {
        Self::in_style(secrets, Style::Stars)
    }

    fn in_style(secrets: Secrets, style: Style) -> Self {
        Self { stream: Stream::new(secrets, style), chunk: Chunk::default() }
    }

    pub fn push(&mut self, bytes: &[u8]) -> &[u8] {
        self.chunk.room(bytes.len()).copy_from_slice(bytes);
        self.stream.advance(&mut self.chunk, bytes.len(), Step::More)
    }

    /// Takes the first `length` bytes of `chunk`'s last room, which saves [`Self::push`] its copy.
    pub fn push_chunk<'a>(&mut self, chunk: &'a mut Chunk, length: usize) -> &'a [u8] {
        self.stream.advance(chunk, length, Step::More)
    }

    /// Whether [`Self::idle`] has something to show.
    pub fn awaits_idle(&self) -> bool {
        self.stream.awaits_pause()
    }

    /// The writer has paused, perhaps at a prompt or for a reply. If a secret does follow, the rest of it is masked.
    pub fn idle(&mut self) -> &[u8] {
        self.stream.advance(&mut self.chunk, 0, Step::Pause)
    }

    /// The stream has ended.
    pub fn finish(&mut self) -> &[u8] {
        self.stream.advance(&mut self.chunk, 0, Step::End)
    }

    /// How many masks have been shown.
    pub fn masks(&self) -> usize {
        self.stream.masks
    }

    /// The names of the secrets that have been masked, each once, in the order in which they were given.
    pub fn masked_names(&self) -> impl Iterator<Item = &str> {
        self.stream.masked.iter().map(|&secret| self.stream.secrets.name(secret))
    }

    /// Whether a mask has changed a stream that is binary. Ask at its end: a mask may come before what shows that.
    pub fn changed_binary(&self) -> bool {
        self.stream.masks > 0 && self.stream.binary.was_seen()
    }
}
