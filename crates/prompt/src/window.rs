//! What the desktop and the terminal have in common: some text and a row of buttons.

use std::time::Duration;

use crate::Result;

pub struct View<'a> {
    /// Inert already.
    pub text: &'a str,
    /// The label of the default button, which closes the window and agrees to nothing.
    pub close: &'static str,
    pub buttons: &'a [Button],
}

pub struct Button {
    pub label: String,
    /// What is typed for it on a terminal.
    #[cfg_attr(not(unix), expect(dead_code))]
    pub key: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pressed {
    Close,
    /// An index into [`View::buttons`].
    Button(usize),
}

pub trait Surface {
    /// Shows `view` for at most about `lifetime`, even if this process is killed.
    fn open(&self, view: &View, lifetime: Duration) -> Result<Box<dyn Window + '_>>;

    /// How many rows of text can be seen at once.
    fn rows(&self) -> usize;
}

/// Leaves the screen when dropped.
pub trait Window {
    fn poll(&mut self) -> Result<Option<Pressed>>;
}
