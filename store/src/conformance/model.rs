//! Generated sequences of overlapping requests, checked against plain maps.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use fastrand::Rng;
use sesspack::SessionId;

use super::steps::noise;
use crate::error::Error;
use crate::store::{Outcome, Session, Store};

const STEPS: usize = 400;
const OPEN_REQUESTS: usize = 4;

type Map = BTreeMap<String, String>;

#[derive(Default)]
struct Model {
    live: HashMap<SessionId, Map>,
    successors: HashMap<SessionId, SessionId>,
    ids: Vec<SessionId>,
}

struct Request {
    session: Session,
    loaded: Map,
    current: Map,
    required: BTreeSet<String>,
    rotates: bool,
}

pub(super) async fn agrees(store: Store, seed: u64) {
    let (mut random, mut model) = (Rng::with_seed(seed), Model::default());
    let mut requests = Vec::new();
    for step in 0..STEPS {
        let place = format!("seed {seed}, step {step}");
        if requests.len() < OPEN_REQUESTS {
            let recent = model.ids.iter().rev().take(2).collect::<Vec<_>>();
            requests.push(model.begin(&store, random.choice(recent), &place).await);
            continue;
        }
        let mut request = requests.swap_remove(random.usize(..requests.len()));
        if random.u8(..40) == 0 {
            let was_live = model.log_out(request.session.id());
            assert_eq!(request.session.delete().await.unwrap(), was_live, "{place}");
            continue;
        }
        (0..random.u8(..8)).for_each(|_| request.edit(&mut random));
        if model.commit(&mut request, &place).await && random.u8(..3) == 0 {
            requests.push(request);
        }
    }
    for id in &model.ids {
        model.begin(&store, Some(id), &format!("seed {seed}, at the end")).await;
    }
}

impl Model {
    async fn begin(&self, store: &Store, id: Option<&SessionId>, place: &str) -> Request {
        let session = store.load_or_new(id.map(ToString::to_string).as_deref()).await.unwrap();
        let expected = id.and_then(|id| self.live.get(id));
        assert_eq!(session.id().is_some(), expected.is_some(), "{place}");
        let entries = session.attributes().iter();
        let loaded: Map = entries.map(|it| (it.name().into_owned(), it.value().unwrap())).collect();
        assert_eq!(loaded, expected.cloned().unwrap_or_default(), "{place}");
        let (current, required) = (loaded.clone(), BTreeSet::new());
        Request { session, loaded, current, required, rotates: false }
    }

    fn log_out(&mut self, id: Option<&SessionId>) -> bool {
        let newest = std::iter::successors(id, |id| self.successors.get(id)).last();
        newest.is_some_and(|id| self.live.remove(id).is_some())
    }

    /// Answers whether the request wrote, and so may go on.
    async fn commit(&mut self, request: &mut Request, place: &str) -> bool {
        let old = request.session.id().cloned();
        let stored = old.as_ref().map_or(Some(Map::new()), |id| self.live.get(id).cloned());
        let expected = request.predict(old.is_none(), stored.as_ref());
        let has_moved = old.as_ref().is_some_and(|id| self.successors.contains_key(id));
        let outcome = request.session.commit().await;
        if has_moved && expected == Some(Outcome::Gone) {
            assert!(matches!(outcome, Err(Error::Superseded)), "{place}: {outcome:?}");
            return false;
        }
        let outcome = match outcome {
            Err(Error::Conflict) => None,
            other => Some(other.unwrap()),
        };
        assert_eq!(outcome, expected, "{place}");
        let Some(Outcome::Created | Outcome::Updated | Outcome::Rotated) = outcome else {
            return false;
        };

        let mut merged = stored.unwrap();
        merged.retain(|name, _| {
            request.current.contains_key(name) || !request.loaded.contains_key(name)
        });
        let changed = request.current.iter().filter(|&(k, v)| request.loaded.get(k) != Some(v));
        merged.extend(changed.map(|(name, value)| (name.clone(), value.clone())));
        let id = request.session.id().unwrap().clone();
        if old.as_ref() != Some(&id) {
            if let Some(old) = old {
                self.live.remove(&old);
                self.successors.insert(old, id.clone());
            }
            self.ids.push(id.clone());
        }
        self.live.insert(id, merged);
        (request.loaded, request.rotates) = (request.current.clone(), false);
        request.required.clear();
        true
    }
}

impl Request {
    fn edit(&mut self, random: &mut Rng) {
        let name = name(random.u64(..60));
        match random.u8(..60) {
            0 => {
                self.session.rotate().unwrap();
                self.rotates = true;
            }
            1..5 => {
                self.session.require_unchanged(&name);
                self.required.insert(name);
            }
            5..18 => assert_eq!(self.session.remove(&name), self.current.remove(&name).is_some()),
            _ => {
                let characters = random.choice([0, 1, 8, 8, 8, 140, 160, 400]).unwrap();
                let value = noise(random.u64(..3), characters);
                self.session.insert(&name, &value).unwrap();
                self.current.insert(name, value);
            }
        }
    }

    /// `None` is a conflict.
    fn predict(&self, is_new: bool, stored: Option<&Map>) -> Option<Outcome> {
        let is_changed = self.current != self.loaded;
        let is_stale =
            |stored: &Map| self.required.iter().any(|it| stored.get(it) != self.loaded.get(it));
        match stored {
            _ if !is_changed && !self.rotates => Some(Outcome::Unchanged),
            _ if is_new => Some(Outcome::Created),
            None => Some(Outcome::Gone),
            Some(stored) if is_stale(stored) => None,
            Some(_) if self.rotates => Some(Outcome::Rotated),
            Some(_) => Some(Outcome::Updated),
        }
    }
}

/// Names in each of the forms that a map stores.
fn name(number: u64) -> String {
    let length = number as usize / 6 * 7 + 1;
    match number % 6 {
        0 => ["id", "user", "email", "cart", "flash", "state", "locale", "nonce", "role", "theme"]
            [number as usize / 6]
            .to_owned(),
        1 => "q.".repeat(length)[..length].to_owned(),
        2 => "Q7".repeat(length)[..length].to_owned(),
        3 => "é".repeat(length),
        _ => noise(number, length),
    }
}
