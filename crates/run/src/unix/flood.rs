//! Copies a stream that comes faster than one thread can read, mask and write it.
//!
//! Two threads take chunks in turn through those three stages. Each holds a stage until it has the next, which keeps
//! the chunks in order.

use std::io::{self, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use hush_mask::{Chunk, Masker};

/// The size of reads in a flood. Each read and write may wake another process.
pub const CHUNK: usize = 512 * 1024;

struct Stages<'a, R, W> {
    /// Gone once it has had nothing.
    read: Mutex<Option<R>>,
    masker: Mutex<&'a mut Masker>,
    /// After a failure nothing more is written, since that would leave a gap.
    sink: Mutex<io::Result<W>>,
}

/// Goes on until `read`, which must not wait, first has nothing. All that it gave has then been through `masker`.
pub fn copy(
    read: impl FnMut(&mut [u8]) -> Option<usize> + Send,
    masker: &mut Masker,
    sink: impl Write + Send,
    [own, other]: &mut [Chunk; 2],
) -> io::Result<()> {
    let stages = Stages { read: Mutex::new(Some(read)), masker: Mutex::new(masker), sink: Mutex::new(Ok(sink)) };
    thread::scope(|scope| {
        // If the system has no thread to spare, this one does it all.
        _ = thread::Builder::new().spawn_scoped(scope, || while stages.pass(other).is_some() {});
        while stages.pass(own).is_some() {}
    });
    stages.sink.into_inner().unwrap_or_else(PoisonError::into_inner).map(drop)
}

impl<R: FnMut(&mut [u8]) -> Option<usize>, W: Write> Stages<'_, R, W> {
    /// Takes one chunk through. `None` if there was none, or it could not be written.
    fn pass(&self, chunk: &mut Chunk) -> Option<()> {
        let mut read = enter(&self.read);
        let Some(length) = read.as_mut()?(chunk.room(CHUNK)) else { return read.take().and(None) };
        let mut masker = enter(&self.masker);
        drop(read);
        let shown = masker.push_chunk(chunk, length);
        let mut sink = enter(&self.sink);
        drop(masker);
        sink.as_mut().ok()?.write_all(shown).map_err(|cause| *sink = Err(cause)).ok()
    }
}

fn enter<T>(stage: &Mutex<T>) -> MutexGuard<'_, T> {
    stage.lock().expect("the other thread has panicked, and nothing may follow its chunk")
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    fn masker() -> Masker {
        Masker::new([("KEY".into(), b"plumfern-7391".to_vec().into())].into_iter().collect())
    }

    /// Reads of every length up to 40 cut the secret at each of its places.
    fn in_pieces(mut text: &[u8]) -> impl FnMut(&mut [u8]) -> Option<usize> + Send {
        let mut lengths = (1..=40).cycle();
        move |room| text.read(&mut room[..lengths.next()?]).ok().filter(|&length| length > 0)
    }

    #[test]
    fn chunks_keep_their_order_and_a_secret_between_two_is_masked() {
        let text: String = (0..5000).map(|line| format!("{line} plumfern-7391\n")).collect();
        let (mut masker, mut shown) = (masker(), Vec::new());
        copy(in_pieces(text.as_bytes()), &mut masker, &mut shown, &mut Default::default()).unwrap();
        shown.extend(masker.finish());
        assert_eq!(String::from_utf8(shown).unwrap(), text.replace("plumfern-7391", "[hush:KEY]"));
    }

    #[test]
    fn a_failed_write_ends_an_endless_stream() {
        let (endless, mut full) = (|room: &mut [u8]| Some(room.len()), [0; 10]);
        let failure = copy(endless, &mut masker(), &mut full[..], &mut Default::default()).unwrap_err();
        assert_eq!(failure.kind(), io::ErrorKind::WriteZero);
    }
}
