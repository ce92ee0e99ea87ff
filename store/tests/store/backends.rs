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
                // Eight bytes of version come first.
                Damage::Truncate => record.truncate(8 + 3),
                Damage::FlipVersion => record[8] ^= 0x80,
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
        // Another write gives the record a version that the request has not seen.
        crate::support::write_count(&mut open(&store, &id).await, 2).await;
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
            assert_eq!(session.commit().await.unwrap(), sesspack_store::Outcome::Updated);
            for (left, is_due) in [(seconds + 120, false), (seconds - 1, true)] {
                admin.query::<()>(redis::cmd("EXPIRE").arg(key(&id)).arg(left)).await.unwrap();
                assert_eq!(open(&store, &id).await.was_touched(), is_due, "{seconds}");
            }
            assert!(admin.query::<u64>(redis::cmd("TTL").arg(key(&id))).await.unwrap() >= seconds);
        }
    }

    #[tokio::test]
    #[ignore = "needs Redis"]
    async fn a_stolen_backup_logs_nobody_in_and_a_sealed_one_shows_nothing() {
        let (url, prefix) = (env("SESSPACK_REDIS_URL"), format!("{}:", fastrand::u64(..)));
        let config = sesspack_store::Config::new()
            .with_keys(sesspack_store::KeyRing::new([[1; 32]]).unwrap());
        let store = sesspack_store::Store::connect(&format!("{url}?prefix={prefix}"), config)
            .await
            .unwrap();
        let mut session = open(&store, &create_id(&store, 20).await).await;
        let old = session.id().unwrap().clone();
        session.log_in("ada@example.com").unwrap();
        assert_eq!(session.commit().await.unwrap(), sesspack_store::Outcome::Rotated);

        let admin = Admin::connect(&url).await;
        let keys: Vec<Vec<u8>> = admin.run(&format!("KEYS {prefix}*")).await;
        assert_eq!(keys.len(), 3, "the session, a tombstone and the user's list");
        let secrets = [
            &old.as_bytes()[1..],
            &session.id().unwrap().as_bytes()[1..],
            b"ada@",
            &crate::support::padding(20),
        ];
        for key in keys {
            let value: Vec<u8> = admin.query(redis::cmd("GET").arg(&key)).await.unwrap();
            let all = [&key[..], &value].concat();
            assert!(
                secrets.iter().all(|secret| crate::support::proxy::occurrences(&all, secret) == 0)
            );
            // The handle, under every header that an id can have.
            let guesses = (0..=u8::MAX).map(|header| [&[header], &key[key.len() - 16..]].concat());
            for id in guesses.filter_map(|bytes| sesspack::SessionId::from_bytes(&bytes).ok()) {
                assert!(store.load(&id).await.unwrap().is_none());
            }
        }
        open(&store, session.id().unwrap()).await;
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
    use mongodb::bson::spec::BinarySubtype::UserDefined;
    use mongodb::bson::{Binary, Bson, Document, doc};

    let url = crate::support::env("SESSPACK_MONGODB_URL");
    let store = connect(&url).await;
    conformance::run(&store).await;

    let client = mongodb::Client::with_uri_str(&url).await.unwrap();
    let sessions = client.default_database().unwrap().collection::<Document>("sesspack_sessions");
    conformance::run_damaged(&store, async |id, damage| {
        let filter = doc! { "_id": Binary { subtype: UserDefined(0x80), bytes: sesspack_store::Handle::of(id).as_bytes().to_vec() } };
        let mut document = sessions.find_one(filter.clone()).await.unwrap().unwrap();
        let Bson::Binary(record) = &mut document.get_array_mut("r").unwrap()[0] else { panic!("a chunk is binary") };
        match damage {
            conformance::Damage::Truncate => record.bytes.truncate(3),
            conformance::Damage::FlipVersion => record.bytes[0] ^= 0x80,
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
