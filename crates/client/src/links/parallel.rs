//! One call for each of many links, without waiting for each in turn or for a server that is down.

use std::collections::HashMap;
use std::panic::resume_unwind;
use std::thread;
use std::time::{Duration, Instant};

use hush_proto::BaseUrl;

use super::api::Api;

const CONNECTIONS_PER_SERVER: usize = 8;

/// Each item with the result of `call` on its server, in no order. All calls end within `patience`.
pub fn call_each<T: Sync, R: Send>(
    items: &[T],
    patience: Duration,
    server: impl Fn(&T) -> &BaseUrl,
    call: impl Fn(&Api, &T) -> R + Sync,
) -> Vec<(&T, R)> {
    let deadline = Instant::now() + patience;
    let mut by_server: HashMap<_, Vec<&T>> = HashMap::new();
    items.iter().for_each(|item| by_server.entry(server(item)).or_default().push(item));
    thread::scope(|scope| {
        let (mut threads, call) = (Vec::new(), &call);
        for (server, items) in &by_server {
            for share in items.chunks(items.len().div_ceil(CONNECTIONS_PER_SERVER)) {
                let api = Api::new(server).until(deadline);
                threads
                    .push(scope.spawn(move || share.iter().map(|&item| (item, call(&api, item))).collect::<Vec<_>>()));
            }
        }
        threads.into_iter().flat_map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic))).collect()
    })
}
