//! Adding hush to an MCP host's configuration, and taking it out again.

mod file;
mod handshake;
mod json;
mod toml;

use std::path::{Path, PathBuf};

use hush_client::{Error, Result};
use hush_hosts::{Folder, HOSTS, Host, Syntax, Variable};
use serde::Serialize;

use crate::McpError;

pub use file::Change;

/// The name of our entry among a host's servers.
const ENTRY: &str = "hush";

/// What the host is told to start.
pub struct Setup<'a> {
    pub program: &'a Path,
    pub base_url: Option<String>,
    pub hush_home: Option<&'a Path>,
    /// Also answer the host's permission prompts through the gate.
    pub hook: bool,
}

/// A host that has been used on this machine.
#[derive(Serialize)]
pub struct Found {
    pub id: &'static str,
    pub name: &'static str,
    pub file: PathBuf,
    pub installed: bool,
}

pub fn find_hosts() -> Result<Vec<Found>> {
    let mut found = Vec::new();
    for host in HOSTS {
        let file = locate(host, host.file)?;
        // A host's own folder is made on first use, often before it has any servers.
        if locate(host, host.hooks_file.unwrap_or(host.file))?.parent().is_some_and(Path::is_dir) || file.exists() {
            let removal = file::plan(&file, |text| remove_entry(host, text));
            let installed = removal.is_ok_and(|edit| edit.changes());
            found.push(Found { id: host.id, name: host.name, file, installed });
        }
    }
    Ok(found)
}

/// Every file is read and parsed, and the program is tried, before anything is written.
pub fn install(host: &Host, setup: &Setup) -> Result<Vec<Change>> {
    let program = as_text(setup.program)?;
    let mut entry = host.entry(program, setup.base_url.as_deref());
    if let Some(home) = setup.hush_home {
        entry["env"]["HUSH_HOME"] = as_text(home)?.into();
    }
    let mut edits = vec![file::plan(&locate(host, host.file)?, |text| match host.syntax {
        Syntax::Json => json::set_entry(text, host.key, &entry),
        Syntax::Toml => toml::set_entry(text, host.key, &entry),
    })?];
    if setup.hook {
        let hooks = host.hooks_file.ok_or(McpError::NoHooks(host.name))?;
        let for_shell = if cfg!(windows) && host.hooks_in_cmd { hook_for_cmd } else { hook_for_sh };
        let command = for_shell(program, setup.hush_home.map(as_text).transpose()?)?;
        edits.push(file::plan(&locate(host, hooks)?, |text| json::set_hook(text, &command))?);
    }
    handshake::prove(setup.program)?;
    edits.into_iter().map(file::Edit::apply).collect()
}

pub fn uninstall(host: &Host) -> Result<Vec<Change>> {
    let mut edits = vec![file::plan(&locate(host, host.file)?, |text| remove_entry(host, text))?];
    if let Some(hooks) = host.hooks_file {
        edits.push(file::plan(&locate(host, hooks)?, json::remove_hook)?);
    }
    edits.into_iter().map(file::Edit::apply).collect()
}

fn remove_entry(host: &Host, text: &str) -> file::Edited {
    match host.syntax {
        Syntax::Json => json::remove_entry(text, host.key),
        Syntax::Toml => toml::remove_entry(text, host.key),
    }
}

fn locate(host: &Host, file: &str) -> Result<PathBuf> {
    let named_by = |variable| std::env::var_os(variable).filter(|dir| !dir.is_empty()).map(PathBuf::from);
    let (base, path) = match host.folder {
        Folder::Home { moved_by: Some(Variable::Folder(name)), .. } if let Some(dir) = named_by(name) => {
            return Ok(dir.join(file.rsplit('/').next().unwrap_or(file)));
        }
        Folder::Home { path, moved_by: Some(Variable::Home(name)) } => (named_by(name).or_else(dirs::home_dir), path),
        Folder::Home { path, .. } => (dirs::home_dir(), path),
        Folder::Settings { path, package } => {
            let of_package =
                named_by("LOCALAPPDATA").zip(package).map(|(local, name)| local.join("Packages").join(name));
            let packaged = of_package.filter(|dir| dir.is_dir()).map(|dir| dir.join("LocalCache").join("Roaming"));
            (packaged.or_else(dirs::config_dir), path)
        }
    };
    Ok(base.ok_or(McpError::NoHome)?.join(path).join(file))
}

/// Hosts hand a hook to a shell, so its paths are quoted.
fn hook_for_sh(program: &str, hush_home: Option<&str>) -> Result<String> {
    let quote = |path| shlex::try_quote(path).map_err(Error::failed);
    let home = hush_home.map(quote).transpose()?.map(|home| format!("HUSH_HOME={home} ")).unwrap_or_default();
    Ok(format!("{home}{}{}", quote(program)?, json::HOOK_ARGUMENTS))
}

/// `cmd.exe /C` drops the quotes of a line that starts with one, and has no way to quote `"` or `%`.
fn hook_for_cmd(program: &str, hush_home: Option<&str>) -> Result<String> {
    if let Some(path) = [program].into_iter().chain(hush_home).find(|path| path.contains(['"', '%'])) {
        return Err(McpError::PathNotForCmd(path.into()).into());
    }
    let home = hush_home.map(|home| format!("set \"HUSH_HOME={home}\" && ")).unwrap_or_default();
    Ok(format!("{home}@\"{program}\"{}", json::HOOK_ARGUMENTS))
}

fn as_text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| McpError::PathNotText(path.into()).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hook_is_quoted_for_cmd() {
        let command = hook_for_cmd(r"C:\Program Files\hush.exe", Some(r"D:\a & b")).unwrap();
        assert_eq!(command, r#"set "HUSH_HOME=D:\a & b" && @"C:\Program Files\hush.exe" approvals hook"#);
        assert!(hook_for_cmd(r"C:\%TEMP%\hush.exe", None).is_err());
    }
}
