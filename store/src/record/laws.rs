//! Properties of every kind of record.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sesspack::{Codec, Creation};

use super::*;
use crate::clock::from_millis;
use crate::error::Error;

fn handles() -> impl Strategy<Value = Handle> {
    any::<[u8; 16]>().prop_map(Handle::from_bytes)
}

fn times() -> impl Strategy<Value = std::time::SystemTime> {
    (0..1_u64 << 45).prop_map(from_millis)
}

prop_compose! {
    fn records()(
        at in times(),
        idle in any::<Option<u32>>(),
        owner in any::<Option<(String, String)>>(),
        [is_remembered, is_imported, is_copy] in any::<[bool; 3]>(),
        entries in prop::collection::vec(any::<(String, String)>(), 0..4),
    ) -> Record {
        let creation = Creation::new(at, idle.map(|it| Duration::from_secs(it.into()))).unwrap();
        let owner = owner.map(|(name, label)| Owner::new(&name, &label, at).unwrap());
        let mut attributes = Codec::new().attributes();
        entries.iter().for_each(|(name, value)| attributes.insert(name, value).unwrap());
        Record { header: Header { creation, owner, is_remembered, is_imported, is_copy }, attributes }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_session_comes_back_whole_or_not_at_all(
        record in records(),
        key in handles(),
        secret in any::<Option<[u8; 32]>>(),
    ) {
        let (codec, keys) = (Codec::new(), secret.map(|it| KeyRing::new([it]).unwrap()));
        let bytes = record.to_bytes(&key, keys.as_ref(), &codec).unwrap();
        let read = |bytes| Record::read(bytes, &key, keys.as_ref(), &codec);
        let back = read(bytes.clone()).unwrap();
        prop_assert!(back.header == record.header && back.attributes == record.attributes);
        prop_assert!((0..bytes.len()).all(|len| read(bytes.slice(..len)).is_err()));
        prop_assert!(read([&bytes[..], &[0]].concat().into()).is_err());
    }

    #[test]
    fn a_seal_holds_every_bit_and_the_key(
        record in records(),
        [key, other] in [handles(), handles()],
        bit in any::<prop::sample::Index>(),
    ) {
        let (codec, keys) = (Codec::new(), KeyRing::new([[1; 32]]).unwrap());
        let bytes = record.to_bytes(&key, Some(&keys), &codec).unwrap();
        let read = |bytes, key, keys| Record::read(bytes, key, keys, &codec).err();
        prop_assert!(read(bytes.clone(), &other, Some(&keys)).unwrap().is_corrupt());
        prop_assert!(matches!(read(bytes.clone(), &key, None), Some(Error::MissingKey(_))));

        let (mut flipped, bit) = (bytes.to_vec(), bit.index(bytes.len() * 8));
        flipped[bit / 8] ^= 1 << (bit % 8);
        prop_assert!(read(flipped.into(), &key, Some(&keys)).is_some());
    }

    #[test]
    fn tombstones_and_lists_come_back(
        at in times(),
        entries in prop::collection::vec((handles(), prop::option::of(handles())), 1..5),
    ) {
        for reason in [Reason::Ended, Reason::Replaced, Reason::Rotated(entries[0].0)] {
            let bytes = Tombstone { at, reason }.to_bytes();
            prop_assert!(bytes.len() < Tombstone::MAX_LEN);
            prop_assert_eq!(Tombstone::read(&bytes).unwrap(), Tombstone { at, reason });
        }
        let entries = entries.into_iter().map(|(handle, replaces)| Listed { handle, due_at: at, replaces });
        let list = UserList { entries: entries.collect(), len_when_pruned: 3 };
        prop_assert_eq!(UserList::read(&list.to_bytes()).unwrap(), list);
    }
}
