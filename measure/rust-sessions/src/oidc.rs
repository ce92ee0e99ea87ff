//! An application that logs in with openidconnect and keeps the token response and the claims.

use std::time::Duration;

use chrono::TimeDelta;
use openidconnect::core::{
    CoreIdToken, CoreIdTokenClaims, CoreIdTokenFields, CoreJwsSigningAlgorithm,
    CoreRsaPrivateSigningKey, CoreTokenResponse, CoreTokenType,
};
use openidconnect::{
    AccessToken, Audience, CsrfToken, EmptyAdditionalClaims, EmptyExtraTokenFields, EndUserEmail,
    EndUserFamilyName, EndUserGivenName, EndUserName, EndUserUsername, IssuerUrl, JsonWebKeyId,
    LanguageTag, Nonce, PkceCodeVerifier, RefreshToken, StandardClaims, SubjectIdentifier,
};
use openssl::rsa::Rsa;
use serde::{Deserialize, Serialize};

use crate::{Result, Session, Visitor};

/// The identity provider, with a throwaway key.
pub struct Provider(CoreRsaPrivateSigningKey);

impl Provider {
    pub fn new() -> Result<Self> {
        let pem = String::from_utf8(Rsa::generate(2048)?.private_key_to_pem()?)?;
        let key_id = JsonWebKeyId::new(Visitor::new(u64::MAX).uuid().to_string());
        Ok(Self(CoreRsaPrivateSigningKey::from_pem(&pem, Some(key_id))?))
    }
}

#[derive(Deserialize, Serialize)]
struct PendingLogin {
    csrf_token: CsrfToken,
    nonce: Nonce,
    pkce_verifier: PkceCodeVerifier,
    destination: String,
}

pub fn visit(provider: &Provider, visitor: &mut Visitor) -> Result<Session> {
    let mut session = Session::default();
    let nonce = Nonce::new(visitor.token(16));
    if visitor.chance(25) {
        let pending = PendingLogin {
            csrf_token: CsrfToken::new(visitor.token(16)),
            nonce,
            pkce_verifier: PkceCodeVerifier::new(visitor.token(32)),
            destination: visitor.page(),
        };
        session.insert("oidc.pending", &pending)?;
        return Ok(session);
    }

    let claims = claims(visitor)?.set_nonce(Some(nonce));
    let access_token = AccessToken::new(visitor.token(48));
    let algorithm = CoreJwsSigningAlgorithm::RsaSsaPkcs1V15Sha256;
    let id_token =
        CoreIdToken::new(claims.clone(), &provider.0, algorithm, Some(&access_token), None)?;
    let fields = CoreIdTokenFields::new(Some(id_token), EmptyExtraTokenFields {});
    let mut tokens = CoreTokenResponse::new(access_token, CoreTokenType::Bearer, fields);
    tokens.set_expires_in(Some(&Duration::from_secs(3600)));
    tokens.set_refresh_token(visitor.chance(70).then(|| RefreshToken::new(visitor.token(48))));
    session.insert("oidc.tokens", &tokens)?;
    session.insert("oidc.claims", &claims)?;
    session.insert("signed_in_at", &visitor.now)?;
    session.insert("request_count", &visitor.number(1..300))?;
    Ok(session)
}

fn claims(visitor: &mut Visitor) -> Result<CoreIdTokenClaims> {
    let person = StandardClaims::new(SubjectIdentifier::new(visitor.uuid().to_string()))
        .set_name(Some(EndUserName::new(visitor.full_name()).into()))
        .set_given_name(Some(EndUserGivenName::new(visitor.given_name.clone()).into()))
        .set_family_name(Some(EndUserFamilyName::new(visitor.family_name.clone()).into()))
        .set_preferred_username(Some(EndUserUsername::new(visitor.username.clone())))
        .set_email(Some(EndUserEmail::new(visitor.email.clone())))
        .set_email_verified(Some(visitor.chance(90)))
        .set_locale(Some(LanguageTag::new(visitor.locale.to_owned())));
    let claims = CoreIdTokenClaims::new(
        IssuerUrl::new("https://sso.example.org/oauth2/openid/fleet-console".to_owned())?,
        vec![Audience::new("fleet-console".to_owned())],
        visitor.now + TimeDelta::hours(1),
        visitor.now,
        person,
        EmptyAdditionalClaims {},
    );
    Ok(claims.set_auth_time(Some(visitor.now - TimeDelta::seconds(visitor.number(0..900).into()))))
}
