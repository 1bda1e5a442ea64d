//! The options that choose sets, which several commands share.

use hush_client::run::Choice;

#[derive(clap::Args)]
pub struct Sets {
    /// Use the sets of this environment in .hush.toml
    #[arg(short, long, value_name = "ENVIRONMENT")]
    environment: Option<String>,
    /// A set to use, or PEER:SET; a later one wins [default: those in .hush.toml, else `default`]
    #[arg(short, long = "set", value_name = "SET")]
    sets: Vec<String>,
}

impl From<Sets> for Choice {
    fn from(Sets { environment, sets }: Sets) -> Self {
        Self { environment, sets: Some(sets).filter(|sets| !sets.is_empty()) }
    }
}
