//! Three servers on one store, and what must hold of them whatever that store is.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Barrier, Mutex};
use std::thread;

use hush_api::Token;
use hush_api::links::{Created, Revealed};
use serde_json::json;
use ureq::Agent;

use crate::client::{call, new_box, park, post, until};
use crate::support::{PATIENCE, Server};

/// The load comes from one address, and `park` needs a server with one place to wait.
const FLAGS: [&str; 4] = ["--rate-limit-creates", "0", "--relay-max-waiting", "1"];

const USERS: usize = 9;

pub struct Fleet {
    pub servers: Vec<Server>,
    pub urls: Vec<String>,
}

pub struct Link {
    pub id: String,
    ciphertext: String,
}

/// An HTTP status that is not success, or none where the server did not answer.
pub type Failure = Option<u16>;
pub const GONE: Result<(), Failure> = Err(Some(410));
pub const UNAVAILABLE: Result<(), Failure> = Err(Some(503));

/// A keep-alive client of plain links.
pub struct User(Agent);

impl User {
    pub fn new() -> Self {
        Self(Agent::config_builder().proxy(None).timeout_global(Some(PATIENCE)).build().into())
    }

    fn post<T: serde::de::DeserializeOwned>(&self, url: String, body: &str) -> Result<T, Failure> {
        match self.0.post(url).send(body).and_then(|mut response| response.body_mut().read_to_vec()) {
            Ok(body) => Ok(serde_json::from_slice(&body).unwrap()),
            Err(ureq::Error::StatusCode(status)) => Err(Some(status)),
            Err(_) => Err(None),
        }
    }

    pub fn create(&self, url: &str) -> Result<Link, Failure> {
        let ciphertext = Token::random().encode();
        let created: Created =
            self.post(format!("{url}/api/secrets"), &json!({ "ciphertext": ciphertext }).to_string())?;
        Ok(Link { id: created.id.encode(), ciphertext })
    }

    pub fn reveal(&self, url: &str, link: &Link) -> Result<(), Failure> {
        let revealed: Revealed = self.post(format!("{url}/api/secrets/{}/reveal", link.id), "")?;
        assert_eq!(revealed.ciphertext, link.ciphertext);
        Ok(())
    }
}

pub fn readiness(url: &str) -> u16 {
    call(url, "GET", "/readyz", "").status
}

impl Fleet {
    pub fn start(redis: &str) -> Self {
        Self::with_flags(redis, &FLAGS)
    }

    pub fn with_flags(redis: &str, flags: &[&str]) -> Self {
        let servers: Vec<_> = (0..3).map(|_| Server::start(&[&["--redis", redis], flags].concat())).collect();
        Self { urls: servers.iter().map(|server| server.url.clone()).collect(), servers }
    }

    /// A cluster's shards come back one by one, and each look at `/readyz` tries one.
    pub fn wait_until_ready(&self) {
        for server in &self.servers {
            until(|| (0..30).all(|_| readiness(&server.url) == 200));
        }
    }

    pub fn assert_raced_links_have_one_reader(&self, links: usize, readers: usize) {
        let user = User::new();
        let links: Vec<_> = self.urls.iter().cycle().take(links).map(|url| user.create(url).unwrap()).collect();
        let start = Barrier::new(readers);
        let read_all = |url| {
            let reader = User::new();
            Vec::from_iter(links.iter().inspect(|_| _ = start.wait()).map(|link| reader.reveal(url, link)))
        };
        let seen: Vec<_> = thread::scope(|scope| {
            let readers =
                Vec::from_iter(self.urls.iter().cycle().take(readers).map(|url| scope.spawn(|| read_all(url))));
            readers.into_iter().map(|reader| reader.join().unwrap()).collect()
        });
        for link in 0..links.len() {
            let not_gone: Vec<_> = seen.iter().map(|reader| reader[link]).filter(|seen| *seen != GONE).collect();
            assert_eq!(not_gone, [Ok(())]);
        }
    }

    pub fn assert_a_post_wakes_readers_elsewhere(&self) {
        let path = new_box();
        let readers: Vec<_> = self.urls[1..].iter().map(|url| park(url, &path, 0)).collect();
        post(&self.urls[0], &path, "hello").seq();
        for reader in readers {
            assert_eq!(reader.answer().messages(), ["hello"]);
        }
    }

    /// Runs `fault` while users make links and open every other one, each on the next server.
    pub fn assert_links_survive(&mut self, fault: impl FnOnce(&mut Self)) {
        let ledger = Ledger::default();
        let urls = self.urls.clone();
        thread::scope(|scope| {
            let _stop = Stop(&ledger.stop);
            (0..USERS).for_each(|_| _ = scope.spawn(|| ledger.work(&urls)));
            ledger.wait_for_progress();
            fault(self);
            self.wait_until_ready();
            ledger.wait_for_progress();
        });
        self.assert_each(&ledger.unopened.into_inner().unwrap(), Ok(()), "an acknowledged link was lost");
        self.assert_each(&ledger.opened.into_inner().unwrap(), GONE, "an opened link came back");
    }

    fn assert_each(&self, links: &[Link], expected: Result<(), Failure>, otherwise: &str) {
        thread::scope(|scope| {
            for (part, url) in links.chunks(links.len().div_ceil(USERS)).zip(self.urls.iter().cycle()) {
                let user = User::new();
                scope.spawn(move || {
                    part.iter().for_each(|link| assert_eq!(user.reveal(url, link), expected, "{otherwise}"))
                });
            }
        });
    }
}

#[derive(Default)]
struct Ledger {
    unopened: Mutex<Vec<Link>>,
    opened: Mutex<Vec<Link>>,
    rounds: AtomicUsize,
    stop: AtomicBool,
}

impl Ledger {
    fn work(&self, urls: &[String]) {
        let user = User::new();
        let mut urls = urls.iter().cycle();
        while !self.stop.load(Relaxed) {
            let mut round = || {
                let link = user.create(urls.next().unwrap())?;
                self.unopened.lock().unwrap().push(link);
                let link = user.create(urls.next().unwrap())?;
                user.reveal(urls.next().unwrap(), &link)?;
                self.opened.lock().unwrap().push(link);
                Ok(())
            };
            match round() {
                Ok(()) => _ = self.rounds.fetch_add(1, Relaxed),
                Err(None | Some(503)) => thread::sleep(std::time::Duration::from_millis(50)),
                Err(Some(status)) => panic!("a fault was answered with {status}"),
            }
        }
    }

    fn wait_for_progress(&self) {
        let goal = self.rounds.load(Relaxed) + 30;
        until(|| self.rounds.load(Relaxed) >= goal);
    }
}

/// Ends the load even when the test panics.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}
