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
            _ if is_unseen(character) => {}
            _ => shown.push(character),
        }
    }
    shown
}

/// `text` with a backslash escape for each character that [`inert`] would drop or disguise, so that
/// none goes unnoticed. Line feeds and tabs stay.
pub fn escaped(text: &str) -> impl Iterator<Item = char> {
    text.chars().flat_map(|character| {
        let stays = matches!(character, '\n' | '\t') || !is_unseen(character);
        stays.then_some(character).into_iter().chain(character.escape_default().filter(move |_| !stays))
    })
}

fn is_unseen(character: char) -> bool {
    match character {
        '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{feff}' => true,
        '\u{ad}' | '\u{180e}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e007f}' => true,
        // Hangul fillers are letters to a shell, and blanks to the eye.
        '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}' => true,
        _ => character.is_control(),
    }
}

/// Inert rows that fit a dialog. All but the first are indented, so that none passes for a new line.
pub fn wrap(text: &str) -> Vec<String> {
    let options = Options::new(COLUMNS).subsequent_indent("    ").word_splitter(WordSplitter::NoHyphenation);
    textwrap::wrap(&inert(text), options).into_iter().map(String::from).collect()
}
