//! Keeps track of whose turn it is on a connection, and how long a client may take over its own.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::Bytes;
use hyper::body::{Body, Frame, Incoming, SizeHint};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::Instant;

use crate::lock;

pub const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
/// The longest pause in a body.
pub const BODY_TIMEOUT: Duration = Duration::from_secs(30);
/// Longer than the 60 s for which proxies commonly keep a connection, so that they are the side to close it.
pub const IDLE_TIMEOUT: Duration = Duration::from_secs(75);
/// The time that each byte of a body earns, so the slowest body that is not cut off has 4 kB a second.
const TIME_PER_BYTE: Duration = Duration::from_micros(250);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Header,
    Body,
    /// The server works on a request that can be made again, such as a long poll.
    Waiting,
    /// The server works on a request whose answer would be lost.
    Working,
    /// The client takes its answer, or has no request.
    Idle,
}

#[derive(Clone, Copy)]
pub struct Turn {
    pub phase: Phase,
    pub since: Instant,
    /// How long after `since` the client's time is up.
    allowance: Duration,
    /// Whether some of the request's body has not been read.
    pub unread_body: bool,
}

impl Turn {
    pub fn is_overdue(&self, now: Instant) -> bool {
        !matches!(self.phase, Phase::Waiting | Phase::Working) && now > self.since + self.allowance
    }
}

#[derive(Clone)]
pub struct Pace(Arc<Mutex<Turn>>);

impl Pace {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Turn {
            phase: Phase::Header,
            since: Instant::now(),
            allowance: HEADER_TIMEOUT,
            unread_body: false,
        })))
    }

    pub fn turn(&self) -> Turn {
        *lock(&self.0)
    }

    pub fn begin(&self, phase: Phase) {
        let allowance = match phase {
            Phase::Header => HEADER_TIMEOUT,
            Phase::Idle => IDLE_TIMEOUT,
            _ => BODY_TIMEOUT,
        };
        let mut turn = lock(&self.0);
        *turn = Turn { phase, since: Instant::now(), allowance, ..*turn };
    }

    fn pass(&self, from: &[Phase], to: Phase) {
        if from.contains(&self.turn().phase) {
            self.begin(to);
        }
    }

    fn earn(&self, bytes: usize) {
        let (mut turn, now) = (lock(&self.0), Instant::now());
        let left = (turn.since + turn.allowance).saturating_duration_since(now);
        turn.allowance = BODY_TIMEOUT.min(left + TIME_PER_BYTE.saturating_mul(bytes as u32));
        turn.since = now;
    }
}

/// A socket that reports to its [`Pace`].
pub struct PacedIo<S> {
    pub socket: S,
    pub pace: Pace,
}

impl<S: AsyncRead + Unpin> AsyncRead for PacedIo<S> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut self.socket).poll_read(cx, buffer))?;
        self.pace.pass(&[Phase::Idle], Phase::Header);
        Poll::Ready(Ok(()))
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for PacedIo<S> {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let written = ready!(Pin::new(&mut self.socket).poll_write_vectored(cx, slices))?;
        // A client may send its next request while it still reads this answer.
        self.pace.pass(&[Phase::Idle, Phase::Header], Phase::Idle);
        Poll::Ready(Ok(written))
    }

    fn is_write_vectored(&self) -> bool {
        self.socket.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(cx)
    }
}

/// A request's body, which makes it the client's turn until its last byte.
pub struct PacedBody {
    body: Incoming,
    pace: Pace,
    afterwards: Phase,
    started: bool,
}

impl PacedBody {
    pub fn new(body: Incoming, pace: Pace, afterwards: Phase) -> Self {
        lock(&pace.0).unread_body = true;
        Self { body, pace, afterwards, started: false }
    }
}

impl Body for PacedBody {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        if !std::mem::replace(&mut self.started, true) {
            self.pace.begin(Phase::Body);
        }
        let frame = ready!(Pin::new(&mut self.body).poll_frame(cx));
        match &frame {
            Some(Ok(frame)) if !self.body.is_end_stream() => self.pace.earn(frame.data_ref().map_or(0, Bytes::len)),
            _ => {
                lock(&self.pace.0).unread_body = matches!(frame, Some(Err(_)));
                self.pace.begin(self.afterwards);
            }
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_overdue_in(pace: &Pace, seconds: u64) -> bool {
        pace.turn().is_overdue(Instant::now() + Duration::from_secs(seconds))
    }

    #[test]
    fn only_the_clients_turns_run_out() {
        let pace = Pace::new();
        for (phase, seconds) in [(Phase::Header, 10), (Phase::Body, 30), (Phase::Idle, 75)] {
            pace.begin(phase);
            assert!(!is_overdue_in(&pace, seconds - 5) && is_overdue_in(&pace, seconds + 1), "{phase:?}");
        }
        for phase in [Phase::Waiting, Phase::Working] {
            pace.begin(phase);
            assert!(!is_overdue_in(&pace, 1000));
        }
    }

    #[test]
    fn a_body_earns_time_by_its_bytes_and_cannot_save_it_up() {
        let pace = Pace::new();
        pace.begin(Phase::Body);
        lock(&pace.0).allowance = Duration::ZERO;
        pace.earn(1);
        assert!(is_overdue_in(&pace, 1));
        pace.earn(80_000);
        assert!(!is_overdue_in(&pace, 15) && is_overdue_in(&pace, 21));
        pace.earn(1 << 20);
        assert!(is_overdue_in(&pace, 31));
    }
}
