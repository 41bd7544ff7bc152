//! Subscriptions to resources, in both generations of the protocol.

use std::collections::HashMap;
use std::sync::Mutex;

use rmcp::model::ResourceUpdatedNotificationParam;
use rmcp::service::SubscriptionContext;
use rmcp::{ErrorData, Peer, RoleServer};
use tokio::task::JoinSet;

use super::changes::Changes;
use crate::provider::lock;
use crate::state::{Class, Error};
use crate::system::resources::Resource;

/// Those of one connection with a handshake. Dropping a set ends its task.
#[derive(Default)]
pub(super) struct Subscriptions(Mutex<HashMap<String, JoinSet<()>>>);

pub(super) fn refusal(error: Error) -> ErrorData {
    match error.class {
        Class::NotFound | Class::Unsupported => ErrorData::resource_not_found(error.to_string(), None),
        _ => ErrorData::internal_error(error.to_string(), None),
    }
}

impl Subscriptions {
    pub async fn add(&self, changes: &Changes, uri: String, peer: Peer<RoleServer>) -> Result<(), Error> {
        let (mut changed, mut task) = (changes.subscribe(Resource::named(&uri)?).await?, JoinSet::new());
        let notice = ResourceUpdatedNotificationParam::new(uri.clone());
        task.spawn(async move {
            while changed.changed().await.is_ok()
                && peer.notify_resource_updated(notice.clone()).await.is_ok()
            {}
        });
        lock(&self.0).insert(uri, task);
        Ok(())
    }

    pub fn remove(&self, uri: &str) {
        lock(&self.0).remove(uri);
    }
}

/// Lasts until the client cancels it.
pub(super) async fn listen(changes: &Changes, context: SubscriptionContext) -> Result<(), Error> {
    let mut tasks = JoinSet::new();
    for uri in context.accepted().resource_subscriptions.clone().unwrap_or_default() {
        let (mut changed, sink) = (changes.subscribe(Resource::named(&uri)?).await?, context.sink().clone());
        tasks.spawn(async move {
            while changed.changed().await.is_ok() && sink.notify_resource_updated(uri.clone()).await.is_ok() {
            }
        });
    }
    context.cancelled().await;
    Ok(())
}
