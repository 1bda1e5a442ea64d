//! `hush completions`: clap's script for a shell, which asks hush for the names of sets, secrets and environments.

use std::collections::BTreeSet;

use clap::{Arg, Command};
use clap_complete::Shell;
use hush_client::run::project::Project;
use hush_client::{Result, vault};
use hush_keeper::{SetInfo, SetName};

use crate::terminal;

/// How the function that clap writes for bash and zsh starts. Each hook goes in right after it.
const FUNCTION: &str = "_hush() {\n";

const BASH: &str = r#"    COMPREPLY=($(hush completions bash -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
    if (( ${#COMPREPLY[@]} )); then
        [[ ${COMPREPLY[0]} == */ ]] && compopt -o nospace 2>/dev/null
        return 0
    fi
"#;

const ZSH: &str = r#"    local -a known
    known=(${(f)"$(hush completions zsh -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
    if (( $#known )); then
        compadd -S '' -- ${(M)known:#*/}
        compadd -- ${known:#*/}
        return 0
    fi
"#;

const FISH: &str = r#"function __hush_names
    set -l current (commandline -ct)
    hush completions fish -- (commandline -opc)[2..] "$current" 2>/dev/null
end
complete -c hush -f -n '__hush_names | string length -q' -a '(__hush_names)'
complete -c hush -x -n '__hush_names | string length -q' -a '(__hush_names)' \
    -s e -l environment -s s -l set -l file -l pass -l from -l save
"#;

/// Print a completion script for your shell
#[derive(clap::Args)]
#[command(after_help = "\
In bash, zsh and fish it completes the names of sets, secrets and environments too.

Example:
  hush completions bash > ~/.local/share/bash-completion/completions/hush")]
pub struct Completions {
    shell: Shell,
    /// What has been typed after `hush`. The script gives this, and gets the names that the last word can become.
    #[arg(last = true, hide = true)]
    words: Vec<String>,
}

impl Completions {
    pub fn run(self, mut hush: Command) -> Result<()> {
        if let Some((current, earlier)) = self.words.split_last() {
            hush.build();
            let names = argument_after(&hush, earlier).map(|argument| names_for(argument, current)).transpose()?;
            let names = names.into_iter().flatten().filter(|name| name.starts_with(current));
            return terminal::write(names.map(|name| name + "\n").collect::<String>().as_bytes());
        }
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut hush, "hush", &mut script);
        let script = String::from_utf8_lossy(&script);
        let script = match self.shell {
            Shell::Bash => script.replacen(FUNCTION, &[FUNCTION, BASH].concat(), 1),
            Shell::Zsh => script.replacen(FUNCTION, &[FUNCTION, ZSH].concat(), 1),
            Shell::Fish => [&script, FISH].concat(),
            _ => script.into(),
        };
        terminal::write(script.as_bytes())
    }
}

/// The argument that the word after `words` is a value of.
fn argument_after<'a>(mut command: &'a Command, words: &[String]) -> Option<&'a Arg> {
    let (mut option, mut position) = (None, 0);
    let positional = |command: &'a Command, position| {
        let repeats = |last: &&Arg| last.get_num_args().is_some_and(|count| count.max_values() > 1);
        command.get_positionals().nth(position).or(command.get_positionals().last().filter(repeats))
    };
    for word in words {
        let is_named = |it: &&Arg| {
            it.get_long().is_some_and(|long| *word == format!("--{long}"))
                || it.get_short().is_some_and(|short| *word == format!("-{short}"))
        };
        if option.take().is_some() {
            continue;
        } else if word.starts_with('-') && word != "-" && word != "--" {
            option = command.get_arguments().find(is_named).filter(|it| it.get_action().takes_values());
        } else if let Some(subcommand) = command.find_subcommand(word) {
            command = subcommand;
        } else if word == "--" || positional(command, position)?.is_trailing_var_arg_set() {
            return None;
        } else {
            position += 1;
        }
    }
    option.or_else(|| positional(command, position))
}

/// An argument's kind is told by how the help spells its value. None of this takes a key or an approval.
fn names_for(argument: &Arg, current: &str) -> Result<BTreeSet<String>> {
    let sets = || vault::sets(&terminal::context()?);
    let names_in = |set: &SetInfo| Vec::from_iter(set.secrets.iter().map(|secret| secret.name.to_string()));
    let kind = argument.get_value_names().and_then(<[_]>::first).map_or("", |name| name.as_str());
    Ok(match (kind, current.split_once('/')) {
        ("SET" | "OTHER_SET", _) => sets()?.iter().map(|set| set.name.to_string()).collect(),
        ("REF" | "NEW_REF", Some((set, _))) => {
            let found = vault::set(&terminal::context()?, &set.parse()?)?;
            found.iter().flat_map(names_in).map(|name| format!("{set}/{name}")).collect()
        }
        ("REF" | "NEW_REF", None) => {
            let sets = sets()?;
            let bare = sets.iter().filter(|set| set.name == SetName::default()).flat_map(names_in);
            sets.iter().map(|set| format!("{}/", set.name)).chain(bare).collect()
        }
        ("NAME", _) if ["files", "pass"].contains(&argument.get_id().as_str()) => {
            sets()?.iter().flat_map(names_in).collect()
        }
        ("ENVIRONMENT", _) => {
            let project = Project::here(&terminal::context()?);
            project.iter().flat_map(|project| project.environments.keys()).map(ToString::to_string).collect()
        }
        _ => BTreeSet::new(),
    })
}
