//! Text from someone else, made safe to show.

use textwrap::{Options, WordSplitter};

const COLUMNS: usize = 80;

/// One line with no control, invisible or direction-changing characters. Line ends show as `⏎`.
pub fn inert(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        match character {
            '\r' | '\n' | '\u{85}' | '\u{2028}' | '\u{2029}' => shown.push_str(" ⏎ "),
            '\t' => shown.push(' '),
            '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}' => {}
            '\u{ad}' | '\u{180e}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}' => {}
            _ if character.is_control() => {}
            _ => shown.push(character),
        }
    }
    shown
}

/// Inert rows that fit a dialog. All but the first are indented, so that none passes for a new line.
pub fn wrap(text: &str) -> Vec<String> {
    let options = Options::new(COLUMNS).subsequent_indent("    ").word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(&inert(text), options).into_iter().map(String::from).collect()
}
