//! Whole sessions in cookies.

use std::time::Duration;

use actix_session::storage::CookieSessionStore;
use actix_web::cookie::Key;
use proptest::prelude::*;
use serde_json::json;
use sesspack::{Codec, Trainer};
use sesspack_store::actix::SessionMiddleware;
use sesspack_store::web::{CookieSettings, CookieStore, SessionLayer, Storage, TestBrowser};
use sesspack_store::{Config, Error, KeyRing, Result, Store};

use crate::servers::{EXAMPLES, Example, KEY, serve_actix, store};
use crate::visitor::{Visitor, assert_no_cookie, incompressible, max_age};

fn config() -> Config {
    Config::new().with_keys(KeyRing::from_hex([KEY]).unwrap())
}

fn browser(config: Config) -> TestBrowser {
    SessionLayer::new(CookieStore::new(config).unwrap()).test_browser()
}

async fn start(name: &str, keys: &[&str]) -> Example {
    let keys = keys.iter().flat_map(|key| ["--key", key]);
    Example::start(name, &Vec::from_iter(keys.chain(["--store", "cookie"]))).await
}

#[tokio::test]
async fn a_missing_or_short_key_is_refused_and_not_quoted() {
    for flags in [&["--store", "cookie"][..], &["--store", "cookie", "--key", &KEY[2..]]] {
        let log = Example::try_start("axum_native", flags).await.err().unwrap();
        assert!(log.contains("sesspack key") && !log.contains(&KEY[2..]), "{log}");
    }
}

#[tokio::test]
async fn a_cookie_slides_expires_and_resists_editing() {
    for name in EXAMPLES {
        let example = start(name, &[KEY]).await;
        let mut visitor = Visitor::new(example.address);
        visitor.call("POST /login/ada").await;
        assert_no_cookie(&visitor.call("GET /session").await);
        let (mut kept, value) = (visitor.clone(), visitor.cookie.clone());
        let middle = if &value[30..31] == "A" { "B" } else { "A" };
        for cookie in [
            &value[..value.len() - 4],
            &format!("{}{middle}{}", &value[..30], &value[31..]),
            &value.replace("=1.", "=2."),
        ] {
            assert_eq!(
                Visitor { cookie: cookie.to_owned(), ..kept.clone() }.session().await,
                json!({})
            );
        }

        for _ in 0..2 {
            example.control("advance 1000").await;
            assert_no_cookie(&visitor.call("GET /logo.svg").await);
            assert_eq!(max_age(&visitor.call("GET /session").await), Some(1860), "{name}");
        }
        assert_eq!(
            (visitor.session().await, kept.session().await),
            (json!({"user": "ada"}), json!({}))
        );
        visitor.call("DELETE /session").await;
        assert_eq!(visitor.cookie, "");
    }
}

#[tokio::test]
async fn a_large_session_is_split_and_one_past_the_limit_is_refused() {
    for name in EXAMPLES {
        let example = start(name, &[KEY]).await;
        let mut visitor = Visitor::logged_in(example.address).await;
        let first = visitor.put("cart", &incompressible(4500)).await;
        assert!(
            first.set_cookies.len() == 2 && first.set_cookies.iter().all(|it| it.len() <= 4096)
        );
        let expected = visitor.session().await;
        assert_eq!(expected["cart"].to_string(), incompressible(4500));

        let refused = visitor.send("PUT /session/more", &incompressible(1000)).await;
        assert_eq!((refused.status, refused.set_cookies.len()), (500, 0), "{name}");
        assert_eq!(visitor.session().await, expected);

        let mut second = visitor.clone().put("a", "1").await;
        second.set_cookies.remove(0);
        let mut mixed = visitor.clone();
        mixed.receive(&second);
        assert_eq!(mixed.session().await, json!({}), "parts of two responses");

        visitor.put("cart", "1").await;
        assert!(!visitor.cookie.contains("id.2="), "a stale part is removed");
        assert!(example.stop().contains("bytes of cookies, and the limit is 7000"));
    }
}

#[tokio::test]
async fn what_a_cookie_cannot_do_is_an_error() {
    for name in EXAMPLES {
        let example = start(name, &[KEY]).await;
        let mut visitor = Visitor::new(example.address);
        visitor.call("POST /login/ada").await;
        for route in ["POST /count", "DELETE /session/user", "GET /devices", "DELETE /devices"] {
            assert_eq!(visitor.send(route, "").await.status, 501, "{name} {route}");
        }
        assert_eq!(visitor.session().await, json!({"user": "ada"}));
    }
}

#[tokio::test]
async fn a_change_of_keys_or_a_move_to_a_server_logs_nobody_out() {
    let new_key = KeyRing::generate_key().unwrap();
    for name in EXAMPLES {
        let (old, both, new) = (
            start(name, &[KEY]).await,
            start(name, &[&new_key, KEY]).await,
            start(name, &[&new_key]).await,
        );
        let mut visitor = Visitor::new(old.address);
        visitor.call("POST /login/ada").await;
        visitor.put("cart", &incompressible(4000)).await;
        assert_eq!(visitor.at(new.address).session().await, json!({}));
        let mut visitor = visitor.at(both.address);
        let expected = visitor.session().await;
        assert_eq!(visitor.at(new.address).session().await, expected);

        let server = Example::start(name, &["--key", &new_key]).await;
        let (mut moved, mut parallel) = (visitor.at(server.address), visitor.at(server.address));
        assert_eq!((moved.session().await, parallel.session().await), (expected.clone(), expected));
        assert!(moved.cookie == parallel.cookie && moved.cookie.len() < 30);
        assert_eq!(moved.json("GET /devices").await.as_array().unwrap().len(), 1);
        moved.call("DELETE /session").await;
        server.control("advance 600").await;
        assert_eq!(
            visitor.at(server.address).session().await,
            json!({}),
            "the old cookie stays dead"
        );
    }
}

#[tokio::test]
async fn actix_sessions_cookies_move_over() {
    let key = Key::generate();
    let old_key = key.clone();
    let before = serve_actix(move || {
        crate::actix::routes().wrap(actix_session::SessionMiddleware::new(
            CookieSessionStore::default(),
            old_key.clone(),
        ))
    });
    for storage in
        [Storage::from(CookieStore::new(config()).unwrap()), store("memory").await.into()]
    {
        let (old, (adapter_storage, adapter_key)) =
            (Visitor::logged_in(before).await, (storage.clone(), key.clone()));
        let after = serve_actix(move || {
            let builder = SessionMiddleware::builder(adapter_storage.clone(), adapter_key.clone());
            crate::actix::routes()
                .wrap(builder.previous_store(CookieSessionStore::default()).build())
        });
        let mut moved = old.at(after);
        assert_eq!(moved.session().await, json!({"user": "ada"}));
        assert!(moved.cookie != old.cookie && moved.session().await == json!({"user": "ada"}));

        let cookie =
            CookieSettings::new().with_name("id").also_reading_private(key.master()).unwrap();
        let mut native = SessionLayer::new(storage).with_cookie(cookie).unwrap().test_browser();
        native.receive([&old.cookie]);
        assert_eq!(native.visit(async |it| it.get("user")).await.unwrap(), Some("ada".to_owned()));
    }
}

#[tokio::test]
async fn a_value_is_bound_to_its_name_and_its_lifetime() -> Result<()> {
    let mut ours = browser(config().with_lifetime(Some(Duration::from_mins(45))));
    ours.visit(async |it| it.log_in("ada").and(it.flash("Hello"))).await?;
    let renamed = SessionLayer::new(CookieStore::new(config())?)
        .with_cookie(CookieSettings::new().with_name("admin"))?;
    let mut renamed = renamed.test_browser();
    renamed.receive([ours.cookie_header().replace("__Host-id", "admin")]);
    assert_eq!(renamed.visit(async |it| Ok(it.owner())).await?, None);

    for expected in [(true, 1), (true, 0), (false, 0)] {
        ours.advance_clock(Duration::from_mins(20));
        let found = ours
            .visit(async |it| Ok((it.owner().is_some(), it.take_flashes::<String>().await?.len())));
        assert_eq!(found.await?, expected);
    }
    Ok(())
}

#[tokio::test]
async fn a_cookie_that_needs_a_dictionary_is_an_error_and_is_left_alone() -> Result<()> {
    let mut trainer = Trainer::new();
    for number in 0..50 {
        let mut sample = sesspack::Attributes::new();
        sample.insert("warehouse_preference", &("the northern warehouse", number))?;
        trainer.add(&sample)?;
    }
    let mut trained = browser(
        config().with_codec(Codec::new().with_dictionary(trainer.finish(|_, _| {})?.dictionary)),
    );
    trained.log_in("ada").await?;
    let mut plain = browser(config());
    plain.receive([trained.cookie_header()]);
    let error = plain.log_in("bob").await.unwrap_err();
    assert!(matches!(&error, Error::Codec(_)) && error.to_string().contains("dictionary"));
    assert_eq!(plain.cookie_header(), trained.cookie_header());
    Ok(())
}

#[tokio::test]
async fn the_length_confirms_no_guess() -> Result<()> {
    let length = async |secret: &str, guess: &str| {
        let mut browser = browser(config());
        browser
            .visit(async |it| it.insert("login", &json!({"code": secret, "name": guess})))
            .await?;
        Ok::<_, Error>(browser.cookie_header().split_once('.').unwrap().1.len() * 3 / 4)
    };
    // Two secrets, each with its right guess. If a match saved a byte, the right pairs would be shorter.
    for [(one, one_guess), (other, other_guess)] in [
        [("483920", "483920"), ("715264", "715264")],
        [("zebrawood", "zebrawood"), ("quagmires", "quagmires")],
        [
            ("quixotic vortex jumbled", "quixotic vortex jumbled"),
            ("waxy fjords blitzing", "waxy fjords blitzing"),
        ],
        [("quixotic vortex jumbled", "my vortex"), ("waxy fjords blitzing", "my fjords")],
    ] {
        let right = length(one, one_guess).await? + length(other, other_guess).await?;
        assert_eq!(
            right,
            length(one, other_guess).await? + length(other, one_guess).await?,
            "{one_guess}"
        );
    }
    Ok(())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_size_comes_back_or_is_refused(bytes in 0..14_000_usize, limit in 200..=16_000_usize) {
        let run = async {
            let mut browser = SessionLayer::new(CookieStore::new(config())?.with_max_bytes(limit)?).test_browser();
            let written = browser.visit(async |it| it.insert("a", &incompressible(bytes))).await;
            let found = browser.visit(async |it| it.get::<String>("a")).await?;
            match written {
                Ok(()) => assert!(found == Some(incompressible(bytes)) && browser.cookie_header().len() <= limit),
                Err(error) => assert!(found.is_none() && matches!(error, Error::CookieTooLarge { bytes, .. } if bytes > limit)),
            }
            Ok::<(), Error>(())
        };
        tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(run).unwrap();
    }
}

#[tokio::test]
async fn a_moved_cookie_stays_dead_however_it_is_split_and_undoes_no_login() -> Result<()> {
    let mut old = browser(config().with_idle_timeout(Some(Duration::from_hours(90 * 24))));
    old.log_in("ada").await?;
    let (cookie, layer) = (old.cookie_header(), SessionLayer::new(Store::memory(config())?));
    let (mut slow, mut quick) = (layer.test_browser(), layer.test_browser());
    slow.receive([&cookie]);
    quick.receive([&cookie]);
    slow.visit(async |_| quick.log_in("ada").await).await?;
    assert!(slow.cookie_header() == cookie, "a dead id would replace the login's cookie");
    quick.visit(async |it| it.log_out().await).await?;

    let (start, end) = cookie.split_at(cookie.len() - 8);
    let mut copy = layer.test_browser();
    copy.receive([start.replace("=1.", "=2."), format!("__Host-id.2={end}")]);
    copy.advance_clock(Duration::from_hours(60 * 24));
    assert_eq!(copy.visit(async |it| Ok(it.owner())).await?, None);
    Ok(())
}

#[tokio::test]
async fn a_moved_cookie_stays_dead_after_its_session_would_have_expired() -> Result<()> {
    let (key, mut jar) = (Key::generate(), actix_web::cookie::CookieJar::new());
    jar.private_mut(&key).add(actix_web::cookie::Cookie::new("id", r#"{"user":"1"}"#));
    let settings = CookieSettings::new().with_name("id").also_reading_private(key.master())?;
    let long_lived = CookieStore::new(config().with_idle_timeout(Some(Duration::from_hours(99))))?;
    let mut ours = SessionLayer::new(long_lived).with_cookie(settings.clone())?.test_browser();
    ours.visit(async |it| it.insert("user", &1)).await?;

    for cookie in [jar.get("id").unwrap().encoded().to_string(), ours.cookie_header()] {
        let layer = SessionLayer::new(Store::memory(config())?).with_cookie(settings.clone())?;
        let mut owner = layer.test_browser();
        owner.receive([cookie]);
        let mut copy = owner.clone();
        assert_eq!(owner.visit(async |it| it.get("user")).await?, Some(1));
        owner.visit(async |it| it.remember(Some(Duration::from_mins(10)), None)).await?;
        owner.visit(async |it| it.log_out().await).await?;
        copy.advance_clock(Duration::from_hours(48));
        assert_eq!(copy.visit(async |it| it.get::<u8>("user")).await?, None);
    }
    Ok(())
}

#[tokio::test]
async fn visitors_with_equal_signed_cookies_get_sessions_of_their_own() -> Result<()> {
    let (key, mut jar) = (Key::generate(), actix_web::cookie::CookieJar::new());
    jar.signed_mut(&key).add(actix_web::cookie::Cookie::new("id", r#"{"theme":"1"}"#));
    let cookie = CookieSettings::new().with_name("id").also_reading_signed(key.master())?;
    let layer = SessionLayer::new(Store::memory(Config::new())?).with_cookie(cookie)?;
    for _visitor in 0..2 {
        let mut browser = layer.test_browser();
        browser.receive([jar.get("id").unwrap().encoded().to_string()]);
        assert_eq!(
            browser.visit(async |it| it.update("theme", |n: &mut u8| *n += 1).await).await?,
            2
        );
    }
    Ok(())
}
