//! The embedded back end when it is full, and what holds for any store.

use std::time::Duration;

use sesspack::{IdFormat, SessionId};
use sesspack_store::backend::Memory;
use sesspack_store::{Clock, Config, Error, Outcome, Store};

use crate::support::{connect, create, create_id, open, padding, set_count};

/// Three of these fit in the store, and four do not.
const THIRD: usize = 10_000;

async fn small_store() -> Store {
    connect("memory?max_bytes=38000").await
}

async fn live<const N: usize>(store: &Store, ids: [&SessionId; N]) -> [bool; N] {
    let mut found = [false; N];
    for (id, found) in ids.into_iter().zip(&mut found) {
        *found = store.load(id).await.unwrap().is_some();
    }
    found
}

#[tokio::test]
async fn the_least_recently_used_session_goes_first() {
    let store = small_store().await;
    let (a, b) = (create_id(&store, THIRD).await, create_id(&store, THIRD).await);
    let c = create_id(&store, THIRD).await;
    for id in [&b, &a, &c] {
        open(&store, id).await;
    }
    create_id(&store, THIRD).await;
    assert_eq!(live(&store, [&a, &b, &c]).await, [true, false, true]);
    assert_eq!(store.stats().evictions, 1);
}

#[tokio::test]
async fn an_expired_session_goes_before_a_live_one() {
    let clock = Clock::new();
    let store = Store::new(Memory::new(38_000), Config::new().with_clock(clock.clone())).unwrap();
    let (a, b) = (create_id(&store, THIRD).await, create_id(&store, THIRD).await);
    let mut brief = create(&store, THIRD).await.unwrap();
    brief.set_idle_timeout(Some(Duration::from_secs(1))).unwrap();
    assert_eq!(brief.commit().await.unwrap(), Outcome::Updated);
    drop(brief);
    clock.advance(Duration::from_secs(2));
    create_id(&store, THIRD).await;
    assert_eq!(live(&store, [&a, &b]).await, [true, true]);
    assert_eq!((store.stats().evictions, store.stats().expirations), (0, 1));
}

#[tokio::test]
async fn regular_visitors_and_their_lists_survive_a_flood() {
    let clock = Clock::new();
    let store = Store::new(Memory::new(1 << 20), Config::new().with_clock(clock.clone())).unwrap();
    let log_in = async |user: usize| {
        let mut session = store.new_session().unwrap();
        session.log_in(&user.to_string()).unwrap();
        assert_eq!(session.commit().await.unwrap(), Outcome::Created);
        session.id().unwrap().clone()
    };
    let mut regulars = Vec::new();
    for user in 0..1000 {
        regulars.push(log_in(user).await);
        open(&store, &regulars[user]).await;
    }
    for visitor in 1000..11_000 {
        create_id(&store, visitor % 500).await;
        log_in(visitor).await;
    }
    assert!(store.stats().evictions > 15_000);
    clock.advance(Duration::from_mins(5));
    for id in &regulars {
        assert!(open(&store, id).await.was_touched());
    }
}

#[tokio::test]
async fn a_session_in_use_is_never_dropped() {
    let store = small_store().await;
    let mut held = Vec::new();
    for _ in 0..3 {
        held.push(create(&store, THIRD).await.unwrap());
    }
    assert!(matches!(create(&store, THIRD).await, Err(Error::Busy(_))));
    held[0].insert("more", &padding(THIRD)).unwrap();
    assert!(matches!(held[0].commit().await, Err(Error::Busy(_))));
    assert_eq!(store.stats().refusals, 2);

    let freed = held.pop().unwrap().id().unwrap().clone();
    assert_eq!(held[0].commit().await.unwrap(), Outcome::Updated);
    assert_eq!(live(&store, [held[1].id().unwrap(), &freed]).await, [true, false]);
}

#[tokio::test]
async fn a_session_that_can_never_fit_evicts_nothing() {
    let store = small_store().await;
    let id = create_id(&store, THIRD).await;
    assert!(matches!(create(&store, 4 * THIRD).await, Err(Error::Busy(_))));
    assert_eq!(live(&store, [&id]).await, [true]);
}

#[tokio::test(flavor = "multi_thread")]
async fn churn_from_many_tasks_leaks_no_room() {
    let store = small_store().await;
    let churn = async |store: Store| {
        for size in 0..300 {
            let mut session = create(&store, size).await.unwrap();
            session.insert("padding", &padding(300 - size)).unwrap();
            session.rotate().unwrap();
            assert_eq!(session.commit().await.unwrap(), Outcome::Rotated);
            if size % 3 == 0 {
                assert!(session.delete().await.unwrap());
            }
        }
    };
    (0..4).map(|_| churn(store.clone())).collect::<tokio::task::JoinSet<()>>().join_all().await;
    create(&store, 32_000).await.unwrap();
}

#[tokio::test]
async fn a_bad_cookie_gets_a_new_id() {
    let store = connect("memory").await;
    for cookie in ["", "!", "\u{0}", "chosen-by-the-client", &"a".repeat(100_000)] {
        let mut session = store.load_or_new(Some(cookie)).await.unwrap();
        assert_eq!(session.commit().await.unwrap(), Outcome::Unchanged);
        session.insert("user", &7).unwrap();
        assert_eq!(session.commit().await.unwrap(), Outcome::Created);
        assert_ne!(session.id().unwrap().to_string(), cookie);
    }
}

#[tokio::test]
async fn a_logout_then_a_write_starts_an_unrelated_session() {
    let store = connect("memory").await;
    let mut session = create(&store, 10).await.unwrap();
    let old = session.id().unwrap().clone();
    assert!(session.delete().await.unwrap());
    session.insert("flash", "Goodbye").unwrap();
    assert_eq!(session.commit().await.unwrap(), Outcome::Created);
    assert_ne!(session.id(), Some(&old));
    assert_eq!(open(&store, session.id().unwrap()).await.attributes().len(), 1);
}

#[tokio::test]
async fn debug_shows_no_secret() {
    let mut session = create(&connect("memory").await, 1).await.unwrap();
    session.insert("token", "hunter2").unwrap();
    session.log_in("hunter2").unwrap();
    let shown = format!("{session:?}");
    assert!(!shown.contains("hunter2") && !shown.contains(&session.id().unwrap().to_string()));
}

#[tokio::test]
async fn bad_settings_are_refused_and_not_quoted() {
    for url in ["", "mysql://u:hunter2@h", "memory?max_bytes=0", "memory?hunter2", "memory:x"] {
        let error = Store::connect(url, Config::new()).await.unwrap_err();
        assert!(matches!(&error, Error::Config(text) if !text.contains("hunter2")), "{url}");
    }
    for config in [
        Config::new().with_idle_timeout(Some(Duration::MAX)),
        Config::new().with_idle_timeout(Some(Duration::ZERO)),
        Config::new().with_lifetime(Some(Duration::ZERO)),
        Config::new().with_deadline(Duration::ZERO),
        Config::new().with_deadline(Duration::MAX),
        Config::new().with_bytes_in_flight(0),
        Config::new().with_sealed_only(true),
        Config::new().with_sessions_per_user(0, sesspack_store::WhenFull::RefuseLogin),
        Config::new().with_id_format(IdFormat::UNDERTOW.with_characters(4).unwrap()),
    ] {
        for opened in [
            Store::connect("memory", config.clone()).await,
            Store::new(Memory::default(), config.clone()),
            Store::memory(config.clone()),
        ] {
            assert!(matches!(opened, Err(Error::Config(_))), "{config:?}");
        }
    }
}

#[tokio::test]
async fn a_request_that_outlasts_a_tombstone_is_not_told_that_its_session_ended() {
    let clock = Clock::new();
    let store = Store::memory(Config::new().with_clock(clock.clone())).unwrap();
    let (mut slow, mut unharmed) =
        (create(&store, 0).await.unwrap(), create(&store, 0).await.unwrap());
    assert!(store.delete(slow.id().unwrap()).await.unwrap());
    assert_eq!(set_count(&mut slow, 1).await.unwrap(), Outcome::Gone);
    clock.advance(Duration::from_mins(5));
    assert!(matches!(slow.commit().await, Err(Error::Superseded)));
    assert!(matches!(slow.delete().await, Err(Error::Superseded)));
    assert!(unharmed.delete().await.unwrap());
}

#[tokio::test]
async fn a_tombstone_that_a_request_needs_is_not_evicted() {
    let store = small_store().await;
    let mut logout = create(&store, 0).await.unwrap();
    let mut login = open(&store, logout.id().unwrap()).await;
    login.rotate().unwrap();
    assert_eq!(login.commit().await.unwrap(), Outcome::Rotated);
    for _ in 0..10 {
        create_id(&store, THIRD).await;
    }
    assert!(logout.delete().await.unwrap());
    assert_eq!(live(&store, [login.id().unwrap()]).await, [false]);
}

#[tokio::test(start_paused = true)]
async fn a_type_that_misreads_a_sound_value_does_not_end_the_session() {
    #[derive(Debug)]
    struct ReadsNothing;
    impl<'de> serde::Deserialize<'de> for ReadsNothing {
        fn deserialize<D: serde::Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
            Ok(Self)
        }
    }
    let store = Store::memory(Config::new()).unwrap();
    let mut session = store.new_session().unwrap();
    session.insert("user", &7).unwrap();
    assert_eq!(session.commit().await.unwrap(), Outcome::Created);
    session.get::<ReadsNothing>("user").unwrap_err();
    // The paused clock moves only once every task that the read started is done.
    tokio::time::sleep(Duration::from_millis(20)).await;
    assert!(store.load(session.id().unwrap()).await.unwrap().is_some());
}
