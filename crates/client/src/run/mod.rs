//! Running a command with secrets.
