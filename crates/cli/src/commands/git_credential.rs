//! `hush git-credential`: the `get` of git's credential helper protocol.

use std::env;
use std::io::{self, Read};

use hush_client::{Error, HomeError, Kind, Result, perform};
use hush_keeper::SecretRef;
use hush_keeper::operations::Credential;
use zeroize::Zeroizing;

use crate::CliError;
use crate::terminal::{self, note};

const LONGEST_REQUEST: u64 = 64 << 10;

/// Give git a token, for the hosts that it is bound to
#[derive(clap::Args)]
#[command(after_help = "\
It passes the set's rule, and `hush allow` covers it. The empty helper keeps git from handing
the token on to another, such as the macOS keychain.

Example:
  git config --global credential.https://github.com.helper ''
  git config --global --add credential.https://github.com.helper '!hush git-credential git/GITHUB_TOKEN'")]
pub struct GitCredential {
    /// NAME, or SET/NAME
    #[arg(value_name = "REF")]
    secret: String,
    /// The user's name, where git has none
    #[arg(long, default_value = "x-access-token")]
    user: String,
    /// What git wants: get, store or erase
    action: String,
}

impl GitCredential {
    pub fn run(self) -> Result<()> {
        let at: SecretRef = self.secret.parse()?;
        let mut request = Zeroizing::new(Vec::new());
        let unread =
            |cause| Error::failed(format!("cannot read stdin: {cause}")).hint("this command is for git to run");
        io::stdin().take(LONGEST_REQUEST).read_to_end(&mut request).map_err(unread)?;
        let lines = || request.split(|&byte| byte == b'\n').filter_map(|line| str::from_utf8(line).ok());
        let field = |name: &str| lines().filter_map(|line| line.strip_prefix(name)?.strip_prefix('=')).next_back();
        match &*self.action {
            "get" => {}
            "erase" => {
                note(&format!("the host refused the login; if it was {at}, replace that with `hush vault add -f`"));
                return Ok(());
            }
            // The protocol has a helper ignore what it does not do.
            _ => return Ok(()),
        }
        let Some(host) = field("host").filter(|_| field("protocol") == Some("https")) else {
            return Err(CliError::RemoteNotHttps(at).into());
        };
        let token = match token(&at, host) {
            // Git would otherwise go on to ask for a password.
            Err(error) if matches!(error.kind(), Kind::Refused | Kind::Cancelled) => {
                return terminal::line("quit=1").and(Err(error));
            }
            token => token?,
        };
        if token.iter().chain(self.user.as_bytes()).any(|byte| b"\0\r\n".contains(byte)) {
            return Err(CliError::NotOneLine(at).into());
        }
        let user = if field("username").is_some() { String::new() } else { format!("username={}\n", self.user) };
        terminal::write(&Zeroizing::new([user.as_bytes(), b"password=", &token, b"\n"].concat()))
    }
}

/// Inside a shield it is the stand-in, which the proxy swaps.
fn token(at: &SecretRef, host: &str) -> Result<Zeroizing<Vec<u8>>> {
    match terminal::interruptible() {
        Err(error) if error.variant() == Some(&HomeError::Shielded) => {
            Ok(env::var_os(at.name.as_str()).ok_or(error)?.into_encoded_bytes().into())
        }
        context => perform(&context?, Credential { at: at.clone(), host: host.into() }),
    }
}
