//! The first release's sessions: a document under the packed id, with the creation record in `c`, the
//! dictionary's id in `d`, and a field for each attribute in `a`. A tombstone has none of those.

use mongodb::bson::spec::BinarySubtype::Generic;
use mongodb::bson::{RawDocument, doc};
use mongodb::options::WriteConcern;
use sesspack::SessionId;

use super::document::{binary, expiry, unexpired};
use super::driver::{Driver, Sessions};
use crate::backend::{Call, Page, PreviousSession, PreviousStore, async_trait};
use crate::error::{Error, Result};
use crate::record::version_1::read_fields;

#[derive(Clone)]
pub(super) struct Version1(pub(super) Driver);

#[async_trait]
impl PreviousStore for Version1 {
    async fn read(&self, id: &SessionId, call: Call<'_>) -> Result<Option<PreviousSession>> {
        let mut filter = unexpired(binary(Generic, id.as_bytes()));
        filter.insert("v", doc! { "$exists": true });
        let find = |sessions: Sessions| async move { sessions.find_one(filter).await };
        self.0.read(call.deadline, find).await?.map(|document| read(&document, call)).transpose()
    }

    async fn delete(&self, id: &SessionId, call: Call<'_>) -> Result<()> {
        let filter = doc! { "_id": binary(Generic, id.as_bytes()) };
        // The write that follows it, or that it follows, is the one that waits for a majority.
        let delete = |sessions: Sessions| async move {
            sessions.delete_one(filter).write_concern(WriteConcern::nodes(1)).await
        };
        self.0.read(call.deadline, delete).await.map(drop)
    }

    async fn scan(&self, cursor: Option<&[u8]>, call: Call<'_>) -> Result<Page<SessionId>> {
        self.0.scan(Generic, cursor, |id| call.codec().id_from_bytes(id).ok(), call).await
    }
}

fn read(document: &RawDocument, call: Call<'_>) -> Result<PreviousSession> {
    let parts = || {
        let fields = document.get_document("a").ok()?.iter().map(|field| {
            let (name, value) = field.ok()?;
            Some((name.as_str(), value.as_binary()?.bytes))
        });
        let dictionary = u32::try_from(document.get_i64("d").ok()?).ok()?;
        Some((
            document.get_binary("c").ok()?.bytes,
            dictionary,
            fields.collect::<Option<Vec<_>>>()?,
        ))
    };
    let damaged =
        || Error::malformed("a field of the session's document is missing or has the wrong type");
    let (creation, dictionary, fields) = parts().ok_or_else(damaged)?;
    let (creation, attributes) = read_fields(creation, dictionary, fields, call.codec())?;
    Ok(PreviousSession { creation, attributes, expires_at: expiry(document) })
}
