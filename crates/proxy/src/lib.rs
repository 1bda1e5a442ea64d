//! The shield's proxy: it puts keys into a command's requests, so that the command never holds them.
//!
//! | Check | Where |
//! |---|---|
//! | The caller has this run's token | `listener` |
//! | CONNECT, SNI and `Host` agree | `intercept` |
//! | The key is bound to this host, and its stand-in is in its place | `swap`, `aws` |
//! | The rules pass the request, or a person does | `judge`, `asking` |
//! | The host's certificate is good | `upstream` |
//! | No key comes back | `scrub` |
//!
//! `exchange` takes a request through them. The crate knows no vault and no gate: it asks an [`Overseer`].

mod account;
mod asking;
mod authority;
mod aws;
mod body;
mod dial;
mod environment;
mod error;
mod exchange;
mod intercept;
mod judge;
mod keys;
mod listener;
mod postgres;
mod refusal;
mod roots;
mod scrub;
mod swap;
mod tunnel;
mod upstream;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use account::{Body, Content, RefUpdate, ShownRequest};
pub use environment::Environment;
pub use error::ProxyError;
use hush_base::{Cancel, Result};
use hush_binding::{Binding, Host};
pub use keys::Key;
use keys::{Held, Keyring};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::Runtime;
use tokio::sync::watch;

/// Whoever answers for the person. Each method is called on a thread where it may block.
pub trait Overseer: Send + Sync + 'static {
    /// Asks a person, about one request at a time. `cancel` fires if the client hangs up or the keys are taken away.
    /// An error refuses the request, and the command is told its cause.
    fn ask(&self, request: &ShownRequest, cancel: &Cancel) -> Result<()>;

    /// Whether an earlier answer covers `request`, which then does not wait behind other questions.
    fn has_allowed(&self, _request: &ShownRequest) -> bool {
        false
    }

    fn hear(&self, event: Event);
}

/// What an [`Overseer`] hears of without being asked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    /// A request with a stand-in was refused, by a rule or by the proxy, with no question of its own.
    Denied { request: ShownRequest, reason: String },
    /// `host` answered 401 to a request that had a key's stand-in outside its binding. Told once for each key.
    Misplaced { key: String, host: Host, binding: Binding },
}

/// A running proxy. Dropping it ends every connection.
pub struct Proxy {
    shared: Arc<Shared>,
    setup: environment::Setup,
    postgres: SocketAddr,
    runtime: Option<Runtime>,
}

/// What all connections use.
struct Shared {
    token: String,
    keyring: watch::Sender<Arc<Keyring>>,
    authority: authority::Authority,
    upstream: upstream::Upstream,
    asking: asking::Asking,
    counts: Mutex<BTreeMap<String, u64>>,
}

impl Proxy {
    /// Listens on loopback, and writes what the command's clients need into `folder`, which must outlive the command.
    ///
    /// `outside` is hush's own environment, whose proxy and certificates hush uses and the command keeps.
    pub fn start(keys: Vec<Key>, overseer: Arc<dyn Overseer>, outside: &Environment, folder: &Path) -> Result<Self> {
        // One thread carries more than the hosts' rate limits allow, and spares each request a hand-over.
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime.map_err(ProxyError::cannot_start)?;
        let roots = roots::find(outside)?;
        let shared = Arc::new(Shared {
            token: random_token()?,
            keyring: watch::Sender::default(),
            authority: authority::Authority::new().map_err(ProxyError::cannot_start)?,
            upstream: upstream::Upstream::new(outside, roots.clone())?,
            asking: asking::Asking::new(overseer),
            counts: Mutex::default(),
        });
        let address = listen(&runtime, &shared, listener::serve)?;
        let sessions = Arc::new(postgres::Sessions::default());
        let postgres =
            listen(&runtime, &shared, move |shared, client| postgres::serve(shared, sessions.clone(), client))?;
        let url = format!("http://{}:{}@{address}", listener::USER, shared.token);
        let setup = environment::Setup::write(folder, outside, &url, &roots, &shared.authority.pem())?;
        let proxy = Self { shared, setup, postgres, runtime: Some(runtime) };
        proxy.add(keys)?;
        Ok(proxy)
    }

    /// What to change in the command's environment: each key's stand-in, and what leads its clients here.
    /// `None` removes a variable.
    pub fn environment(&self) -> BTreeMap<String, Option<OsString>> {
        let mut variables = self.setup.variables.clone();
        for key in self.shared.keyring().keys() {
            variables.insert(key.name.clone(), Some(key.variable(self.postgres).into()));
        }
        variables
    }

    /// Adds keys, in place of any with the same names. On an error none is added.
    pub fn add(&self, keys: Vec<Key>) -> Result<()> {
        // A database's URL can name a file to read, and [`Self::lock`] must not wait for that.
        let keys = keys.into_iter().map(Held::new).collect::<Result<_>>()?;
        let mut outcome = Ok(());
        self.shared.keyring.send_if_modified(|keyring| {
            outcome = keyring.with(keys).and_then(|larger| {
                self.setup.list_hosts(&larger)?;
                *keyring = Arc::new(larger);
                Ok(())
            });
            outcome.is_ok()
        });
        outcome
    }

    /// Takes every key away, and ends the streams, questions and database sessions that use them.
    pub fn lock(&self) {
        self.shared.keyring.send_modify(|keyring| *keyring = Arc::new(keyring.locked()));
    }

    /// For each key, how many requests and database logins have passed with no question since the last call.
    pub fn take_counts(&self) -> BTreeMap<String, u64> {
        std::mem::take(&mut locked(&self.shared.counts))
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.lock();
        if let Some(runtime) = self.runtime.take() {
            // An overseer that is slow to notice its cancel must not hold up the exit.
            runtime.shutdown_background();
        }
    }
}

impl Shared {
    fn keyring(&self) -> Arc<Keyring> {
        self.keyring.borrow().clone()
    }

    /// Runs `work` until it ends or `ends` holds of the keys.
    async fn until<T>(&self, ends: impl Fn(&Keyring) -> bool, work: impl Future<Output = T>) -> Option<T> {
        let mut changes = self.keyring.subscribe();
        tokio::select! {
            biased;
            _ = changes.wait_for(|keyring| ends(keyring)) => None,
            outcome = work => Some(outcome),
        }
    }

    /// Runs `work` until it ends or the keys have been taken away more than `locks` times.
    async fn until_locked<T>(&self, locks: u64, work: impl Future<Output = T>) -> Option<T> {
        self.until(|keyring| keyring.locks != locks, work).await
    }

    fn count(&self, key: &str) {
        *locked(&self.counts).entry(key.into()).or_default() += 1;
    }
}

/// Gives each connection to a new port on loopback to `serve`.
fn listen<F: Future<Output: Send> + Send + 'static>(
    runtime: &Runtime,
    shared: &Arc<Shared>,
    serve: impl Fn(Arc<Shared>, TcpStream) -> F + Send + 'static,
) -> Result<SocketAddr, ProxyError> {
    let _inside = runtime.enter();
    let bound = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|listener| {
        listener.set_nonblocking(true)?;
        Ok((listener.local_addr()?, TcpListener::from_std(listener)?))
    });
    let (address, listener) = bound.map_err(ProxyError::cannot_start)?;
    let shared = shared.clone();
    runtime.spawn(async move {
        loop {
            match listener.accept().await {
                Ok((client, _)) => {
                    _ = client.set_nodelay(true);
                    tokio::spawn(serve(shared.clone(), client));
                }
                // Out of file descriptors, until a connection ends.
                Err(_) => tokio::time::sleep(std::time::Duration::from_millis(50)).await,
            }
        }
    });
    Ok(address)
}

fn random_token() -> Result<String, ProxyError> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(ProxyError::cannot_start)?;
    Ok(hex::encode(bytes))
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
