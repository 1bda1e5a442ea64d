//! `hush serve` and `hush relay serve`.

mod flags;
mod notices;
mod relay;

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use hush_client::{Error, Result};
use hush_server::{LinkConfig, NetConfig, RelayConfig, Server};
use tokio::runtime::{Builder, Runtime};

use self::flags::{LinkFlags, NetFlags};
use self::relay::RelayFlags;
use crate::CliError;
use crate::terminal;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Serve links, their pages and the approval relay
    #[command(after_help = "\
Examples:
  hush serve
  hush serve --public-url https://example.com/hush --trusted-proxy-hops 1

With HUSH_RELAY_TOKEN set, the relay answers only at URL/team/TOKEN.")]
    Serve {
        #[command(flatten)]
        net: NetFlags,
        #[command(flatten)]
        links: Box<LinkFlags>,
        #[command(flatten)]
        relay: RelayFlags,
    },
    /// Run the approval relay on its own
    #[command(subcommand, after_help = RELAY_EXAMPLE)]
    Relay(RelayCommand),
}

const RELAY_EXAMPLE: &str = "\
Example:
  hush relay serve --listen 127.0.0.1:8787

With HUSH_RELAY_TOKEN set, the relay answers only at URL/team/TOKEN.";

#[derive(clap::Subcommand)]
pub enum RelayCommand {
    /// Pass sealed approval requests and answers between machines, and serve nothing else
    #[command(after_help = RELAY_EXAMPLE)]
    Serve {
        #[command(flatten)]
        net: NetFlags,
        /// In place of the address in --listen
        #[arg(long, env = "HUSH_RELAY_HOST")]
        host: Option<String>,
        /// In place of the port in --listen
        #[arg(long, env = "HUSH_RELAY_PORT")]
        port: Option<u16>,
        #[command(flatten)]
        relay: RelayFlags,
    },
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Serve { net, links, relay } => {
                serve(net.into_config(), relay.into_config()?, Some(links.into_config()?))
            }
            Self::Relay(RelayCommand::Serve { mut net, host, port, relay }) => {
                let host = host.unwrap_or_else(|| net.listen.ip().to_string());
                net.listen = flags::resolve((host.trim_matches(['[', ']']), port.unwrap_or(net.listen.port())))
                    .ok_or(CliError::BadHost)?;
                serve(net.into_config(), relay.into_config()?, None)
            }
        }
    }
}

fn serve(net: NetConfig, relay: RelayConfig, links: Option<LinkConfig>) -> Result<()> {
    tracing_subscriber::fmt().with_writer(io::stderr).with_target(false).log_internal_errors(false).init();
    let (scheme, notices) =
        (if net.tls.is_some() { "https" } else { "http" }, notices::of(&net, &relay, links.as_ref()));
    runtime(links.is_some()).map_err(Error::failed)?.block_on(async {
        let stop = stop_signal().map_err(Error::failed)?;
        let server =
            Server::start(net, relay, links).await.map_err(|error| Error::failed(&error).hint(error.hint()))?;
        terminal::line(&format!("{scheme}://{}", reachable(server.address())))?;
        notices.into_iter().for_each(terminal::note);
        server.run(stop).await;
        tracing::info!("stopped");
        Ok(())
    })
}

/// Leaves one core to the store, and gives a relay alone one thread.
///
/// A request is little work, and waking a second thread for it takes about as long as doing it.
fn runtime(has_store: bool) -> io::Result<Runtime> {
    match std::thread::available_parallelism().map_or(1, usize::from) {
        cores @ 3.. if has_store => Builder::new_multi_thread().worker_threads(cores - 1).enable_all().build(),
        _ => Builder::new_current_thread().enable_all().build(),
    }
}

/// SIGHUP is left alone, so that `nohup` works.
#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { _ = interrupt.recv().await })
}

/// A browser cannot open "every address".
fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    address
}
