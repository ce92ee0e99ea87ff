//! An application that logs in with oauth2 at a provider of opaque tokens.

use std::time::{Duration, SystemTime};

use oauth2::basic::{BasicTokenResponse, BasicTokenType};
use oauth2::{
    AccessToken, CsrfToken, EmptyExtraTokenFields, PkceCodeVerifier, RefreshToken, Scope,
};
use serde::{Deserialize, Serialize};

use crate::{Result, Session, Visitor};

#[derive(Deserialize, Serialize)]
struct Account {
    id: u32,
    login: String,
    name: Option<String>,
    email: Option<String>,
    avatar_url: String,
}

pub fn visit(visitor: &mut Visitor) -> Result<Session> {
    let mut session = Session::default();
    if visitor.chance(30) {
        // These are the lengths of `CsrfToken::new_random` and `PkceCodeChallenge::new_random_sha256`.
        session.insert("oauth.csrf-state", &CsrfToken::new(visitor.token(16)))?;
        session.insert("oauth.pkce-verifier", &PkceCodeVerifier::new(visitor.token(32)))?;
        session.insert("auth.next-url", &visitor.chance(60).then(|| visitor.page()))?;
        return Ok(session);
    }

    let access_token = AccessToken::new(format!("at_{}", visitor.token(30)));
    let mut tokens =
        BasicTokenResponse::new(access_token, BasicTokenType::Bearer, EmptyExtraTokenFields {});
    tokens.set_expires_in(Some(&Duration::from_secs(28_800)));
    tokens.set_refresh_token(Some(RefreshToken::new(format!("rt_{}", visitor.token(57)))));
    let scopes = ["read_user", "read_repository", "write_issues"];
    let granted = scopes.iter().take(visitor.number(1..4) as usize);
    tokens.set_scopes(Some(granted.map(|scope| Scope::new(scope.to_string())).collect()));
    let id = visitor.number(1..90_000_000);
    let account = Account {
        id,
        login: visitor.username.clone(),
        name: visitor.chance(80).then(|| visitor.full_name()),
        email: visitor.chance(60).then(|| visitor.email.clone()),
        avatar_url: format!("https://forge.example.net/uploads/avatars/{id}?size=96"),
    };
    session.insert("oauth.tokens", &tokens)?;
    session.insert("oauth.obtained-at", &SystemTime::from(visitor.now))?;
    session.insert("account", &account)?;
    Ok(session)
}
