//! Bodies held in memory, under one total.

use std::sync::Arc;

use axum::body::{Body, HttpBody};
use bytes::Bytes;
use http_body_util::BodyExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

const TOTAL_BYTES: usize = 64 << 20;
/// A body this small is bounded by the cap on connections, so large ones can never crowd it out.
const FREE_BYTES: usize = 8 << 10;

#[derive(Debug, PartialEq, Eq)]
pub enum BodyError {
    TooLarge {
        limit: usize,
    },
    /// Other bodies take all the memory there is for them.
    Busy,
    Cut,
}

#[derive(Clone)]
pub struct Bodies(Arc<Semaphore>);

/// Bytes that give their share back when the last reference to them goes.
struct Held {
    bytes: Bytes,
    _share: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Held {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Default for Bodies {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(TOTAL_BYTES)))
    }
}

impl Bodies {
    /// The whole of `body`. It is counted as it arrives, so a promised length takes nothing. `net` keeps the time.
    pub async fn read(&self, mut body: Body, limit: usize) -> Result<Bytes, BodyError> {
        if body.size_hint().lower() > limit as u64 {
            return Err(BodyError::TooLarge { limit });
        }
        let mut bytes = Vec::new();
        let mut share: Option<OwnedSemaphorePermit> = None;
        while let Some(frame) = body.frame().await {
            let Ok(chunk) = frame.map_err(|_| BodyError::Cut)?.into_data() else { continue };
            let length = bytes.len() + chunk.len();
            if length > limit {
                return Err(BodyError::TooLarge { limit });
            }
            match &mut share {
                Some(share) => share.merge(self.share(chunk.len())?),
                None if length > FREE_BYTES => share = Some(self.share(length)?),
                None if bytes.is_empty() && body.is_end_stream() => return Ok(chunk),
                None => {}
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(match share {
            Some(_share) => Bytes::from_owner(Held { bytes: bytes.into(), _share }),
            None => bytes.into(),
        })
    }

    /// Counts an answer until its client has taken it.
    pub fn hold(&self, bytes: Bytes) -> Result<Bytes, BodyError> {
        if bytes.len() <= FREE_BYTES {
            return Ok(bytes);
        }
        Ok(Bytes::from_owner(Held { _share: self.share(bytes.len())?, bytes }))
    }

    fn share(&self, bytes: usize) -> Result<OwnedSemaphorePermit, BodyError> {
        let bytes = u32::try_from(bytes).map_err(|_| BodyError::Busy)?;
        self.0.clone().try_acquire_many_owned(bytes).map_err(|_| BodyError::Busy)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn large_bodies_share_a_total_and_small_ones_always_pass() {
        let bodies = Bodies(Arc::new(Semaphore::new(3 * FREE_BYTES)));
        let read = |length| bodies.read(vec![0; length].into(), 3 * FREE_BYTES);
        let held = read(2 * FREE_BYTES).await.unwrap();
        assert_eq!(read(2 * FREE_BYTES).await, Err(BodyError::Busy));
        assert_eq!(bodies.hold(held.clone()), Err(BodyError::Busy));
        assert!(read(FREE_BYTES).await.is_ok());
        drop(held);
        assert!(read(3 * FREE_BYTES).await.is_ok());
        assert_eq!(read(3 * FREE_BYTES + 1).await, Err(BodyError::TooLarge { limit: 3 * FREE_BYTES }));
    }
}
