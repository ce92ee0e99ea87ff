//! What a handler can do with its session's attributes, and logging in and out.

use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use sesspack::{Attributes, Category, Value};

use super::flow::Flow;
use super::key::{Name, NameOf, application_name, stored_name};
use super::shared::Session;
use crate::error::{Error, Result};
use crate::store;

/// Starts the name of each flash message. One attribute for each lets overlapping requests add their own.
const FLASH: &str = "\0f";

impl Session {
    /// Reads an attribute, or `None` if the session has none of that name.
    pub fn get<T: DeserializeOwned>(&self, name: impl NameOf<T>) -> Result<Option<T>> {
        self.state().flow.get(&stored_name(name.name()))
    }

    /// Whether the session has this attribute.
    pub fn contains(&self, name: impl Name) -> bool {
        self.state().flow.record().attributes.contains(&stored_name(name.name()))
    }

    /// Reads every attribute, in the order in which they were added.
    pub fn entries<T: DeserializeOwned>(&self) -> Result<Vec<(String, T)>> {
        let flow = &self.state().flow;
        let mut entries = Vec::new();
        for (entry, value) in flow.record().attributes.decode_all() {
            let Some(name) = application_name(entry.name()) else { continue };
            let value = value.inspect_err(|_| {
                flow.stored().inspect(|session| session.discard_if_corrupt(&entry.name()));
            });
            entries.push((name.into_owned(), value?));
        }
        Ok(entries)
    }

    /// Sets an attribute. Of two requests that set the same one, the later wins: to build on the
    /// value that is there, use [`update`](Self::update).
    pub fn insert<T: Serialize + ?Sized>(&self, name: impl NameOf<T>, value: &T) -> Result<()> {
        self.insert_stored(&stored_name(name.name()), value)
    }

    /// Removes an attribute, and answers whether it was there.
    pub fn remove(&self, name: impl Name) -> Result<bool> {
        let name = stored_name(name.name()).into_owned();
        self.edit(move |flow| Ok(flow.record_mut().attributes.remove(&name)))
    }

    /// Removes every attribute that this request can see. The user stays logged in.
    pub fn clear(&self) -> Result<()> {
        self.edit(|flow| {
            flow.record_mut().attributes.clear();
            Ok(())
        })
    }

    /// Changes an attribute atomically, across processes too, and answers its new value. A missing one
    /// starts from its default. If another request changes it first, `change` runs again on the newer value.
    ///
    /// It is stored at once, together with this request's earlier changes.
    pub async fn update<T: Serialize + DeserializeOwned + Default>(
        &self,
        name: impl NameOf<T>,
        mut change: impl FnMut(&mut T),
    ) -> Result<T> {
        let name = stored_name(name.name()).into_owned();
        let edit = |session: &mut store::Session| session.change_guarded(&name, &mut change);
        self.turn().await.save_with("`update`", edit).await?.ok_or(Error::Ended)
    }

    /// Removes a one-time value and gives it to exactly one request. The others get `None`.
    ///
    /// It is stored at once, together with this request's earlier changes.
    pub async fn take<T: DeserializeOwned>(&self, name: impl NameOf<T>) -> Result<Option<T>> {
        let name = stored_name(name.name()).into_owned();
        let mut flow = self.turn().await;
        if !flow.on_server("`take`")?.attributes().contains(&name) {
            return Ok(None);
        }
        flow.save_with("`take`", |session| session.take(&name)).await?.ok_or(Error::Ended)
    }

    /// Adds a message for a later request to show.
    pub fn flash<T: Serialize + ?Sized>(&self, message: &T) -> Result<()> {
        self.insert_stored(&format!("{FLASH}{:x}", fastrand::u32(..)), message)
    }

    /// Removes the flash messages and gives them, oldest first. On a server, each goes to exactly one request.
    ///
    /// A message of another type stays, for a call that asks for that type.
    pub async fn take_flashes<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        if flash_names::<T>(&self.state().flow.record().attributes).is_empty() {
            return Ok(Vec::new());
        }
        let mut flow = self.turn().await;
        if flow.stored().is_none() {
            let names = flash_names::<T>(&flow.record().attributes);
            let messages = names
                .iter()
                .filter_map(|name| flow.get(name).transpose())
                .collect::<Result<_>>()?;
            names.iter().for_each(|name| _ = flow.record_mut().attributes.remove(name));
            return flow.save().await.map(|_| messages);
        }
        let take = |session: &mut store::Session| {
            let names = flash_names::<T>(session.attributes());
            names.iter().filter_map(|name| session.take(name).transpose()).collect()
        };
        match flow.save_with("`take_flashes`", take).await {
            // They are the new id's to show.
            Err(Error::Superseded) => Ok(Vec::new()),
            messages => Ok(messages?.unwrap_or_default()),
        }
    }

    /// The user who is logged in, as it was given to [`log_in`](Self::log_in).
    pub fn owner(&self) -> Option<String> {
        self.state().flow.record().header.owner_name().map(str::to_owned)
    }

    /// Logs a user in: the session gets a new id, records its owner, and starts its lifetime again.
    ///
    /// The owner is any text of up to 4,096 bytes, such as a user's id. A visitor's attributes stay,
    /// but those of another user who was logged in do not.
    pub fn log_in(&self, owner: &str) -> Result<()> {
        let owner = owner.to_owned();
        self.edit(move |flow| flow.log_in_afresh(&owner))
    }

    /// Ends the session at once, under whichever id it has by now. A later write starts a new one.
    pub async fn log_out(&self) -> Result<()> {
        self.turn().await.log_out().await
    }

    /// Gives the session a new id, as every change of privilege should. [`log_in`](Self::log_in) does so itself.
    pub fn rotate(&self) -> Result<()> {
        self.edit(|flow| flow.rotate(false))
    }

    /// Gives this session its own idle timeout and lifetime, shorter or longer than the store's, and a
    /// cookie that lasts as long. `None` is never. The lifetime counts from the login.
    ///
    /// They hold until a later request logs in without this call.
    pub fn remember(
        &self,
        idle_timeout: Option<Duration>,
        lifetime: Option<Duration>,
    ) -> Result<()> {
        self.edit(move |flow| flow.remember(idle_timeout, lifetime))
    }

    /// Stores the changes so far, for a handler that must know the result before it acts.
    pub async fn save(&self) -> Result<()> {
        self.turn().await.save().await?.then_some(()).ok_or(Error::Ended)
    }

    fn insert_stored<T: Serialize + ?Sized>(&self, name: &str, value: &T) -> Result<()> {
        let again = |flow: &Flow| {
            let (name, value) = (name.to_owned(), flow.get::<Value>(name)?.unwrap_or(Value::Null));
            Ok(move |flow: &mut Flow| flow.insert(&name, &value))
        };
        self.edit_as(|flow| flow.insert(name, value), again)
    }
}

fn flash_names<T: DeserializeOwned>(attributes: &Attributes) -> Vec<String> {
    attributes
        .iter()
        .map(|entry| entry.name())
        .filter(|name| name.starts_with(FLASH))
        .filter(|name| !attributes.get::<T>(name).is_err_and(|it| it.category() == Category::Type))
        .map(Into::into)
        .collect()
}
