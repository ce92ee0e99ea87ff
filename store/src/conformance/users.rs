//! A user's sessions.

use std::time::Duration;

use sesspack::SessionId;
use tokio::task::JoinSet;

use super::steps::{has_record, is_live, node, open, rotate, rotated, start, twin, wait_minutes};
use crate::backend::Found;
use crate::config::WhenFull;
use crate::error::{Error, Result};
use crate::record::Handle;
use crate::store::{Outcome, Session, Store};

/// A name that no other case or run has, and that must stay text.
fn user() -> String {
    format!("ada {{1}}*'\0\" {}", SessionId::generate().unwrap())
}

async fn try_log_in(store: &Store, user: &str) -> Result<Session> {
    let mut session = store.new_session()?;
    session.log_in(user)?;
    assert_eq!(session.commit().await?, Outcome::Created);
    Ok(session)
}

async fn log_in(store: &Store, user: &str) -> Session {
    try_log_in(store, user).await.unwrap()
}

async fn handles(store: &Store, user: &str) -> Vec<Option<Handle>> {
    store.sessions_of(user).await.unwrap().iter().map(|session| Some(session.handle)).collect()
}

pub(super) async fn sessions_are_listed_and_ended(store: Store) {
    let (ada, bob) = (user(), user());
    let [mut laptop, phone, tablet] =
        [log_in(&store, &ada).await, log_in(&store, &ada).await, log_in(&store, &ada).await];
    let other = log_in(&store, &bob).await;
    wait_minutes(&store, 5);
    laptop.set_label("Laptop").unwrap();
    rotated(&mut laptop).await;
    assert_eq!(handles(&store, &ada).await, [laptop.handle(), tablet.handle(), phone.handle()]);
    assert_eq!(store.sessions_of(&ada).await.unwrap()[0].label.as_deref(), Some("Laptop"));

    assert!(!store.end_session_of(&ada, other.handle().unwrap()).await.unwrap());
    assert!(!store.end_session_of(&ada, Handle::of_user(&ada)).await.unwrap());
    assert!(store.end_session_of(&ada, phone.handle().unwrap()).await.unwrap());
    assert_eq!(store.end_other_sessions_of(&ada, laptop.handle().unwrap()).await.unwrap(), 1);
    assert_eq!(handles(&store, &ada).await, [laptop.handle()]);

    // The session changes hands, and its old handle must not reach it.
    let old_handle = laptop.handle().unwrap();
    laptop.log_in(&bob).unwrap();
    let id = rotated(&mut laptop).await;
    assert!(!store.end_session_of(&ada, old_handle).await.unwrap());
    assert_eq!(store.end_sessions_of(&ada).await.unwrap(), 0);
    assert_eq!(store.end_sessions_of(&bob).await.unwrap(), 2);
    assert!(!is_live(&store, &id).await && !has_record(&store, Handle::of_user(&bob)).await);
}

pub(super) async fn a_login_restarts_the_lifetime(store: Store) {
    let store = node(&store, |config| config.with_lifetime(Some(Duration::from_mins(20))));
    let id = start(&store).await;
    wait_minutes(&store, 15);
    let mut session = open(&store, &id).await;
    session.log_in(&user()).unwrap();
    let id = rotated(&mut session).await;
    wait_minutes(&store, 15);
    let id = rotated(&mut open(&store, &id).await).await;
    wait_minutes(&store, 6);
    assert!(!is_live(&store, &id).await, "no other rotation does");
}

pub(super) async fn doubled_logins_both_work_until_a_logout(store: Store) {
    let (id, ada) = (start(&store).await, user());
    let mut logins = [open(&store, &id).await, open(&store, &id).await, open(&store, &id).await];
    logins.iter_mut().for_each(|login| login.log_in(&ada).unwrap());
    let [mut first, mut second, mut late] = logins;
    first.insert("secret", &1).unwrap();
    rotated(&mut first).await;
    let second = open(&store, &rotated(&mut second).await).await;
    assert_eq!((second.owner(), second.attributes().len()), (Some(ada.as_str()), 1));

    assert!(first.delete().await.unwrap());
    assert_eq!(late.commit().await.unwrap(), Outcome::Gone);
    assert_eq!(handles(&store, &ada).await, [second.handle()]);
}

pub(super) async fn no_rotation_escapes_a_revocation(store: Store) {
    for turn in 0..10 {
        let (ada, elsewhere) = (user(), twin(&store));
        let mut rotating = JoinSet::new();
        for _ in 0..3 {
            let mut session = log_in(&elsewhere, &ada).await;
            rotating.spawn(async move {
                for _ in 0..turn {
                    if !matches!(rotate(&mut session).await.0, Ok(Outcome::Rotated)) {
                        break;
                    }
                }
                session.id().unwrap().clone()
            });
        }
        tokio::task::yield_now().await;
        store.end_sessions_of(&ada).await.unwrap();
        for id in rotating.join_all().await {
            assert!(!is_live(&store, &id).await);
        }
    }
}

pub(super) async fn the_limit_ends_the_least_recently_used(store: Store) {
    // Without an idle timeout the expiry cannot show the last use.
    for idle_timeout in [Some(Duration::from_mins(30)), None] {
        let store = node(&store, |config| {
            config
                .with_idle_timeout(idle_timeout)
                .with_sessions_per_user(2, WhenFull::EndLeastRecentlyUsed)
        });
        let ada = user();
        let [oldest, _unused] = [log_in(&store, &ada).await, log_in(&store, &ada).await];
        wait_minutes(&store, 5);
        open(&store, oldest.id().unwrap()).await;
        wait_minutes(&store, 5);
        let newest = log_in(&store, &ada).await;
        assert_eq!(handles(&store, &ada).await, [newest.handle(), oldest.handle()]);

        let login = async |store: Store, ada: String| drop(log_in(&store, &ada).await);
        (0..6).map(|_| login(twin(&store), ada.clone())).collect::<JoinSet<()>>().join_all().await;
        assert_eq!(store.end_sessions_of(&ada).await.unwrap(), 2);

        // A login that began first and was stored second is the newer, as it would judge itself.
        let mut slow = store.new_session().unwrap();
        slow.log_in(&ada).unwrap();
        wait_minutes(&store, 1);
        let quick = log_in(&store, &ada).await;
        assert_eq!(slow.commit().await.unwrap(), Outcome::Created);
        log_in(&store, &ada).await;
        assert!(is_live(&store, slow.id().unwrap()).await);
        assert!(!is_live(&store, quick.id().unwrap()).await);
    }
}

pub(super) async fn the_limit_can_refuse_a_login(store: Store) {
    let (store, ada) =
        (node(&store, |it| it.with_sessions_per_user(2, WhenFull::RefuseLogin)), user());
    let login = async |store: Store, ada: String| try_log_in(&store, &ada).await;
    let logins = (0..6).map(|_| login(twin(&store), ada.clone())).collect::<JoinSet<_>>();
    let (allowed, refused): (Vec<_>, Vec<_>) =
        logins.join_all().await.into_iter().partition(Result::is_ok);
    assert!(
        allowed.len() == 2 && refused.iter().all(|it| matches!(it, Err(Error::TooManySessions(2))))
    );

    let mut session = allowed.into_iter().flatten().next().unwrap();
    session.log_in(&ada).unwrap();
    rotated(&mut session).await;
    assert!(session.delete().await.unwrap());
    log_in(&store, &ada).await;
}

pub(super) async fn a_list_outlives_its_sessions_and_then_goes(store: Store) {
    let ada = user();
    let (busy, mut remembered) = (log_in(&store, &ada).await, log_in(&store, &ada).await);
    for _ in 0..8 {
        wait_minutes(&store, 25);
        open(&store, busy.id().unwrap()).await;
        remembered = open(&store, remembered.id().unwrap()).await;
    }
    assert_eq!(handles(&store, &ada).await.len(), 2);
    remembered.set_idle_timeout(Some(Duration::from_hours(10))).unwrap();
    assert_eq!(remembered.commit().await.unwrap(), Outcome::Updated);
    wait_minutes(&store, 9 * 60);
    assert_eq!(handles(&store, &ada).await, [remembered.handle()]);

    let list = store.backend().read(&Handle::of_user(&ada), 1, store.call()).await.unwrap();
    let latest = store.config().clock.now() + Duration::from_hours(12);
    assert!(matches!(list, Found::TooLarge { expires_at: Some(end) } if end < latest));
}

pub(super) async fn a_lost_list_lets_no_session_go_on(store: Store) {
    let ada = user();
    let (reader, mut rotator) = (log_in(&store, &ada).await, log_in(&store, &ada).await);
    store.backend().delete(&Handle::of_user(&ada), None, store.call()).await.unwrap();
    assert!(matches!(
        store.end_other_sessions_of(&ada, reader.handle().unwrap()).await,
        Err(Error::Ended)
    ));
    assert_eq!(rotate(&mut rotator).await.0.unwrap(), Outcome::Gone);
    wait_minutes(&store, 2);
    assert!(store.load(reader.id().unwrap()).await.unwrap().is_none());
    assert!(!is_live(&store, reader.id().unwrap()).await);
}
