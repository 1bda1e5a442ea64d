//! `.hush.toml`: the sets that a project uses by default.
//!
//! It may come from a cloned repository, so it can name sets and do nothing else. It may also be a
//! link to any file of the user's, so no error quotes it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{Error, Result};

const FILE: &str = ".hush.toml";
const VERSION: u32 = 1;
const LARGEST: u64 = 64 * 1024;
pub const EXPECTED: &str = "it can hold only a line such as: sets = [\"shop\", \"shop-dev\"]";

pub struct Project {
    pub file: PathBuf,
    pub sets: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Contents {
    #[serde(rename = "version")]
    _version: Option<u32>,
    sets: Vec<String>,
}

#[derive(Deserialize)]
struct Header {
    version: u32,
}

impl Project {
    /// The nearest one in `dir` or above it.
    pub fn find(dir: &Path) -> Result<Option<Self>> {
        dir.ancestors().map(|folder| folder.join(FILE)).find(|file| file.is_file()).map(Self::read).transpose()
    }

    fn read(file: PathBuf) -> Result<Self> {
        let mut bytes = Vec::new();
        File::open(&file)
            .and_then(|opened| opened.take(LARGEST + 1).read_to_end(&mut bytes))
            .map_err(|cause| Error::file("read", &file, cause))?;
        let refuse = |cause: &str| Error::failed(format!("{} {cause}", file.display())).hint(EXPECTED);
        if bytes.len() as u64 > LARGEST {
            return Err(refuse("is larger than 64 KiB"));
        }
        let text = str::from_utf8(&bytes).map_err(|_| refuse("is not UTF-8 text").hint("save it as UTF-8"))?;
        if toml_edit::de::from_str(text).is_ok_and(|header: Header| header.version > VERSION) {
            return Err(refuse("was written for a newer hush").hint("upgrade hush"));
        }
        let contents: Contents = toml_edit::de::from_str(text).map_err(|cause| {
            let before = bytes.iter().take(cause.span().map_or(0, |span| span.start));
            refuse(&format!("is not understood at line {}", 1 + before.filter(|&&byte| byte == b'\n').count()))
        })?;
        Ok(Self { file, sets: contents.sets })
    }
}
