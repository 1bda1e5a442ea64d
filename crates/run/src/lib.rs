//! Runs a child process with secrets masked in its output.
