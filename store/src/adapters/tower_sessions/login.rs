//! The owner of a session that axum-login keeps its user in.

use serde::Deserialize;
use serde_json::Value;
use sesspack::Attributes;

use crate::record::Owner;
use crate::web::Session;

#[derive(Deserialize)]
struct Login {
    user_id: Option<Value>,
}

pub(super) fn user(attributes: &Attributes, name: &str) -> Option<String> {
    Some(match attributes.get::<Login>(name).ok()??.user_id? {
        Value::String(text) => text,
        other => other.to_string(),
    })
}

/// Gives an owner to a session whose user logged in before sessions had owners, so that it can be
/// listed and revoked. If the store refuses, the next request tries again.
pub(super) async fn adopt(session: &Session, name: &str) {
    let user = {
        let state = session.state();
        let record = state.flow.record();
        record.header.owner.is_none().then(|| user(&record.attributes, name)).flatten()
    };
    let Some(user) = user else { return };
    let adopt = async {
        let mut flow = session.turn().await;
        flow.record_mut().header.owner =
            Owner::new(&user, "", flow.settings.config().clock.now()).ok();
        if !matches!(flow.save().await, Ok(true)) {
            let _unchanged = flow.discard_changes();
        }
    };
    Box::pin(adopt).await;
}
