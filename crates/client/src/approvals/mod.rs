//! Approvals: the gate that every guarded operation passes, pairing, and the approver's listener.
//!
//! State is in `relay/`. `device.json` and `peers.json` have the format that other implementations
//! of `hush/relay/v1` share; everything else there is hush's own.

mod gate;
mod grants;
mod listener;
mod mailbox;
mod pairing;
mod peers;
mod push;
mod shares;

use std::time::{Duration, SystemTime};

use aws_lc_rs::digest::{SHA256, digest};
pub use gate::local::dismiss_on;
pub use gate::{Approved, Forwarded, HOW_TO_PAIR, Refusal, Request, Scope};
pub use grants::GrantInfo;
use hush_proto::relay::Millis;
pub use hush_proto::relay::{ForwardedSecret, Role};
pub use listener::Biometry;
pub use pairing::PeerInfo;
use serde::Serialize;

/// This machine's name, without its domain.
pub fn host_name() -> String {
    #[cfg(unix)]
    let name = rustix::system::uname().nodename().to_string_lossy().into_owned();
    #[cfg(not(unix))]
    let name = std::env::var("COMPUTERNAME").unwrap_or_default();
    name.split('.').next().unwrap_or_default().to_owned()
}

/// What logs and grants keep of a request. A command loses its arguments, since one may be a secret.
fn for_the_record(action: &str, summary: &str) -> String {
    match summary.match_indices(' ').nth(1) {
        Some((arguments, _)) if action == "run" => format!("{} …", &summary[..arguments]),
        _ => summary.into(),
    }
}

fn now() -> Millis {
    after(0, SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
}

fn after(start: Millis, duration: Duration) -> Millis {
    start.saturating_add(duration.as_millis().try_into().unwrap_or(Millis::MAX))
}

/// By the wall clock, which unlike `Instant` goes on while a laptop sleeps.
fn time_until(deadline: Millis) -> Duration {
    Duration::from_millis(deadline.saturating_sub(now()))
}

fn rfc3339(time: Millis) -> String {
    humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + Duration::from_millis(time)).to_string()
}

/// SHA-256 of a value's JSON, in hex. A value that has none gets a hash that matches nothing.
fn hash(value: &impl Serialize) -> String {
    hex::encode(digest(&SHA256, &serde_json::to_vec(value).unwrap_or_else(|_| hush_api::random::<32>().into())))
}
