//! The corpus's sessions as the structs that postcard and bitcode need.
//!
//! Strings stay strings and numbers stay numbers, as in every other format. An unknown field is an
//! error, so a struct cannot look smaller by dropping data.

use std::collections::BTreeMap;

use bitcode::Encode;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::shared::corpus::{File, Session};

/// The encoding of each measured session.
type Encoded = Vec<Vec<u8>>;
type Lists = BTreeMap<String, Vec<String>>;

/// Attribute names that go on with a variable part. A struct holds each family as one map.
const NAME_FAMILIES: [&str; 2] = ["_state_sso_", "_csrf/"];

/// The file in postcard and in bitcode, if it has a struct here.
pub fn encode(file: &File) -> Option<(Encoded, Encoded)> {
    let encode: fn(&Session) -> (Vec<u8>, Vec<u8>) = match file.name.as_str() {
        "django" => encode_as::<Django>,
        "express" => encode_as::<Express>,
        "flask-oidc" => encode_as::<Flask>,
        "laravel" => encode_as::<Laravel>,
        "shop" => encode_as::<Shop>,
        "symfony" => encode_as::<Symfony>,
        _ => return None,
    };
    Some(file.measured.iter().map(encode).unzip())
}

fn encode_as<T: DeserializeOwned + Serialize + Encode>(session: &Session) -> (Vec<u8>, Vec<u8>) {
    let typed: T = serde_json::from_value(group_families(session)).expect("a matching struct");
    (postcard::to_allocvec(&typed).expect("a postcard value"), bitcode::encode(&typed))
}

fn group_families(object: &Session) -> Value {
    let mut grouped = Value::Object(Session::new());
    for (name, value) in object {
        let value = value.as_object().map_or_else(|| value.clone(), group_families);
        match NAME_FAMILIES.into_iter().find(|family| name.starts_with(family)) {
            Some(family) => grouped[family][&name[family.len()..]] = value,
            None => grouped[name] = value,
        }
    }
    grouped
}

/// Declares structs whose missing fields take their defaults. `as` gives a field's stored name.
macro_rules! structs {
    ($($name:ident $case:literal { $($field:ident $(as $stored:literal)?: $type:ty),* $(,)? })*) => {$(
        #[derive(Default, Deserialize, Encode, Serialize)]
        #[serde(default, deny_unknown_fields, rename_all = $case)]
        struct $name { $($(#[serde(rename = $stored)])? $field: $type),* }
    )*};
}

structs! {
    Django "snake_case" {
        _csrftoken: String,
        _auth_user_id: Option<String>,
        _auth_user_backend: Option<String>,
        _auth_user_hash: Option<String>,
        _messages: Option<String>,
        _session_expiry: Option<u32>,
        _password_reset_token: Option<String>,
        django_timezone: Option<String>,
        testcookie: Option<String>,
        cart: Option<BTreeMap<String, DjangoLine>>,
        wizard_checkout_wizard: Option<Wizard>,
    }
    DjangoLine "snake_case" { quantity: u32, price: String }
    Wizard "snake_case" {
        step: String,
        step_data: BTreeMap<String, Lists>,
        step_files: BTreeMap<String, Lists>,
        extra_data: Lists,
    }

    Express "camelCase" {
        cookie: Cookie,
        csrf_secret: String,
        flash: Lists,
        passport: Option<ExpressPassport>,
        remember_me: Option<bool>,
        views: Option<u32>,
        return_to: Option<String>,
        prefs: Option<Preferences>,
    }
    Cookie "camelCase" {
        original_max_age: u64,
        expires: String,
        secure: bool,
        http_only: bool,
        path: String,
        same_site: Option<String>,
    }
    ExpressPassport "camelCase" { user: ExpressUser }
    ExpressUser "camelCase" { id: u32, username: String, name: String }
    Preferences "camelCase" { theme: String, locale: String, timezone: String, page_size: u32 }

    Flask "snake_case" {
        _permanent: bool,
        _user_id: Option<String>,
        _fresh: Option<bool>,
        _id: Option<String>,
        _flashes: Vec<(String, String)>,
        _state_sso_: BTreeMap<String, PendingLogin>,
        csrf_token: Option<String>,
        next: Option<String>,
        user: Option<Claims>,
        token: Option<Token>,
    }
    PendingLogin "snake_case" { data: LoginSecrets, exp: f64, client: String }
    LoginSecrets "snake_case" {
        redirect_uri: String,
        code_verifier: String,
        nonce: String,
        flow: String,
    }
    Claims "snake_case" {
        sub: String,
        name: String,
        given_name: String,
        family_name: String,
        preferred_username: String,
        email: String,
        email_verified: bool,
        locale: String,
        zoneinfo: String,
        iss: String,
        aud: Vec<String>,
        iat: u64,
        exp: u64,
        nonce: String,
        auth_time: u64,
        amr: Vec<String>,
        at_hash: String,
    }
    Token "snake_case" {
        access_token: String,
        expires_in: u32,
        id_token: String,
        refresh_token: String,
        scope: String,
        token_type: String,
        expires_at: u64,
    }

    Laravel "snake_case" {
        _token: String,
        _previous: Previous,
        _flash: Flash,
        _old_input: Option<BTreeMap<String, Option<String>>>,
        url: Option<Intended>,
        user_id as "login_web_59ba36addc2b2f9401580f014c7f58ea4e30989d": Option<u32>,
        password_hash_web: Option<String>,
        status: Option<String>,
        locale: Option<String>,
        auth: Option<Confirmation>,
        errors: BTreeMap<String, ErrorBag>,
    }
    Previous "snake_case" { url: String }
    Flash "snake_case" { old: Vec<String>, new: Vec<String> }
    Intended "snake_case" { intended: Option<String> }
    Confirmation "snake_case" { password_confirmed_at: u64 }
    ErrorBag "snake_case" { format: String, messages: Lists }

    Shop "camelCase" {
        cookie: Cookie,
        csrf_secret: String,
        client: Client,
        currency: String,
        cart: Cart,
        recently_viewed: Vec<Viewed>,
        flash: Option<Lists>,
        passport: Option<ShopPassport>,
        shipping_address: Option<Address>,
        billing_address: Option<Address>,
        checkout_step: Option<String>,
        utm: Option<Campaign>,
    }
    Client "camelCase" { ip: String, user_agent: String, first_seen: String }
    Cart "camelCase" {
        id: String,
        items: Vec<Item>,
        total_qty: u32,
        subtotal: f64,
        coupon: Option<Coupon>,
    }
    Item "camelCase" {
        product_id: u32,
        sku: String,
        name: String,
        quantity: u32,
        unit_price: f64,
        options: Option<ItemOptions>,
        added_at: String,
    }
    ItemOptions "camelCase" { color: String, size: Option<String> }
    Coupon "camelCase" { code: String, percent_off: u32 }
    Viewed "camelCase" { product_id: u32, slug: String, viewed_at: u64 }
    ShopPassport "camelCase" { user: String }
    Address "camelCase" {
        first_name: String,
        last_name: String,
        company: Option<String>,
        line1: String,
        city: String,
        postal_code: String,
        country: String,
        email: String,
    }
    Campaign "camelCase" { source: String, medium: String, campaign: String }

    Symfony "snake_case" {
        _sf2_attributes: SymfonyAttributes,
        _sf2_meta: Times,
        _symfony_flashes: Lists,
    }
    SymfonyAttributes "snake_case" {
        _locale: Option<String>,
        _security_main: Option<String>,
        last_username as "_security.last_username": Option<String>,
        target_path as "_security.main.target_path": Option<String>,
        filters as "ticket_list.filters": Option<Filters>,
        csrf_tokens as "_csrf/": BTreeMap<String, String>,
    }
    Filters "snake_case" { status: Vec<String>, priority: Option<String>, q: Option<String> }
    Times "snake_case" { u: u64, c: u64, l: u64 }
}
