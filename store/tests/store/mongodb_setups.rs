//! MongoDB as a replica set with an arbiter, with an operator's index, and through an application's client.

use std::time::Duration;

use futures_util::future::join_all;
use mongodb::bson::{Document, doc};
use mongodb::{Client, Database};
use sesspack_store::backend::MongoDb;
use sesspack_store::{Clock, Config, Error, Store, conformance};

use crate::support::server::Server;
use crate::support::{
    connect, count, create, create_id, env, eventually, open, set_count, write_count,
};

async fn admin(server: &Server) -> Database {
    let url = format!("mongodb://127.0.0.1:{}/?directConnection=true", server.port);
    Client::with_uri_str(url).await.unwrap().database("admin")
}

async fn await_state(admin: &Database, flag: &str) {
    let has_it = async || {
        admin.run_command(doc! { "hello": 1 }).await.is_ok_and(|it| it.get_bool(flag).unwrap())
    };
    eventually(flag, has_it).await;
}

#[tokio::test]
#[ignore = "needs MongoDB"]
async fn an_applications_client_and_an_operators_index_will_do() {
    let client = Client::with_uri_str(env("SESSPACK_MONGODB_URL")).await.unwrap();
    let database = client.database(&format!("own{}", fastrand::u64(..)));
    let index = doc! { "key": { "e": 1 }, "name": "by_hand", "expireAfterSeconds": 0 };
    database
        .run_command(doc! { "createIndexes": "sesspack_sessions", "indexes": [index] })
        .await
        .unwrap();
    let store = Store::new(MongoDb::new(&database).await.unwrap(), Config::new()).unwrap();
    let id = create_id(&store, 0).await;

    let stored = database
        .collection::<Document>("sesspack_sessions")
        .find_one(doc! {})
        .await
        .unwrap()
        .unwrap();
    let bytes = stored.to_vec().unwrap();
    assert!(!bytes.windows(8).any(|window| window == &id.as_bytes()[1..9]), "a backup holds no id");
    database.drop().await.unwrap();
}

#[tokio::test]
async fn an_option_that_the_driver_refuses_is_named_without_its_value() {
    for (query, named) in [
        ("appName=a&maxPoolSize=hunter2", "`maxPoolSize`"),
        ("hunter=hunter2", "`hunter`"),
        ("w=0", "`w`"),
    ] {
        let url = format!("mongodb://ada:hunter2@127.0.0.1:1/app?{query}");
        let error = Store::connect(&url, Config::new()).await.unwrap_err();
        assert!(
            matches!(&error, Error::Config(it) if it.contains(named) && !it.contains("hunter2")),
            "{error}"
        );
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs MongoDB"]
async fn a_set_with_an_arbiter_outlives_an_election_and_the_loss_of_its_secondary() {
    let (primary, mut secondary, arbiter) =
        tokio::join!(Server::mongodb_member(), Server::mongodb_member(), Server::mongodb_member());
    let host = |server: &Server| format!("127.0.0.1:{}", server.port);
    let members = vec![
        doc! { "_id": 0, "host": host(&primary) },
        doc! { "_id": 1, "host": host(&secondary), "priority": 0 },
        doc! { "_id": 2, "host": host(&arbiter), "arbiterOnly": true },
    ];
    let (leader, settings) = (
        admin(&primary).await,
        doc! { "electionTimeoutMillis": 3000, "heartbeatIntervalMillis": 500 },
    );
    leader.run_command(doc! { "replSetInitiate": { "_id": "sessions", "members": members, "settings": settings } }).await.unwrap();
    await_state(&leader, "isWritablePrimary").await;
    await_state(&admin(&secondary).await, "secondary").await;
    let url = format!("mongodb://{}/sesspack?replicaSet=sessions", host(&primary));
    let store = connect(&url).await;
    conformance::run(&store).await;

    let id = create_id(&store, 0).await;
    let mut session = open(&store, &id).await;
    leader.run_command(doc! { "replSetStepDown": 600, "force": true }).await.unwrap();
    assert!(matches!(set_count(&mut session, 1).await, Err(Error::Unavailable(_))));
    leader.run_command(doc! { "replSetFreeze": 0 }).await.unwrap();
    eventually("the store finds it again", async || store.load(&id).await.is_ok()).await;
    assert_eq!(count(&store, &id).await, None);
    write_count(&mut session, 1).await;

    secondary.kill();
    // Other parts of the write concern in a URL leave `w: majority` in force.
    let (clock, url) = (Clock::new(), format!("{url}&wtimeoutMS=60000&journal=true"));
    let config = Config::new().with_deadline(Duration::from_secs(3)).with_clock(clock.clone());
    let store = Store::connect(&url, config).await.unwrap();
    let stuck = tokio::spawn(join_all([(); 80].map(|()| {
        let store = store.clone();
        async move { create(&store, 0).await.unwrap_err() }
    })));
    clock.advance(Duration::from_mins(5));
    assert!(open(&store, &id).await.was_touched() && !stuck.is_finished());
    assert!(stuck.await.unwrap().iter().all(Error::is_outage));

    assert!(store.delete(&id).await.unwrap() && store.load(&id).await.unwrap().is_none());
    assert_eq!(store.stats().unconfirmed_deletes, 1);
}

#[tokio::test]
#[ignore = "needs MongoDB"]
async fn a_session_of_300_000_attributes_can_be_cleared() {
    let config = Config::new().with_deadline(Duration::from_mins(1));
    let store = Store::connect(&env("SESSPACK_MONGODB_URL"), config).await.unwrap();
    let mut session = store.new_session().unwrap();
    (0..300_000).for_each(|index| session.insert(&format!("a{index}"), &index).unwrap());
    assert_eq!(session.commit().await.unwrap(), sesspack_store::Outcome::Created);
    session.clear();
    assert_eq!(session.commit().await.unwrap(), sesspack_store::Outcome::Updated);
    assert!(open(&store, session.id().unwrap()).await.attributes().is_empty());
}
