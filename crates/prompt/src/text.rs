//! Text from someone else, made safe to show.

/// One line with no control, invisible or direction-changing characters. Line ends show as `⏎`.
pub fn inert(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.replace("\r\n", "\n").chars() {
        match character {
            '\r' | '\n' | '\u{85}' | '\u{2028}' | '\u{2029}' => shown.push_str(" ⏎ "),
            '\t' => shown.push(' '),
            '\u{61c}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}' => {}
            _ if character.is_control() => {}
            _ => shown.push(character),
        }
    }
    shown
}
