//! Results, notes and errors going out. Nobody's text can drive the terminal.

use std::io::{self, ErrorKind, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use hush_client::{Cancel, Cause, Error, Report, Result, redact};
use hush_prompt::{escaped, inert};
use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};
use zeroize::Zeroizing;

#[derive(Debug, PartialEq, Eq, thiserror::Error, miette::Diagnostic)]
#[cfg_attr(not(unix), expect(dead_code))]
pub enum OutputError {
    #[error("cannot write to stdout: {0}")]
    #[diagnostic(help("check where the output is sent"))]
    Unwritten(String),
    #[error("the command that this is piped into ended without reading all of the secret")]
    NeverRead,
    /// No failure yet: the bytes stay in the pipe for a reader that starts once hush has ended.
    #[error("nothing has read the secret from the pipe yet, so it does not count as delivered")]
    NotReadYet,
}

impl Cause for OutputError {}

pub(super) fn unwritten(cause: impl ToString) -> Error {
    OutputError::Unwritten(cause.to_string()).into()
}

/// Fails if there is no stdout at all.
pub fn check_stdout() -> Result<()> {
    #[cfg(unix)]
    if super::delivery::stdout_is_closed() {
        return Err(unwritten("it is closed"));
    }
    Ok(())
}

/// Exactly these bytes, on stdout.
pub fn write(bytes: &[u8]) -> Result<()> {
    check_stdout()?;
    flushed(bytes).map_err(unwritten)
}

/// Text on stdout that can be had again, so that a reader such as `head` may leave before its end.
pub fn print(text: &str) -> Result<()> {
    check_stdout()?;
    flushed(text.as_bytes())
        .or_else(|cause| if cause.kind() == ErrorKind::BrokenPipe { Ok(()) } else { Err(unwritten(cause)) })
}

fn flushed(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(bytes).and_then(|()| stdout.flush())
}

/// A one-line result, on stdout.
pub fn line(text: &str) -> Result<()> {
    write(format!("{text}\n").as_bytes())
}

/// A secret on stdout: byte for byte into a pipe or file, and with escapes made visible on a terminal.
pub fn show_secret(bytes: &[u8]) -> Result<()> {
    if !io::stdout().is_terminal() {
        return write(bytes);
    }
    let mut shown = Zeroizing::new(Vec::with_capacity(bytes.len() + 1));
    for chunk in bytes.utf8_chunks() {
        for character in escaped(chunk.valid()) {
            shown.extend(character.encode_utf8(&mut [0; 4]).bytes());
        }
        shown.extend(chunk.invalid().escape_ascii());
    }
    let altered = *shown != bytes;
    if !shown.ends_with(b"\n") {
        shown.push(b'\n');
    }
    write(&shown)?;
    if altered {
        note("control characters and bytes that are not text are shown above as backslash escapes");
    }
    Ok(())
}

/// Like [`show_secret`] for the only copy of one: succeeds once it is on disk, or a pipe's reader has taken it.
pub fn deliver_secret(bytes: &[u8], #[cfg_attr(not(unix), expect(unused))] cancel: &Cancel) -> Result<()> {
    show_secret(bytes)?;
    #[cfg(unix)]
    super::delivery::wait(cancel)?;
    Ok(())
}

/// A line on stderr, less whatever looks like a secret.
pub fn note(text: &str) {
    note_verbatim(&redact(text));
}

/// A note whose purpose is to show a link, or someone's own words.
pub fn note_verbatim(text: &str) {
    label("hush", Style::new().dimmed(), text);
}

pub fn report(error: &Error) {
    let Report { cause, hint, .. } = error.report();
    label("error", AnsiColor::Red.on_default().bold(), &cause);
    if let Some(hint) = &hint {
        label("hint", AnsiColor::Cyan.on_default(), hint);
    }
}

/// A QR code on stderr, dark on light whatever the terminal's theme.
pub fn qr_code(text: &str) {
    let Ok(code) = QrCode::with_error_correction_level(text, EcLevel::L) else { return };
    let style = AnsiColor::BrightWhite.on(AnsiColor::Black);
    for row in code.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build().lines() {
        _ = writeln!(anstream::stderr(), "{style}{row}{style:#}");
    }
}

fn label(name: &str, style: Style, text: &str) {
    _ = anstream::stderr().write_all(format!("{style}{name}:{style:#} {}\n", inert(text)).as_bytes());
}
