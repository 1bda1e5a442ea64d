//! `hush mcp`: the server, and its place in each host's settings.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hush_client::{Error, Home, Result};
use hush_hosts::{HOSTS, Host};
use hush_keeper::key::{self, State};
use hush_mcp::install::{self, Change, Setup};
use hush_proto::BaseUrl;

use crate::CliError;
use crate::terminal::{Listing, note};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Give an AI agent hush's tools: serve MCP on stdio, or add it to a host
    #[command(after_help = "Example:\n  hush mcp install claude-code")]
    Mcp {
        #[command(subcommand)]
        action: Option<Action>,
    },
}

#[derive(clap::Subcommand)]
pub enum Action {
    Install(Install),
    /// Remove hush, and its hook, from a host's settings
    #[command(after_help = "Example:\n  hush mcp uninstall cursor")]
    Uninstall {
        #[arg(value_parser = host())]
        host: &'static Host,
    },
}

/// Add hush to a host's settings; with no host, list those found
#[derive(clap::Args)]
#[command(after_help = "Example:\n  hush mcp install codex --base-url https://hush.example.com --hook")]
pub struct Install {
    #[arg(value_parser = host())]
    host: Option<&'static Host>,
    /// The server that the agent's links are made on
    #[arg(long, env = "HUSH_BASE_URL", value_name = "URL", hide_env_values = true)]
    base_url: Option<String>,
    /// Also send the host's permission prompts to your approver (Claude Code and Codex)
    #[arg(long, requires = "host")]
    hook: bool,
    #[command(flatten)]
    listing: Listing,
}

fn host() -> impl TypedValueParser<Value = &'static Host> {
    PossibleValuesParser::new(HOSTS.iter().map(|host| host.id))
        .try_map(|id| HOSTS.iter().find(|host| host.id == id).ok_or("unknown host"))
}

impl Command {
    pub fn run(self) -> Result<()> {
        let Self::Mcp { action } = self;
        match action {
            None => hush_mcp::serve(),
            Some(Action::Install(install)) => install.run(),
            Some(Action::Uninstall { host }) => {
                report(&install::uninstall(host)?, "has no entry for hush");
                Ok(())
            }
        }
    }
}

impl Install {
    fn run(self) -> Result<()> {
        let Some(host) = self.host else { return self.list() };
        let base_url = self.base_url.filter(|url| !url.is_empty()).map(|url| url.parse::<BaseUrl>()).transpose();
        let base_url = base_url.map_err(|why| CliError::BadAddress { flag: "--base-url", why: why.to_string() })?;
        let hush_home = std::env::var_os("HUSH_HOME").and_then(|dir| std::path::absolute(dir).ok());
        let setup = Setup {
            program: &this_program()?,
            base_url: base_url.map(String::from),
            hush_home: hush_home.as_deref(),
            hook: self.hook,
        };
        report(&install::install(host, &setup)?, "is up to date");
        note(&format!("restart {} to give it hush's tools", host.name));
        if matches!(key::state(&Home::from_env()?), Ok(State::FileKey)) {
            note(key::FILE_KEY_NOTICE);
        }
        if std::env::var_os("HUSH_CREATE_TOKEN").is_some_and(|token| !token.is_empty()) {
            note(match host.forward_env.contains(&"HUSH_CREATE_TOKEN") {
                true => "HUSH_CREATE_TOKEN is not written there; keep it set where you start the host",
                false => {
                    "HUSH_CREATE_TOKEN is not written there; if the host does not pass it on, add it to the entry's env"
                }
            });
        }
        if self.hook && host.id == "codex" {
            note("Codex runs a hook only once you trust it: type /hooks there");
        }
        Ok(())
    }

    fn list(&self) -> Result<()> {
        let none = "no MCP host was found here; `hush mcp install --help` lists those that hush knows";
        self.listing.print(&install::find_hosts()?, none, ["HOST", "HUSH", "FILE"], |host| {
            let state = if host.installed { "installed" } else { "not installed" };
            [host.id.into(), state.into(), host.file.display().to_string()]
        })
    }
}

fn this_program() -> Result<PathBuf> {
    std::env::current_exe()
        .map_err(|cause| Error::failed(format!("cannot find hush's own path: {cause}")).hint("reinstall hush"))
}

fn report(changes: &[Change], unchanged: &str) {
    for change in changes {
        note(&match change {
            Change::Unchanged(path) => format!("{} {unchanged}", path.display()),
            Change::Created(path) => format!("created {}", path.display()),
            Change::Edited { path, backup } => {
                format!("changed {}; the old one is {}", path.display(), backup.display())
            }
        });
    }
}
