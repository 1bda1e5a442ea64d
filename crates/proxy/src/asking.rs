//! Putting requests to the overseer: one at a time, and not again and again.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use hush_base::{CancelOnDrop, Kind};
use hush_binding::Host;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;

use crate::keys::Held;
use crate::refusal::Refusal;
use crate::{Event, Overseer, ShownRequest, locked};

/// Each waiting request keeps its body, so their number needs a bound.
const MOST_WAITING: usize = 64;

pub struct Asking {
    overseer: Arc<dyn Overseer>,
    places: Semaphore,
    /// Locked by the request whose turn it is. It holds when each [`ShownRequest::scope`] was last refused.
    turn: Arc<tokio::sync::Mutex<HashMap<String, Instant>>>,
    told_misplaced: Mutex<BTreeSet<String>>,
}

impl Asking {
    pub fn new(overseer: Arc<dyn Overseer>) -> Self {
        Self { overseer, places: Semaphore::new(MOST_WAITING), turn: Arc::default(), told_misplaced: Mutex::default() }
    }

    /// Waits for a person's answer. Dropping this future, as hyper does when the client hangs up, ends the question.
    pub async fn ask(&self, request: ShownRequest) -> Result<(), Refusal> {
        let arrived = Instant::now();
        let request = Arc::new(request);
        if self.is_covered(&request).await {
            return Ok(());
        }
        let Ok(_place) = self.places.try_acquire() else { return self.deny(&request, Refusal::TooManyWaiting).await };
        let mut refused = self.turn.clone().lock_owned().await;
        if refused.get(&request.scope()).is_some_and(|when| *when > arrived) {
            return self.deny(&request, Refusal::LikeRefused).await;
        }
        if self.is_covered(&request).await {
            return Ok(());
        }
        if self.places.available_permits() == MOST_WAITING - 1 {
            refused.clear();
        }
        let hang_up = CancelOnDrop::default();
        let (overseer, cancel) = (self.overseer.clone(), hang_up.0.clone());
        // The turn moves along, so that the next question waits until this one has left the screen.
        let answer = spawn_blocking(move || {
            overseer.ask(&request, &cancel).map_err(|error| {
                if error.kind() != Kind::Cancelled {
                    refused.insert(request.scope(), Instant::now());
                }
                Refusal::NotApproved(error.cause())
            })
        });
        answer.await.unwrap_or_else(|_| Err(Refusal::NotApproved("the question failed".into())))
    }

    pub async fn tell(&self, event: Event) {
        let overseer = self.overseer.clone();
        _ = spawn_blocking(move || overseer.hear(event)).await;
    }

    pub async fn tell_misplaced(&self, key: &Held, host: &Host) {
        let is_news = locked(&self.told_misplaced).insert(key.name.clone());
        if is_news {
            self.tell(Event::Misplaced { key: key.name.clone(), host: host.clone(), binding: key.binding.clone() })
                .await;
        }
    }

    async fn is_covered(&self, request: &Arc<ShownRequest>) -> bool {
        let (overseer, request) = (self.overseer.clone(), request.clone());
        spawn_blocking(move || overseer.has_allowed(&request)).await.unwrap_or(false)
    }

    async fn deny(&self, request: &ShownRequest, refusal: Refusal) -> Result<(), Refusal> {
        self.tell(Event::Denied { request: request.clone(), reason: refusal.to_string() }).await;
        Err(refusal)
    }
}
