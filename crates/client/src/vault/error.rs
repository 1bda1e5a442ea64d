//! The next step for each of the vault's errors.

use hush_vault::Error as Vault;

use crate::{Error, Kind};

impl From<Vault> for Error {
    fn from(cause: Vault) -> Self {
        let kind = match cause {
            Vault::BadSecretName | Vault::BadSetName | Vault::BadRule | Vault::BadQuorum { .. } => Kind::Usage,
            _ => Kind::Failed,
        };
        Self::new(kind, &cause).hint(hint(&cause))
    }
}

fn hint(cause: &Vault) -> String {
    match cause {
        Vault::BadSecretName | Vault::BadSetName if cfg!(windows) => {
            "write NAME or SET/NAME, and no device's name such as AUX, NUL or COM1; a value is never an argument"
        }
        Vault::BadSecretName | Vault::BadSetName => {
            "write NAME or SET/NAME, such as prod/API_KEY; a value is never an argument"
        }
        Vault::BadRule | Vault::BadQuorum { .. } => {
            "a rule is open, ask, fingerprint, quorum:2:ann,bo,cy or quorum:2:ann,bo,cy:fingerprint"
        }
        Vault::NoSet(set) => {
            return format!(
                "see what there is with `hush vault ls`, or make it with `hush vault import .env --set {set}`"
            );
        }
        Vault::NoSecret(_) => "see what there is with `hush vault ls`; a whole set is written SET/",
        Vault::Exists(_) => "choose another name, or first remove the old value with `hush vault rm`",
        Vault::Repeated(_) => "give each name once",
        Vault::CaseClash { .. } | Vault::SetCaseClash { .. } => "use the same spelling, or another name",
        Vault::OtherRule(set) => return format!("leave out --rule, or change it with `hush vault rule {set} RULE`"),
        Vault::Changed(_) | Vault::KeyChanged | Vault::WrongPassphrase => "run the command again",
        Vault::TooLarge(_) => "encrypt the file with a key, and store that key",
        Vault::NotText(_) | Vault::TooLargeForFile { .. } => "read it by itself with `hush vault get`",
        Vault::NotForEnvFile(_) => "use `hush vault export --json`",
        Vault::Undecryptable(secret) => {
            return format!(
                "recover it from a backup as docs/vault.md shows, or replace it with `hush vault add --force {secret}`"
            );
        }
        Vault::Missing(_) | Vault::Damaged(_) | Vault::OtherKey(_) => {
            "restore it from a backup; docs/vault.md describes each file, and recovery without hush"
        }
        Vault::Newer(_) => "upgrade hush",
        Vault::NotPluginIdentity => {
            "give the file with the AGE-PLUGIN-… line, such as `age-plugin-yubikey --identity` prints"
        }
        Vault::Plugin(_) | Vault::Encrypt(_) => "check that the plugin is on PATH and its device is connected",
        Vault::Io { .. } => "check that path, its permissions and the free space on its disk",
    }
    .into()
}
