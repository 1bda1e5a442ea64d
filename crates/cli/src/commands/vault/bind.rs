//! `hush vault bind`.

use hush_client::{Context, Error, Result, perform, vault};
use hush_keeper::operations::{self, BindKnown};
use hush_keeper::{Binding, Ref, SecretRef, VaultError};

use crate::CliError;
use crate::terminal::{self, note};

/// Say where a key may go from inside `hush shield`
#[derive(clap::Args)]
#[command(after_help = "\
Reads pass, and other requests ask, unless a rule allows or denies them. In a rule, * is any
method, or any rest of a path. A new binding replaces the old one, and all but a narrower one
passes the set's rule.

Examples:
  hush vault bind shop/ACME_KEY api.acme.example --in header:x-api-key
  hush vault bind STRIPE_KEY api.stripe.com --allow 'POST /v1/customers' --deny '* /v1/payouts*'
  hush vault bind shop/ --known
  hush vault bind shop/ACME_KEY                  Print its binding")]
pub struct Bind {
    /// NAME or SET/NAME; with --known, also SET/
    #[arg(value_name = "REF")]
    what: String,
    #[arg(value_name = "HOST[:PORT]")]
    hosts: Vec<String>,
    /// Its place in a request: header:NAME, query:NAME, aws or postgres [default: header:authorization]
    #[arg(long = "in", value_name = "PLACE")]
    places: Vec<String>,
    /// Let such requests pass unasked
    #[arg(long, value_name = "'METHOD PATH'")]
    allow: Vec<String>,
    /// Refuse such requests, reads too
    #[arg(long, value_name = "'METHOD PATH'")]
    deny: Vec<String>,
    /// Bind the keys of services that hush knows
    #[arg(long, conflicts_with_all = ["hosts", "places", "allow", "deny", "rm"])]
    known: bool,
    /// Remove its binding
    #[arg(long, conflicts_with_all = ["hosts", "places", "allow", "deny"])]
    rm: bool,
}

impl Bind {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { what, hosts, places, allow, deny, known, rm } = self;
        let at = match what.parse()? {
            what if known => return bind_known(context, what),
            Ref::Secret(at) => at,
            Ref::Set(set) => {
                let hint = format!("name one secret, or bind those that hush knows: hush vault bind {set}/ --known");
                return Err(Error::from(CliError::WholeSet(set)).hint(hint));
            }
        };
        if !rm && [&hosts, &places, &allow, &deny].iter().all(|given| given.is_empty()) {
            return print(context, at);
        }
        let binding = (!rm).then(|| Binding::parse(&hosts, &places, &allow, &deny)).transpose()?;
        perform(context, operations::Bind { at: at.clone(), binding: binding.clone() })?;
        tell(&at, binding.as_ref());
        Ok(())
    }
}

fn bind_known(context: &Context, what: Ref) -> Result<()> {
    let bound = perform(context, BindKnown(what))?;
    bound.iter().for_each(|(at, binding)| tell(at, Some(binding)));
    if bound.is_empty() {
        note("no unbound key there is one that hush knows; bind one with `hush vault bind REF HOST`");
    }
    Ok(())
}

fn print(context: &Context, at: SecretRef) -> Result<()> {
    let set = vault::existing_set(context, &at.set)?;
    match &set.secret(&at.name).ok_or_else(|| VaultError::NoSecret(at.clone()))?.marks.binding {
        Some(binding) => terminal::line(&binding.to_string()),
        None => Err(CliError::NotBound(at).into()),
    }
}

fn tell(at: &SecretRef, binding: Option<&Binding>) {
    note(&binding.map_or(format!("{at} is not bound now"), |binding| format!("{at} is bound to {binding}")));
}
