//! Accepts connections, and closes those that are slow, idle or in the way.

mod connection;
mod pace;
pub mod tls;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio::task::{self, AbortHandle, JoinError, JoinSet};
use tokio::time::{Instant, MissedTickBehavior, interval, sleep, timeout};
use tokio_rustls::TlsAcceptor;

use self::pace::{Pace, Phase, Turn};
use crate::router::Router;

/// How long requests in progress get to finish when the server stops.
const STOP_TIMEOUT: Duration = Duration::from_secs(5);
/// A connection that made progress this recently is never closed to make room.
const SAFE_FOR: Duration = Duration::from_millis(250);
const BACKLOG: u32 = 4096;

pub fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows this option would let two servers share a port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

/// Raises the limit on open files as far as allowed, and leaves some of it to the store.
pub fn affordable_connections(wanted: usize) -> usize {
    const FOR_THE_STORE: u64 = 320;
    let needed = (wanted as u64).saturating_add(FOR_THE_STORE);
    let files = rlimit::increase_nofile_limit(needed).unwrap_or(needed);
    wanted.min((files - FOR_THE_STORE.min(files / 2)) as usize)
}

pub struct Connections {
    router: Arc<Router>,
    tls: Option<TlsAcceptor>,
    limit: usize,
    tasks: JoinSet<()>,
    open: HashMap<task::Id, (Pace, AbortHandle)>,
    stopping: watch::Sender<bool>,
}

impl Connections {
    pub fn new(router: Arc<Router>, tls: Option<TlsAcceptor>, limit: usize) -> Self {
        Self { router, tls, limit, tasks: JoinSet::new(), open: HashMap::new(), stopping: watch::Sender::new(false) }
    }

    /// Serves until `stop`, and then lets the requests in progress finish.
    pub async fn serve(mut self, listener: TcpListener, stop: impl Future<Output = ()>) {
        let mut stop = pin!(stop);
        let mut each_second = interval(Duration::from_secs(1));
        each_second.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                biased;
                () = &mut stop => break,
                Some(ended) = self.tasks.join_next_with_id() => self.forget(ended),
                _ = each_second.tick(), if !self.open.is_empty() => {
                    let now = Instant::now();
                    self.close(|turn| turn.is_overdue(now));
                }
                () = sleep(Duration::from_millis(20)), if self.open.len() > self.limit => self.make_room(),
                accepted = listener.accept(), if self.open.len() <= self.limit => match accepted {
                    Ok((socket, address)) => self.start(socket, address),
                    Err(error) if error.kind() == std::io::ErrorKind::ConnectionAborted => {}
                    // Out of descriptors or memory.
                    Err(_) => {
                        self.make_room();
                        sleep(Duration::from_millis(20)).await;
                    }
                },
            }
            self.router.metrics.connections.set(self.open.len() as i64);
        }
        drop(listener);
        self.stopping.send_replace(true);
        self.close(|turn| matches!(turn.phase, Phase::Header | Phase::Waiting));
        _ = timeout(STOP_TIMEOUT, async { while self.tasks.join_next().await.is_some() {} }).await;
        self.tasks.shutdown().await;
    }

    fn start(&mut self, socket: TcpStream, address: SocketAddr) {
        _ = socket.set_nodelay(true);
        let (router, pace, stopping) = (self.router.clone(), Pace::new(), self.stopping.subscribe());
        let watched = pace.clone();
        let task = match self.tls.clone() {
            None => self.tasks.spawn(connection::serve(socket, address.ip(), router, pace, stopping)),
            Some(tls) => self.tasks.spawn(async move {
                if let Ok(socket) = Box::pin(tls.accept(socket)).await {
                    connection::serve(socket, address.ip(), router, pace, stopping).await;
                }
            }),
        };
        self.open.insert(task.id(), (watched, task));
    }

    fn forget(&mut self, ended: Result<(task::Id, ()), JoinError>) {
        self.open.remove(&ended.map_or_else(|error| error.id(), |(id, ())| id));
    }

    /// Closes the eighth of all connections that has been quiet for longest, so that hoarding them shuts nobody out.
    fn make_room(&self) {
        let can_go = |turn: &Turn| turn.phase != Phase::Working && turn.since.elapsed() > SAFE_FOR;
        let turns = self.open.values().map(|(pace, _)| pace.turn());
        let mut quiet_since: Vec<_> = turns.filter(can_go).map(|turn| turn.since).collect();
        if let Some(last) = quiet_since.len().checked_sub(1) {
            let cutoff = *quiet_since.select_nth_unstable(last.min(self.open.len() / 8)).1;
            self.close(|turn| can_go(turn) && turn.since <= cutoff);
        }
    }

    fn close(&self, chosen: impl Fn(&Turn) -> bool) {
        for (_, task) in self.open.values().filter(|(pace, _)| chosen(&pace.turn())) {
            task.abort();
            self.router.metrics.dropped_connections.inc();
        }
    }
}
