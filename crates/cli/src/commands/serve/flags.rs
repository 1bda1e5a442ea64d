//! The servers' flags, each with an environment variable.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use hush_client::Result;
use hush_proto::BaseUrl;
use hush_server::{ByteSize, LinkConfig, NetConfig, Rate, RedisConfig, Shares, Storage, TlsFiles};

use crate::CliError;

pub const TOKEN_VARIABLE: &str = "HUSH_CREATE_TOKEN";

#[derive(clap::Args)]
pub struct NetFlags {
    /// The address and port to listen on
    #[arg(long, env = "HUSH_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8787", value_parser = address)]
    pub listen: SocketAddr,
    /// The address that users reach this server at, with any sub-path
    #[arg(long, env = "HUSH_PUBLIC_URL", value_name = "URL")]
    public_url: Option<BaseUrl>,
    /// Serve https with this PEM certificate chain, which is read again when renewed
    #[arg(long, env = "HUSH_TLS_CERT", value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key
    #[arg(long, env = "HUSH_TLS_KEY", value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// How many proxies in front of this server append to X-Forwarded-For
    #[arg(long, env = "HUSH_TRUSTED_PROXY_HOPS", value_name = "N", default_value_t = 0)]
    trusted_proxy_hops: usize,
    /// Connections at once; beyond that, the quietest are closed
    #[arg(long, env = "HUSH_MAX_CONNECTIONS", value_name = "N", default_value_t = 20_000)]
    max_connections: usize,
    /// Log each request's route, status and duration
    #[arg(long, env = "HUSH_LOG_REQUESTS", value_parser = BoolishValueParser::new())]
    log_requests: bool,
}

impl NetFlags {
    pub fn into_config(self) -> NetConfig {
        NetConfig {
            listen: self.listen,
            public_url: self.public_url.map(String::from),
            tls: self.tls_cert.zip(self.tls_key).map(|(cert, key)| TlsFiles { cert, key }),
            trusted_proxy_hops: self.trusted_proxy_hops,
            max_connections: self.max_connections,
            log_requests: self.log_requests,
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Links")]
pub struct LinkFlags {
    /// Where links are kept [default: hush/server in your data directory]
    #[arg(long, env = "HUSH_DATA", value_name = "DIR")]
    data: Option<PathBuf>,
    /// Keep links, mailboxes and rate limits in this Redis or Valkey instead, which many servers can share
    #[arg(long, env = "REDIS_URL", hide_env_values = true, value_name = "URL")]
    redis: Option<String>,
    /// Trust that Redis is set to lose nothing, where its provider hides the settings
    #[arg(long, env = "HUSH_REDIS_UNCHECKED", value_parser = BoolishValueParser::new())]
    redis_unchecked: bool,
    /// The most that all links together may take
    #[arg(long, env = "HUSH_QUOTA", value_name = "SIZE", default_value = "1GiB", value_parser = size)]
    quota: u64,
    /// The most that one client's links may take [default: a quarter of --quota]
    #[arg(long, env = "HUSH_CLIENT_QUOTA", value_name = "SIZE", value_parser = size)]
    client_quota: Option<u64>,
    /// The largest file in a link
    #[arg(long, env = "HUSH_MAX_FILE_SIZE", value_name = "SIZE", default_value = "16MiB", value_parser = size)]
    max_file_size: u64,
    /// Links that a client may make in a window, each started 64 KiB counting as one; 0 for no limit
    #[arg(long, env = "HUSH_RATE_LIMIT_CREATES", value_name = "N", default_value_t = 600)]
    rate_limit_creates: u64,
    /// The length of that window
    #[arg(long, env = "HUSH_RATE_LIMIT_WINDOW", value_name = "TIME", default_value = "10m", value_parser = window)]
    rate_limit_window: Duration,
    /// Make links only for clients that present the token in HUSH_CREATE_TOKEN
    #[arg(long, env = "HUSH_REQUIRE_AUTH", value_parser = BoolishValueParser::new())]
    require_auth: bool,
    /// Serve the phone app at /app/; whoever controls this server can then approve as its users
    #[arg(long, env = "HUSH_APPROVER_APP", value_parser = BoolishValueParser::new())]
    approver_app: bool,
}

impl LinkFlags {
    pub fn into_config(self) -> Result<LinkConfig> {
        Ok(LinkConfig {
            storage: match self.redis.filter(|urls| !urls.is_empty()) {
                Some(urls) => Storage::Redis(RedisConfig { urls, unchecked: self.redis_unchecked }),
                None => Storage::Directory(self.data.map_or_else(default_data, Ok)?),
            },
            quota: Shares { total: self.quota, per_client: self.client_quota.unwrap_or(self.quota / 4) },
            max_file_bytes: self.max_file_size,
            creates: Rate { units: self.rate_limit_creates, window: self.rate_limit_window },
            create_token: self.require_auth.then(create_token).transpose()?,
            approver_app: self.approver_app,
        })
    }
}

fn default_data() -> Result<PathBuf> {
    Ok(dirs::data_local_dir().ok_or(CliError::NoDataFolder)?.join("hush").join("server"))
}

fn create_token() -> Result<String> {
    let token = std::env::var(TOKEN_VARIABLE).unwrap_or_default().trim().to_owned();
    if token.is_empty() {
        return Err(CliError::NoCreateToken.into());
    }
    Ok(token)
}

fn address(text: &str) -> std::result::Result<SocketAddr, &'static str> {
    resolve(text).ok_or("expected an address and a port, such as 127.0.0.1:8787 or [::]:443")
}

/// Of a name's addresses, such as `localhost`'s, IPv4 is the one that every client tries.
pub fn resolve(address: impl ToSocketAddrs) -> Option<SocketAddr> {
    address.to_socket_addrs().ok()?.min_by_key(SocketAddr::is_ipv6)
}

pub fn size(text: &str) -> std::result::Result<u64, &'static str> {
    text.parse().map(|ByteSize(bytes)| bytes).map_err(|_| "expected a size such as 500MB or 16MiB")
}

fn window(text: &str) -> std::result::Result<Duration, &'static str> {
    let window = text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text));
    window.ok().filter(|window| window.as_secs() > 0).ok_or("expected a time of a second or more, such as 10m")
}
