//! The hush server: links, relay boxes, pages and stores.
