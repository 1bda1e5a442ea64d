//! A hidden prompt that takes a paste whole.
//!
//! A prompt that reads one line would keep the first line of a pasted key, and leave the rest for
//! the shell to show, run and save in its history.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};

use rustix::termios::{self, InputModes, LocalModes, OptionalActions, SpecialCodeIndex, Termios};
use zeroize::Zeroizing;

const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

pub fn read(prompt: String) -> io::Result<String> {
    let mut terminal = Unseen::open()?;
    terminal.file.write_all(prompt.as_bytes())?;
    let mut entry = Entry::default();
    let mut keys = Zeroizing::new([0; 4096]);
    loop {
        // Where a terminal does not mark pastes, a line end with more right behind it is not Enter.
        let count = terminal.read(&mut *keys, entry.at_enter)?;
        if count == 0 && !entry.at_enter {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        if count == 0 {
            return entry.finish();
        }
        keys[..count].iter().try_for_each(|&key| entry.press(key))?;
    }
}

#[derive(Default)]
struct Entry {
    bytes: Zeroizing<Vec<u8>>,
    pasting: bool,
    at_enter: bool,
    after_return: bool,
}

impl Entry {
    fn press(&mut self, key: u8) -> io::Result<()> {
        let after_return = std::mem::replace(&mut self.after_return, key == b'\r');
        self.at_enter = !self.pasting && matches!(key, b'\r' | b'\n' | 0x04);
        match key {
            b'\n' if after_return => {}
            b'\r' => self.bytes.push(b'\n'),
            _ if self.pasting => self.bytes.push(key),
            0x03 => return Err(ErrorKind::Interrupted.into()),
            0x04 => self.bytes.push(b'\n'),
            // Ctrl-U and Ctrl-W: a secret is one word.
            0x15 | 0x17 => self.bytes.clear(),
            // Ctrl-V is what many press first in order to paste.
            0x16 => {}
            // Backspace takes a whole character: its continuation bytes, then its first.
            0x08 | 0x7f => while self.bytes.pop().is_some_and(|byte| byte & 0xc0 == 0x80) {},
            _ => self.bytes.push(key),
        }
        for (mark, pasting) in [(PASTE_START, true), (PASTE_END, false)] {
            if let Some(length) = self.bytes.strip_suffix(mark).map(<[u8]>::len) {
                self.bytes.truncate(length);
                self.pasting = pasting;
            }
        }
        Ok(())
    }

    fn finish(self) -> io::Result<String> {
        let text =
            str::from_utf8(&self.bytes).map_err(|_| io::Error::new(ErrorKind::InvalidData, "it is not UTF-8"))?;
        if text.contains(|character: char| character.is_control() && !matches!(character, '\n' | '\t')) {
            return Err(io::Error::new(ErrorKind::InvalidData, "an arrow or control key would have become part of it"));
        }
        let text = text.strip_suffix('\n').unwrap_or(text);
        // A line that was copied with its line end is still one line.
        Ok(text.strip_suffix('\n').filter(|line| !line.contains('\n')).unwrap_or(text).to_owned())
    }
}

/// The terminal with its echo off and pastes marked, until dropped.
struct Unseen {
    file: File,
    usual: Termios,
    quiet: Termios,
}

impl Unseen {
    fn open() -> io::Result<Self> {
        let file = File::options().read(true).write(true).open("/dev/tty")?;
        let usual = termios::tcgetattr(&file)?;
        let mut quiet = usual.clone();
        quiet.local_modes -= LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG | LocalModes::IEXTEN;
        quiet.input_modes -= InputModes::ICRNL;
        termios::tcsetattr(&file, OptionalActions::Now, &quiet)?;
        let mut terminal = Self { file, usual, quiet };
        terminal.file.write_all(b"\x1b[?2004h")?;
        Ok(terminal)
    }

    /// Waits for keys; if `briefly`, for a tenth of a second at most.
    fn read(&mut self, keys: &mut [u8], briefly: bool) -> io::Result<usize> {
        self.quiet.special_codes[SpecialCodeIndex::VMIN] = u8::from(!briefly);
        self.quiet.special_codes[SpecialCodeIndex::VTIME] = u8::from(briefly);
        termios::tcsetattr(&self.file, OptionalActions::Now, &self.quiet)?;
        self.file.read(keys)
    }
}

impl Drop for Unseen {
    fn drop(&mut self) {
        _ = self.file.write_all(b"\x1b[?2004l\n");
        _ = termios::tcsetattr(&self.file, OptionalActions::Flush, &self.usual);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn typed(keys: &str) -> io::Result<String> {
        let mut entry = Entry::default();
        keys.bytes().try_for_each(|key| entry.press(key))?;
        assert!(entry.at_enter);
        entry.finish()
    }

    #[test]
    fn a_paste_is_kept_whole() {
        assert_eq!(typed("\x1b[200~plum\rfern\r\x1b[201~\r").unwrap(), "plum\nfern\n");
        assert_eq!(typed("plum\r\nfern\r\n").unwrap(), "plum\nfern");
        assert_eq!(typed("\x1b[200~ plum \r\x1b[201~\r").unwrap(), " plum ");
    }

    #[test]
    fn editing_keys_edit() {
        assert_eq!(typed("moss\x15plü\x7fum\r").unwrap(), "plum");
        assert_eq!(typed("plum\x03").unwrap_err().kind(), ErrorKind::Interrupted);
        assert_eq!(typed("moss\x17\x16plum\r").unwrap(), "plum");
        assert!(typed("plum\x1a\r").unwrap_err().to_string().contains("control key"));
        assert!(typed("plum\x1b[D\r").unwrap_err().to_string().contains("arrow"));
    }
}
