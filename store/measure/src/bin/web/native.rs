//! The handlers' work on the native `Session`, for both frameworks.

use serde_json::{Map, Value};
use sesspack_store::Result;
use sesspack_store::web::Session;

use crate::server::Request;

pub fn fill(session: &Session, body: &str) -> Result<()> {
    let attributes: Map<String, Value> = serde_json::from_str(body).expect("an object");
    attributes.iter().try_for_each(|(name, value)| session.insert(name, value))
}

pub fn visit(session: &Session, request: &Request) -> Result<bool> {
    let (first, second) =
        (session.get::<Value>(&request.first)?, session.get::<Value>(&request.second)?);
    if let Some(name) = &request.write {
        session.insert(name, &request.value)?;
    }
    Ok(first.and(second).is_some())
}
