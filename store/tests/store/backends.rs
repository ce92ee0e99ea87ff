//! The conformance suite on each back end.

use sesspack_store::conformance;

use crate::support::connect;

#[tokio::test(flavor = "multi_thread")]
async fn memory_conforms() {
    conformance::run(&connect("memory").await).await;
}

mod on_redis {
    use sesspack_store::conformance::Damage;

    use super::*;
    use crate::support::server::{Admin, key};
    use crate::support::{create_id, env, eventually, open};

    async fn conforms(url: &str) {
        let (store, admin) = (connect(url).await, Admin::connect(url).await);
        conformance::run(&store).await;
        conformance::run_damaged(&store, async |id, damage| {
            let mut record: Vec<u8> = admin.query(redis::cmd("GET").arg(key(id))).await.unwrap();
            match damage {
                Damage::Truncate => record.truncate(3),
                Damage::FlipVersion => record[0] ^= 0x80,
            }
            let mut set = redis::cmd("SET");
            admin.query::<()>(set.arg(key(id)).arg(record).arg("KEEPTTL")).await.unwrap();
        })
        .await;
    }

    #[tokio::test(flavor = "multi_thread")]
    #[ignore = "needs Redis"]
    async fn redis_conforms() {
        conforms(&env("SESSPACK_REDIS_URL")).await;
    }

    #[tokio::test(flavor = "multi_thread")]
    #[ignore = "needs Valkey"]
    async fn valkey_conforms() {
        conforms(&env("SESSPACK_VALKEY_URL")).await;
    }

    #[tokio::test]
    #[ignore = "needs Redis"]
    async fn no_cut_of_a_record_is_loaded_or_merged_into() {
        let url = env("SESSPACK_REDIS_URL");
        let (store, admin) = (connect(&url).await, Admin::connect(&url).await);
        let id = create_id(&store, 20).await;
        let mut request = open(&store, &id).await;
        request.insert("count", &1).unwrap();
        let read = async || admin.query::<Vec<u8>>(redis::cmd("GET").arg(key(&id))).await.unwrap();
        let whole = read().await;
        for cut in (1..whole.len()).map(|length| &whole[..length]) {
            admin.query::<()>(redis::cmd("SETEX").arg(key(&id)).arg(60).arg(cut)).await.unwrap();
            assert!(store.load(&id).await.unwrap().is_none());
            assert!(request.commit().await.is_err());
            assert_eq!(read().await, cut);
        }
    }

    #[tokio::test]
    #[ignore = "needs Redis"]
    async fn a_timeout_of_any_length_is_touched_when_due() {
        let url = env("SESSPACK_REDIS_URL");
        let (store, admin) = (connect(&url).await, Admin::connect(&url).await);
        for seconds in [127, 128, 16_383, 16_384, 2_097_152, u64::from(u32::MAX)] {
            let id = create_id(&store, 0).await;
            let mut session = open(&store, &id).await;
            session.set_idle_timeout(Some(std::time::Duration::from_secs(seconds))).unwrap();
            session.commit().await.unwrap();
            for (left, is_due) in [(seconds + 120, false), (seconds - 1, true)] {
                admin.query::<()>(redis::cmd("EXPIRE").arg(key(&id)).arg(left)).await.unwrap();
                assert_eq!(open(&store, &id).await.was_touched(), is_due, "{seconds}");
            }
            assert!(admin.query::<u64>(redis::cmd("TTL").arg(key(&id))).await.unwrap() >= seconds);
        }
    }

    #[tokio::test]
    #[ignore = "needs Redis"]
    async fn a_key_of_another_type_is_no_session() {
        let url = env("SESSPACK_REDIS_URL");
        let (store, admin) = (connect(&url).await, Admin::connect(&url).await);
        let id = sesspack::SessionId::generate().unwrap();
        admin.query::<()>(redis::cmd("RPUSH").arg(key(&id)).arg(1)).await.unwrap();
        assert!(store.load(&id).await.unwrap().is_none());
        assert_eq!(store.stats().corrupt_records, 1);
        assert!(store.delete(&id).await.unwrap());
    }

    #[tokio::test]
    #[ignore = "needs Redis"]
    async fn a_corrupt_value_fails_one_request_and_ends_the_session() {
        let url = env("SESSPACK_REDIS_URL");
        let (store, admin) = (connect(&url).await, Admin::connect(&url).await);
        let id = create_id(&store, 20).await;
        let session = open(&store, &id).await;
        // The same value, claiming one byte more than its frame holds.
        let mut longer = session.attributes().clone();
        longer.insert("padding", &crate::support::padding(21)).unwrap();
        let length = session.attributes().get_bytes("padding").unwrap().len();
        let cut = &longer.get_bytes("padding").unwrap()[..length];
        let size: usize = admin.query(redis::cmd("STRLEN").arg(key(&id))).await.unwrap();
        let mut overwrite = redis::cmd("SETRANGE");
        admin.query::<()>(overwrite.arg(key(&id)).arg(size - length).arg(cut)).await.unwrap();

        assert!(open(&store, &id).await.get::<Vec<u8>>("padding").is_err());
        eventually("it is gone", async || store.load(&id).await.unwrap().is_none()).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs MongoDB"]
async fn mongodb_conforms_and_has_a_ttl_index() {
    use mongodb::bson::spec::BinarySubtype::Generic;
    use mongodb::bson::{Binary, Document, doc};

    let url = crate::support::env("SESSPACK_MONGODB_URL");
    let store = connect(&url).await;
    conformance::run(&store).await;

    let client = mongodb::Client::with_uri_str(&url).await.unwrap();
    let sessions = client.default_database().unwrap().collection::<Document>("sesspack_sessions");
    conformance::run_damaged(&store, async |id, damage| {
        let filter = doc! { "_id": Binary { subtype: Generic, bytes: id.as_bytes().to_vec() } };
        let mut document = sessions.find_one(filter.clone()).await.unwrap().unwrap();
        let creation = document.get_binary_generic_mut("c").unwrap();
        match damage {
            conformance::Damage::Truncate => creation.truncate(3),
            conformance::Damage::FlipVersion => creation[0] ^= 0x80,
        }
        sessions.replace_one(filter, document).await.unwrap();
    })
    .await;

    let (mut indexes, mut expiring) = (sessions.list_indexes().await.unwrap(), Vec::new());
    while indexes.advance().await.unwrap() {
        let index = indexes.deserialize_current().unwrap();
        expiring.extend(index.options.and_then(|it| it.expire_after).map(|it| (index.keys, it)));
    }
    assert_eq!(expiring, [(doc! { "e": 1 }, std::time::Duration::ZERO)]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs MongoDB"]
async fn a_mongodb_replica_set_conforms_and_outlives_an_election() {
    use mongodb::bson::doc;
    use sesspack_store::Error;

    use crate::support::server::Server;
    use crate::support::{count, create_id, eventually, open, set_count};

    let server = Server::mongodb_member().await;
    let url = format!("mongodb://127.0.0.1:{}/sesspack", server.port);
    let direct = mongodb::Client::with_uri_str(format!("{url}?directConnection=true")).await;
    let admin = direct.unwrap().database("admin");
    let is_primary = async || {
        let hello = admin.run_command(doc! { "hello": 1 }).await;
        hello.is_ok_and(|it| it.get_bool("isWritablePrimary").unwrap())
    };
    admin.run_command(doc! { "replSetInitiate": {} }).await.unwrap();
    eventually("it is the primary", is_primary).await;
    let store = connect(&format!("{url}?replicaSet=sessions")).await;
    conformance::run(&store).await;

    let id = create_id(&store, 0).await;
    let mut session = open(&store, &id).await;
    admin.run_command(doc! { "replSetStepDown": 600, "force": true }).await.unwrap();
    assert!(matches!(set_count(&mut session, 1).await, Err(Error::Unavailable(_))));
    admin.run_command(doc! { "replSetFreeze": 0 }).await.unwrap();
    eventually("the store finds it again", async || store.load(&id).await.is_ok()).await;
    assert_eq!(count(&store, &id).await, None);
    set_count(&mut session, 1).await.unwrap();
    assert_eq!(count(&store, &id).await, Some(1));
}
