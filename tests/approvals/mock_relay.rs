//! A relay in the test's hands. Like the original, it counts from 1 in each box and forgets its count.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use tiny_http::{Method, Request, Response, Server};

use crate::support::PATIENCE;

/// Sees each post, and says whether it is delivered.
type Filter = Box<dyn FnMut(&str, &str) -> bool + Send>;

#[derive(Default)]
struct State {
    boxes: HashMap<String, Vec<String>>,
    /// Every post that arrived, as box and body.
    carried: Vec<(String, String)>,
    filter: Option<Filter>,
    /// Ends the waiting reads when it changes.
    generation: u64,
    reads: usize,
    never_waits: bool,
}

type Shared = Arc<(Mutex<State>, Condvar)>;

pub struct Relay {
    pub url: String,
    server: Arc<Server>,
    shared: Shared,
}

impl Relay {
    pub fn start() -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let relay = Self { url: format!("http://{}", server.server_addr()), server, shared: Shared::default() };
        let (server, shared) = (relay.server.clone(), relay.shared.clone());
        thread::spawn(move || {
            for request in server.incoming_requests() {
                let shared = shared.clone();
                thread::spawn(move || answer(request, &shared));
            }
        });
        relay
    }

    pub fn inject(&self, id: &str, body: &str) {
        self.inject_all(id, &[body]);
    }

    /// So that a reader gets them on one page.
    pub fn inject_all(&self, id: &str, bodies: &[&str]) {
        self.state().boxes.entry(id.into()).or_default().extend(bodies.iter().map(|&body| body.into()));
        self.shared.1.notify_all();
    }

    pub fn filter(&self, filter: impl FnMut(&str, &str) -> bool + Send + 'static) {
        self.state().filter = Some(Box::new(filter));
    }

    /// Loses every box, and fails the reads that were waiting.
    pub fn restart(&self) {
        let mut state = self.state();
        state.boxes.clear();
        state.generation += 1;
        self.shared.1.notify_all();
    }

    /// Loses every box, and tells nobody.
    pub fn forget(&self) {
        self.state().boxes.clear();
    }

    /// Puts other messages in the place of those in box `id`, with no error and no lower count.
    pub fn crowd_out(&self, id: &str) {
        self.state().boxes.entry(id.into()).or_default().fill("something newer".into());
    }

    pub fn never_wait(&self) {
        self.state().never_waits = true;
    }

    pub fn reads(&self) -> usize {
        self.state().reads
    }

    pub fn carried(&self) -> Vec<(String, String)> {
        self.state().carried.clone()
    }

    /// The sealed messages that were posted to box `id`, once there are `count`.
    #[track_caller]
    pub fn sealed_posts(&self, id: &str, count: usize) -> Vec<String> {
        let posts = |state: &State| -> Vec<String> {
            let sealed = state
                .carried
                .iter()
                .filter(|(to, body)| to == id && body.contains("\"epk\"") && !body.contains("\"mac\""));
            sealed.map(|(_, body)| body.clone()).collect()
        };
        let waited = self.shared.1.wait_timeout_while(self.state(), PATIENCE, |state| posts(state).len() < count);
        let posts = posts(&waited.unwrap().0);
        assert!(posts.len() >= count, "only {} of {count} messages were posted", posts.len());
        posts
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.shared.0.lock().unwrap()
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.restart();
        self.server.unblock();
    }
}

fn answer(mut request: Request, shared: &Shared) {
    let url = request.url().trim_start_matches("/v1/boxes/").to_owned();
    let (id, query) = url.split_once('?').unwrap_or((&url, ""));
    let number = |name| query.split('&').find_map(|pair| pair.strip_prefix(name)?.parse().ok()).unwrap_or(0);
    let (status, body) = if *request.method() == Method::Post {
        let Ok(posted) = serde_json::from_reader::<_, Value>(request.as_reader()) else { return };
        post(shared, id, posted["body"].as_str().unwrap())
    } else {
        read(shared, id, number("after="), number("wait="))
    };
    // Closing spares tiny_http's thread pool from idle connections.
    let close = "Connection: close".parse::<tiny_http::Header>().unwrap();
    _ = request.respond(Response::from_string(body.to_string()).with_status_code(status).with_header(close));
}

fn post(shared: &Shared, id: &str, body: &str) -> (u16, Value) {
    if body.len() > hush_api::relay::MAX_MESSAGE_BYTES {
        return (400, json!({ "error": "too large" }));
    }
    let mut state = shared.0.lock().unwrap();
    state.carried.push((id.into(), body.into()));
    let delivered = state.filter.as_mut().is_none_or(|filter| filter(id, body));
    let messages = state.boxes.entry(id.into()).or_default();
    messages.extend(delivered.then(|| body.to_owned()));
    shared.1.notify_all();
    (201, json!({ "seq": messages.len() }))
}

fn read(shared: &Shared, id: &str, after: usize, wait: usize) -> (u16, Value) {
    let mut state = shared.0.lock().unwrap();
    state.reads += 1;
    let count = |state: &State| state.boxes.get(id).map_or(0, Vec::len);
    let (generation, posts) =
        (state.generation, |state: &State| state.carried.iter().filter(|post| post.0 == id).count());
    let (posts_before, wait) = (posts(&state), Duration::from_secs(if state.never_waits { 0 } else { wait as u64 }));
    let quiet =
        |state: &mut State| state.generation == generation && count(state) <= after && posts(state) == posts_before;
    let state = shared.1.wait_timeout_while(state, wait, quiet).unwrap().0;
    if state.generation != generation {
        return (502, json!({ "error": "restarting" }));
    }
    let messages = state.boxes.get(id).into_iter().flatten().zip(1..).skip(after);
    let messages: Vec<_> = messages.map(|(body, seq): (_, u64)| json!({ "seq": seq, "body": body })).collect();
    (200, json!({ "messages": messages, "next": count(&state) }))
}
