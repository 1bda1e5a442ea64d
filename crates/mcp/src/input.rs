//! stdin, with a limit on a frame's size and word of its end.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, ReadBuf, Stdin};

/// Room for the largest secret with every byte escaped; the protocol library has no limit of its own.
const MAX_FRAME_BYTES: usize = 128 << 20;

pub struct Input<F> {
    stdin: Stdin,
    frame_bytes: usize,
    on_end: F,
}

impl<F> Input<F> {
    /// `on_end` runs as soon as the host has gone, while the library still lets open calls finish.
    pub fn new(on_end: F) -> Self {
        Self { stdin: tokio::io::stdin(), frame_bytes: 0, on_end }
    }
}

impl<F: Fn() + Unpin> AsyncRead for Input<F> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let start = buffer.filled().len();
        let outcome = ready!(Pin::new(&mut self.stdin).poll_read(context, buffer));
        let fresh = &buffer.filled()[start..];
        self.frame_bytes = fresh.iter().rev().position(|&byte| byte == b'\n').unwrap_or(self.frame_bytes + fresh.len());
        let too_large = self.frame_bytes > MAX_FRAME_BYTES;
        if fresh.is_empty() || too_large {
            (self.on_end)();
        }
        if too_large {
            eprintln!("hush: a frame is over the limit of {} MiB; stopping", MAX_FRAME_BYTES >> 20);
            buffer.set_filled(start);
        }
        Poll::Ready(outcome)
    }
}
