//! Variables that change which code a program loads. Whoever chooses their values can run anything.

use std::collections::BTreeMap;
use std::ffi::OsString;

/// These name code to load, and are seldom set. A `*` ends a prefix.
const INJECTING: &[&str] = &[
    "LD_PRELOAD",
    "LD_AUDIT",
    "LD_LIBRARY_PATH",
    "DYLD_*",
    "GCONV_PATH",
    "BASH_ENV",
    "BASH_FUNC_*",
    "NODE_OPTIONS",
    "NODE_PATH",
    "BUN_OPTIONS",
    "PYTHONPATH",
    "PYTHONHOME",
    "PYTHONSTARTUP",
    "PYTHONUSERBASE",
    "PYTHONWARNINGS",
    "PYTEST_PLUGINS",
    "PERL5OPT",
    "PERL5LIB",
    "PERLLIB",
    "RUBYOPT",
    "RUBYLIB",
    "JAVA_TOOL_OPTIONS",
    "JDK_JAVA_OPTIONS",
    "_JAVA_OPTIONS",
    "DOTNET_STARTUP_HOOKS",
    "CORECLR_PROFILER*",
    "PHPRC",
    "PHP_INI_SCAN_DIR",
    "LUA_INIT*",
    "OPENSSL_CONF",
    "OPENSSL_MODULES",
    "GIT_SSH*",
    "GIT_EXEC_PATH",
    "GIT_EXTERNAL_DIFF",
    "GIT_CONFIG*",
    "NPM_CONFIG_SCRIPT_SHELL",
    "NPM_CONFIG_NODE_OPTIONS",
];

/// These choose programs and start-up files too, but any shell may have them set.
const LOCATING: &[&str] = &[
    "PATH",
    "PATHEXT",
    "COMSPEC",
    "HOME",
    "XDG_CONFIG_HOME",
    "SHELL",
    "SHELLOPTS",
    "ZDOTDIR",
    "IFS",
    "PS4",
    "PROMPT_COMMAND",
    "EDITOR",
    "VISUAL",
    "PAGER",
    "BROWSER",
    "LESSOPEN",
    "SSH_ASKPASS",
    "GIT_ASKPASS",
    "CLASSPATH",
    "JAVA_HOME",
    "GEM_HOME",
    "GEM_PATH",
    "LUA_PATH",
    "LUA_CPATH",
    "GOFLAGS",
    "MAKEFILES",
    "RUSTC_WRAPPER",
];

/// A line for the approval, if any of a set's `names` is such a variable.
pub fn warning<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let risky: Vec<_> = names.into_iter().filter(|name| is_risky(name)).collect();
    (!risky.is_empty()).then(|| format!("warning: changes how programs load: {}", risky.join(", ")))
}

/// A line for the approval, if the caller has set one that is seldom set.
pub fn inherited_warning() -> Option<String> {
    let inherited = inherited();
    let unusual = inherited.keys().map(String::as_str).filter(|name| listed(INJECTING, name));
    warning(unusual).map(|line| line + " (set by the caller)")
}

/// All that the command would inherit from this process.
pub fn inherited() -> BTreeMap<String, OsString> {
    let variables = std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
    variables.filter(|(name, value)| !value.is_empty() && is_risky(name)).collect()
}

fn is_risky(name: &str) -> bool {
    listed(INJECTING, name) || listed(LOCATING, name)
}

/// Windows and npm ignore case.
fn listed(list: &[&str], name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    list.iter().any(|entry| entry.strip_suffix('*').map_or(name == *entry, |prefix| name.starts_with(prefix)))
}
