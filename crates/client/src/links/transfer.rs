//! Large bodies on their way up or down, with progress shown and a cancel heeded.

use std::io::{self, Read};

use hush_api::links::DEFAULT_MAX_FILE_BYTES;
use ureq::Body;

use super::api::{Api, Outcome, Upload};
use crate::{Client, Result};

/// No server may make a reader hold more than this.
const MAX_DOWNLOAD_BYTES: u64 = 1 << 30;
/// Smaller transfers end before a progress bar could be read.
const MIN_SHOWN_BYTES: u64 = 256 << 10;

struct Watched<'a, R> {
    source: R,
    client: &'a Client,
    done: u64,
    total: u64,
}

impl<R> Watched<'_, R> {
    fn show(&self, done: u64) {
        if self.total >= MIN_SHOWN_BYTES {
            self.client.ui.progress(done, self.total);
        }
    }
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.client.cancel.check().map_err(io::Error::other)?;
        let count = self.source.read(buffer)?;
        if count > 0 {
            self.done += count as u64;
            self.show(self.done);
        }
        Ok(count)
    }
}

/// Takes the bar of a transfer that was cut off the screen.
impl<R> Drop for Watched<'_, R> {
    fn drop(&mut self) {
        if (1..self.total).contains(&self.done) {
            self.show(self.total);
        }
    }
}

impl Client {
    pub(super) fn upload<T>(&self, api: &Api, body: &[u8], call: impl FnOnce(Upload) -> Outcome<T>) -> Result<T> {
        let mut reader = Watched { source: body, client: self, done: 0, total: body.len() as u64 };
        call(Upload { reader: &mut reader, length: body.len() })
            .map_err(|fault| self.cancel.check().err().unwrap_or_else(|| api.explain(fault)))
    }

    pub(super) fn download(&self, body: Body) -> Outcome<Vec<u8>> {
        let total = body.content_length().unwrap_or(0);
        let mut bytes = Vec::with_capacity(total.min(4 * DEFAULT_MAX_FILE_BYTES) as usize);
        let source = body.into_with_config().limit(MAX_DOWNLOAD_BYTES).reader();
        Watched { source, client: self, done: 0, total }.read_to_end(&mut bytes).map_err(ureq::Error::from)?;
        Ok(bytes)
    }
}
