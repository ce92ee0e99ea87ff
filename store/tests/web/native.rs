//! The native `Session`'s own methods, through the test browser and with no server.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::http::{Request, StatusCode};
use axum::response::Response;
use axum::routing::get;
use sesspack_store::web::{Key, PeekedSession, Session, SessionLayer, TestBrowser};
use sesspack_store::{Config, Error, EventKind, Result, Store, WhenFull};
use tower::ServiceExt;

const CART: Key<Vec<String>> = Key::new("cart");
const DAY: Duration = Duration::from_hours(24);

fn layer(config: Config) -> (SessionLayer, Store) {
    let store = Store::memory(config).unwrap();
    (SessionLayer::new(store.clone()), store)
}

async fn ada() -> TestBrowser {
    let mut browser = layer(Config::new()).0.test_browser();
    browser.log_in("ada").await.unwrap();
    browser
}

async fn owner(browser: &mut TestBrowser) -> Option<String> {
    browser.visit(async |session| Ok(session.owner())).await.unwrap()
}

async fn send(app: &Router, browser: &mut TestBrowser, path: &str) -> Response {
    let request = Request::get(path).header("cookie", browser.cookie_header()).body(Body::empty());
    let response = app.clone().oneshot(request.unwrap()).await.unwrap();
    browser.receive(response.headers().get_all("set-cookie"));
    response
}

#[tokio::test]
async fn typed_keys_and_plain_names_are_the_same_attributes() -> Result<()> {
    let mut browser = ada().await;
    browser
        .visit(async |it| it.insert(CART, &vec!["tea".to_owned()]).and(it.insert("n", &1)))
        .await?;
    browser
        .visit(async |session| {
            assert_eq!(session.get::<[String; 1]>("cart")?, Some(["tea".to_owned()]));
            assert_eq!(session.get::<String>("n").unwrap_err().status(), 500);
            assert!(session.remove(CART)? && !session.contains("cart") && session.contains("n"));
            session.clear()
        })
        .await?;
    assert_eq!(browser.visit(async |it| it.entries::<u8>()).await?, []);
    assert_eq!(owner(&mut browser).await.as_deref(), Some("ada"));
    Ok(())
}

#[tokio::test]
async fn a_route_that_does_not_ask_costs_nothing_and_a_peek_slides_nothing() {
    let (layer, store) = layer(Config::new());
    let app = Router::new()
        .route("/logo", get("logo"))
        .route("/poll", get(async |session: PeekedSession| session.owner().unwrap_or_default()))
        .layer(layer.clone());
    let mut browser = layer.test_browser();
    browser.log_in("ada").await.unwrap();
    let before = store.stats();
    browser.advance_clock(Duration::from_mins(20));
    assert!(!send(&app, &mut browser, "/logo").await.headers().contains_key("vary"));
    assert_eq!(store.stats(), before);

    assert_eq!(send(&app, &mut browser, "/poll").await.headers()["vary"], "Cookie");
    browser.advance_clock(Duration::from_mins(20));
    assert_eq!(owner(&mut browser).await, None);
}

#[tokio::test]
async fn a_response_with_a_cookie_is_never_shared() {
    let cases = [
        ("public, max-age=60, S-MaxAge=600", "private, max-age=60"),
        (r#"private="a, b", no-cache"#, "private, no-cache"),
        ("no-store", "private, no-store"),
    ];
    for (given, expected) in cases {
        let headers =
            [("cache-control", given), ("cdn-cache-control", "max-age=9"), ("vary", "Accept")];
        let handler = async move |session: Session| session.insert("a", &1).map(|()| headers);
        let (layer, _) = layer(Config::new());
        let app = Router::new().route("/", get(handler)).layer(layer.clone());
        let response = send(&app, &mut layer.test_browser(), "/").await;
        let headers = response.headers();
        assert!(headers["cache-control"] == expected && !headers.contains_key("cdn-cache-control"));
        assert_eq!(Vec::from_iter(headers.get_all("vary")), ["Accept", "Cookie"]);
    }
}

#[tokio::test]
async fn a_failed_handler_saves_nothing_and_a_missing_layer_is_an_error() {
    let fail = async |session: Session| session.log_in("ada").map(|()| StatusCode::BAD_GATEWAY);
    let (layer, _) = layer(Config::new());
    let (bare, mut browser) = (Router::new().route("/", get(fail)), layer.test_browser());
    assert_eq!(send(&bare, &mut browser, "/").await.status(), 500);
    assert_eq!(send(&bare.layer(layer), &mut browser, "/").await.status(), 502);
    assert_eq!(browser.cookie_header(), "");
}

#[tokio::test]
async fn a_write_after_the_response_is_stored_or_an_error() -> Result<()> {
    let mut browser = ada().await;
    let late = browser.visit(async |session| Ok(session)).await?;
    for refused in [late.insert("a", &1), late.clear(), late.log_in("bob"), late.flash("hi")] {
        assert!(matches!(refused, Err(Error::Usage(_))));
    }
    let task = tokio::spawn(async move { late.update("n", |n: &mut u8| *n += 1).await });
    assert_eq!(task.await.unwrap()?, 1);
    assert_eq!(browser.visit(async |it| it.entries::<u8>()).await?, [("n".to_owned(), 1)]);

    let mut stranger = layer(Config::new()).0.test_browser();
    let unstored = stranger.visit(async |session| Ok(session)).await?;
    assert!(matches!(unstored.update("n", |n: &mut u8| *n += 1).await, Err(Error::Usage(_))));
    Ok(())
}

#[tokio::test]
async fn a_clone_may_write_while_an_update_is_under_way() -> Result<()> {
    let mut browser = ada().await;
    browser
        .visit(async |it| {
            it.update("n", |n: &mut u8| *n = it.insert("a", &7).map_or(0, |()| 1)).await
        })
        .await?;
    assert_eq!(
        browser.visit(async |it| it.entries::<u8>()).await?,
        [("n".to_owned(), 1), ("a".to_owned(), 7)]
    );
    Ok(())
}

#[tokio::test]
async fn each_flash_is_shown_once() -> Result<()> {
    let (mut browser, take) =
        (ada().await, async |session: Session| session.take_flashes::<String>().await);
    let mut other_tab = browser.clone();
    browser
        .visit(async |slow| {
            other_tab.visit(async |it| it.flash("first")).await.and(slow.flash("second"))
        })
        .await?;
    let shown =
        browser.visit(async |slow| Ok((other_tab.visit(take).await?, take(slow).await?))).await?;
    assert_eq!(shown, (vec!["first".to_owned(), "second".to_owned()], Vec::new()));

    browser.visit(async |it| it.log_out().await.and(it.flash("Goodbye"))).await?;
    assert_eq!(
        (browser.visit(take).await?, owner(&mut browser).await),
        (vec!["Goodbye".to_owned()], None)
    );
    Ok(())
}

#[tokio::test]
async fn a_remembered_session_outlasts_the_defaults_until_the_next_login() -> Result<()> {
    let mut browser = layer(Config::new().with_lifetime(Some(DAY))).0.test_browser();
    browser
        .visit(async |it| it.remember(Some(7 * DAY), Some(30 * DAY)).and(it.log_in("ada")))
        .await?;
    let mut forgetful = browser.clone();
    for _ in 0..4 {
        browser.advance_clock(6 * DAY);
        assert!(owner(&mut browser).await.is_some());
    }
    forgetful.log_in("ada").await?;
    browser.advance_clock(DAY);
    assert_eq!(owner(&mut forgetful).await, None);
    Ok(())
}

#[tokio::test]
async fn one_users_attributes_do_not_pass_to_the_next() -> Result<()> {
    let mut browser = layer(Config::new()).0.test_browser();
    browser
        .visit(async |it| it.insert("cart", &1).and(it.save().await).and(it.log_in("ada")))
        .await?;
    assert!(browser.visit(async |it| Ok(it.contains("cart"))).await?);
    browser.visit(async |it| it.insert("theme", &2).and(it.log_in("bob"))).await?;
    assert_eq!(browser.visit(async |it| it.entries::<u8>()).await?, [("theme".to_owned(), 2)]);
    Ok(())
}

#[tokio::test]
async fn a_refused_login_is_a_403_and_changes_nothing() -> Result<()> {
    let (layer, _) = layer(Config::new().with_sessions_per_user(1, WhenFull::RefuseLogin));
    let (mut first, mut second) = (layer.test_browser(), layer.test_browser());
    first.log_in("ada").await?;
    second.visit(async |it| it.insert("cart", &1)).await?;
    assert_eq!(second.log_in("ada").await.unwrap_err().status(), 403);
    assert_eq!(second.visit(async |it| Ok((it.owner(), it.contains("cart")))).await?, (None, true));
    assert_eq!(first.visit(async |it| it.end_all_sessions().await).await?, 1);
    second.log_in("ada").await
}

#[tokio::test]
async fn events_tell_each_sessions_story() -> Result<()> {
    use EventKind::*;
    let log = Arc::new(Mutex::new(Vec::new()));
    let sink = Arc::clone(&log);
    let config = Config::new()
        .with_sessions_per_user(2, WhenFull::EndLeastRecentlyUsed)
        .with_events(move |event| {
            sink.lock().unwrap().push((
                event.kind,
                event.owner.is_some(),
                event.previous.is_some(),
            ));
        });
    let (layer, _) = layer(config);
    let mut browser = layer.test_browser();
    browser.visit(async |it| it.insert("cart", &1)).await?;
    for _ in 0..2 {
        layer.test_browser().log_in("ada").await?;
    }
    browser.log_in("ada").await?;
    browser
        .visit(async |it| it.rotate().and(it.end_other_sessions().await).and(it.log_out().await))
        .await?;
    let started = [(Created, true, false), (LoggedIn, true, false)];
    let rest = [
        (LoggedIn, true, true),
        (Evicted, true, false),
        (Rotated, true, true),
        (Revoked, true, false),
        (LoggedOut, true, false),
    ];
    assert_eq!(
        *log.lock().unwrap(),
        [&[(Created, false, false)][..], &started, &started, &rest].concat()
    );
    Ok(())
}

#[tokio::test(start_paused = true)]
async fn waiting_ends_with_an_expiry_and_keeps_nothing_alive() -> Result<()> {
    let mut browser = ada().await;
    let session = browser.visit(async |session| Ok(session)).await?;
    let waiting = tokio::spawn(async move { session.ended().await });
    browser.advance_clock(Duration::from_mins(20));
    tokio::time::sleep(Duration::from_secs(10)).await;
    assert!(!waiting.is_finished());
    browser.advance_clock(Duration::from_mins(20));
    tokio::time::timeout(Duration::from_millis(2100), waiting).await.unwrap().unwrap()
}

#[tokio::test]
async fn the_next_user_keeps_a_write_that_equals_the_last_users_value() -> Result<()> {
    let mut browser = ada().await;
    browser.visit(async |it| it.insert("role", &1).and(it.insert("secret", &2))).await?;
    browser.visit(async |it| it.insert("role", &1).and(it.log_in("bob"))).await?;
    assert_eq!(browser.visit(async |it| it.entries::<u8>()).await?, [("role".to_owned(), 1)]);
    Ok(())
}

#[tokio::test]
async fn an_update_that_changes_nothing_in_a_stale_copy_still_asks_the_store() -> Result<()> {
    let mut browser = ada().await;
    let socket = browser.visit(async |it| it.insert("online", &true).map(|()| it)).await?;
    browser.visit(async |it| it.insert("online", &false)).await?;
    assert!(socket.update("online", |online: &mut bool| *online = true).await?);
    assert_eq!(browser.visit(async |it| it.get("online")).await?, Some(true));
    assert!(socket.update("online", |_: &mut bool| {}).await?);

    browser.visit(async |it| it.log_out().await).await?;
    assert!(matches!(socket.update("online", |_: &mut bool| {}).await, Err(Error::Ended)));
    Ok(())
}

#[tokio::test]
async fn a_flash_of_another_type_waits_for_its_own_reader() -> Result<()> {
    let mut browser = ada().await;
    browser.visit(async |it| it.flash(&(1, 2)).and(it.flash("hi"))).await?;
    assert_eq!(browser.visit(async |it| it.take_flashes::<String>().await).await?, ["hi"]);
    assert_eq!(browser.visit(async |it| it.take_flashes::<(u8, u8)>().await).await?, [(1, 2)]);
    Ok(())
}
