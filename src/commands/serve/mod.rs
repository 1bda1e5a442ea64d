//! `hush serve` and `hush relay serve`.

mod flags;
mod relay;

use std::net::SocketAddr;

use hush_client::{Error, Result};
use hush_server::{LinkConfig, NetConfig, RelayConfig, Server};

use self::flags::{LinkFlags, NetFlags};
use self::relay::RelayFlags;
use crate::terminal;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Serve links, their pages and the approval relay
    #[command(after_help = "\
Examples:
  hush serve
  hush serve --public-url https://example.com/hush --trusted-proxy-hops 1")]
    Serve {
        #[command(flatten)]
        net: NetFlags,
        #[command(flatten)]
        links: Box<LinkFlags>,
        #[command(flatten)]
        relay: RelayFlags,
    },
}

impl Command {
    pub fn run(self) -> Result<()> {
        match self {
            Self::Serve { net, links, relay } => {
                serve(net.into_config(), relay.into_config(), Some(links.into_config()?))
            }
        }
    }
}

fn serve(net: NetConfig, relay: RelayConfig, links: Option<LinkConfig>) -> Result<()> {
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).log_internal_errors(false).init();
    let (stop, stopped) = tokio::sync::oneshot::channel();
    let mut stop = Some(stop);
    ctrlc::set_handler(move || match stop.take() {
        Some(stop) => _ = stop.send(()),
        None => std::process::exit(130),
    })
    .map_err(Error::failed)?;
    tokio::runtime::Runtime::new().map_err(Error::failed)?.block_on(async {
        let server =
            Server::start(net, relay, links).await.map_err(|error| Error::failed(&error).hint(error.hint()))?;
        terminal::line(&url(server.address()))?;
        server.run(async { _ = stopped.await }).await;
        tracing::info!("stopped");
        Ok(())
    })
}

fn url(address: SocketAddr) -> String {
    format!("http://{address}")
}
