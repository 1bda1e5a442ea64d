//! An overseer whose answers a test gives.

use std::sync::{Mutex, mpsc};

use hush_base::{Cancel, Error, Result};
use hush_proxy::{Event, Overseer, ShownRequest};
use tokio::sync::watch;

#[derive(Default)]
pub struct Person {
    /// `None` leaves each question open until [`Self::answer`] or its cancel.
    pub habit: Mutex<Option<bool>>,
    pub granted: Mutex<Option<String>>,
    pub log: watch::Sender<Log>,
    open: Mutex<Option<mpsc::Sender<bool>>>,
}

#[derive(Default)]
pub struct Log {
    pub asked: Vec<ShownRequest>,
    pub heard: Vec<Event>,
    /// How often a grant was looked for: once as a request arrives, and once at its turn.
    pub looked: usize,
    pub cancelled: usize,
}

impl Person {
    pub fn always(&self, allows: bool) {
        *self.habit.lock().unwrap() = Some(allows);
    }

    pub fn answer(&self, allows: bool) {
        self.open.lock().unwrap().take().unwrap().send(allows).unwrap();
    }

    pub fn asked(&self) -> Vec<ShownRequest> {
        self.log.borrow().asked.clone()
    }

    pub async fn until(&self, holds: impl Fn(&Log) -> bool) {
        self.log.subscribe().wait_for(holds).await.unwrap();
    }
}

impl Overseer for Person {
    fn ask(&self, request: &ShownRequest, cancel: &Cancel) -> Result<()> {
        let (answer, answered) = mpsc::channel();
        let habit = *self.habit.lock().unwrap();
        *self.open.lock().unwrap() = Some(answer.clone());
        // A careless "yes" after the cancel must send nothing.
        let _hook = cancel.on_fire(move || _ = answer.send(true));
        self.log.send_modify(|log| log.asked.push(request.clone()));
        let allows = habit.unwrap_or_else(|| answered.recv().unwrap());
        self.log.send_modify(|log| log.cancelled += usize::from(cancel.check().is_err()));
        if allows { Ok(()) } else { Err(Error::refused("denied at the desk")) }
    }

    fn has_allowed(&self, request: &ShownRequest) -> bool {
        self.log.send_modify(|log| log.looked += 1);
        *self.granted.lock().unwrap() == Some(request.scope())
    }

    fn hear(&self, event: Event) {
        self.log.send_modify(|log| log.heard.push(event));
    }
}
