//! Checks of a deployment and of this machine.
