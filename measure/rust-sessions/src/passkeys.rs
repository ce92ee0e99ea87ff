//! An application that keeps webauthn-rs ceremony states in the session, as its tutorial does.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ciborium::{Value, cbor};
use openssl::bn::BigNumContext;
use openssl::ec::{EcGroup, EcKey, PointConversionForm};
use openssl::nid::Nid;
use openssl::sha::sha256;
use serde_json::json;
use webauthn_rs::prelude::{Passkey, Url, Uuid, Webauthn, WebauthnBuilder};

use crate::{Result, Session, Visitor};

const RELYING_PARTY: &str = "vault.example.com";
const ORIGIN: &str = "https://vault.example.com";
/// User present, user verified, and credential data attached.
const DEVICE_BOUND_FLAGS: u8 = 0x45;
/// The same, and backed up.
const SYNCED_FLAGS: u8 = 0x5d;

pub fn visit(visitor: &mut Visitor) -> Result<Session> {
    let webauthn = WebauthnBuilder::new(RELYING_PARTY, &Url::parse(ORIGIN)?)?.build()?;
    let user_id = visitor.uuid();
    let passkeys: Vec<Passkey> = (0..visitor.pick(&[0, 1, 1, 1, 2, 3]))
        .map(|_| register(&webauthn, visitor, user_id))
        .collect::<Result<_>>()?;

    let mut session = Session::default();
    if passkeys.is_empty() || visitor.chance(15) {
        let known = passkeys.iter().map(|passkey| passkey.cred_id().clone()).collect();
        let (name, display_name) = (visitor.username.clone(), visitor.full_name());
        let (_, state) =
            webauthn.start_passkey_registration(user_id, &name, &display_name, Some(known))?;
        session.insert("reg_state", &(name, user_id, state))?;
    } else if visitor.chance(60) {
        let (_, state) = webauthn.start_passkey_authentication(&passkeys)?;
        session.insert("auth_state", &(user_id, state))?;
    } else {
        session.insert("user_id", &user_id)?;
        session.insert("verified_with", passkeys[0].cred_id())?;
        session.insert("verified_at", &visitor.now)?;
    }
    Ok(session)
}

/// Plays an authenticator with a new P-256 key and no attestation through a real registration.
fn register(webauthn: &Webauthn, visitor: &mut Visitor, user_id: Uuid) -> Result<Passkey> {
    let (options, state) =
        webauthn.start_passkey_registration(user_id, &visitor.username, &visitor.username, None)?;
    let (id_len, flags) = visitor.pick(&[
        (16, SYNCED_FLAGS),
        (20, SYNCED_FLAGS),
        (32, DEVICE_BOUND_FLAGS),
        (64, DEVICE_BOUND_FLAGS),
    ]);
    let id = visitor.bytes(id_len);

    let mut data = sha256(RELYING_PARTY.as_bytes()).to_vec();
    data.push(flags);
    data.extend([0; 4 + 16]); // The signature counter and the authenticator's model.
    data.extend((id_len as u16).to_be_bytes());
    data.extend(&id);
    ciborium::into_writer(&public_key()?, &mut data)?;
    let mut attestation = Vec::new();
    let object = cbor!({"fmt" => "none", "attStmt" => {}, "authData" => Value::Bytes(data)})?;
    ciborium::into_writer(&object, &mut attestation)?;

    let challenge = options.public_key.challenge;
    let client_data = json!({"type": "webauthn.create", "challenge": challenge, "origin": ORIGIN});
    let id = BASE64_URL_SAFE_NO_PAD.encode(id);
    let credential = serde_json::from_value(json!({
        "id": id,
        "rawId": id,
        "type": "public-key",
        "response": {
            "attestationObject": BASE64_URL_SAFE_NO_PAD.encode(attestation),
            "clientDataJSON": BASE64_URL_SAFE_NO_PAD.encode(client_data.to_string()),
        },
    }))?;
    Ok(webauthn.finish_passkey_registration(&credential, &state)?)
}

/// A new ES256 public key in COSE's form.
fn public_key() -> Result<Value> {
    let curve = EcGroup::from_curve_name(Nid::X9_62_PRIME256V1)?;
    let (key, mut context) = (EcKey::generate(&curve)?, BigNumContext::new()?);
    let point =
        key.public_key().to_bytes(&curve, PointConversionForm::UNCOMPRESSED, &mut context)?;
    let (x, y) = point[1..].split_at(32);
    Ok(cbor!({1 => 2, 3 => -7, -1 => 1, -2 => Value::from(x), -3 => Value::from(y)})?)
}
