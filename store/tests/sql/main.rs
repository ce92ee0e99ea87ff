//! The SQL back end, on real databases. PostgreSQL's tests need `eval "$(scripts/servers start)"`.

mod both;
mod own_server;
mod place;
mod postgres;
mod sqlite;
#[path = "../store/support/mod.rs"]
#[expect(dead_code, reason = "it also serves the other back ends' tests")]
mod support;
mod urls;
