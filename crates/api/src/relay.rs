//! The relay API: limits and bodies.
