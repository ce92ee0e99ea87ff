//! Writes `corpus/rust/*.jsonl`, and checks that every value survives sesspack in its real type.

mod oauth;
mod oidc;
mod passkeys;
mod password_login;
mod session;
mod visitor;

use std::fs;
use std::path::Path;

use session::Session;
use visitor::Visitor;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SESSIONS_PER_FILE: u64 = 200;

/// Writes one application's file. Each `seed` gives a different crowd of visitors.
async fn write(
    name: &str,
    seed: u64,
    visit: impl AsyncFn(&mut Visitor) -> Result<Session>,
) -> Result<()> {
    let mut lines = String::new();
    for index in 0..SESSIONS_PER_FILE {
        let mut visitor = Visitor::new(seed * SESSIONS_PER_FILE + index);
        lines += &visit(&mut visitor).await?.to_line(&visitor.token(16))?;
    }
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../corpus/rust");
    Ok(fs::write(directory.join(format!("{name}.jsonl")), lines)?)
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let provider = oidc::Provider::new()?;
    write("axum-login", 0, password_login::visit).await?;
    write("oauth2", 1, async |visitor| oauth::visit(visitor)).await?;
    write("openidconnect", 2, async |visitor| oidc::visit(&provider, visitor)).await?;
    write("webauthn-rs", 3, async |visitor| passkeys::visit(visitor)).await
}
