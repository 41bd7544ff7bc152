//! The page's files, and the routes under `/api` that only its script uses.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Extension, State};
use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json as Body, Router};
use serde::Deserialize;
use serde_json::json;

use super::App;
use super::guard::{self, Caller};
use crate::digest::Budget;
use crate::state::{Class, Error, Json};
use crate::system::resources::Resource;
use crate::system::tools::Tool;
use crate::system::{Call, Reply};

pub(super) const INDEX: Html<&str> = Html(include_str!("assets/index.html"));
/// They need no token, since they hold no data.
pub(super) const PUBLIC: [&str; 4] = ["/page.js", "/views.js", "/page.css", "/api/login"];
/// Less than a proxy waits for a reply.
const LONGEST_POLL: Duration = Duration::from_secs(25);
/// Who the journal says decided.
const PERSON: &str = "admin";

pub(super) fn routes() -> Router<Arc<App>> {
    let file = |kind: &'static str, text: &'static str| {
        get(async move || ([(header::CONTENT_TYPE, format!("text/{kind}; charset=utf-8"))], text))
    };
    Router::new()
        .route("/", get(async || INDEX))
        .route("/page.js", file("javascript", include_str!("assets/page.js")))
        .route("/views.js", file("javascript", include_str!("assets/views.js")))
        .route("/page.css", file("css", include_str!("assets/page.css")))
        .route("/api/login", post(login))
        .route("/api/view", post(view))
        .route("/api/read", post(read))
        .route("/api/decide", post(decide))
}

pub(super) fn respond(result: Result<Json, Error>) -> Response {
    let status = |class| match class {
        Class::BadInput | Class::Unsupported => StatusCode::BAD_REQUEST,
        Class::NotFound | Class::Gone => StatusCode::NOT_FOUND,
        Class::Denied | Class::Unapproved => StatusCode::FORBIDDEN,
        Class::Conflict => StatusCode::CONFLICT,
        Class::Upstream | Class::RateLimited | Class::Internal => StatusCode::INTERNAL_SERVER_ERROR,
    };
    result.map(Body).map_err(|error| (status(error.class), Body(error.to_json()))).into_response()
}

async fn login(State(app): State<Arc<App>>, Body(body): Body<Json>) -> Response {
    let token = body["key"].as_str().and_then(|key| app.guard.redeem(key));
    token.map_or_else(guard::unauthorized, |token| respond(Ok(json!({"token": token}))))
}

/// With the `version` of the last view, it waits until there is another.
async fn view(
    State(app): State<Arc<App>>,
    Extension(caller): Extension<Caller>,
    Body(body): Body<Json>,
) -> Response {
    let viewed = async {
        let mut changes = app.changes.subscribe(Resource::Digest).await?;
        let seen = body["version"].as_str().and_then(|version| version.parse().ok());
        _ = tokio::time::timeout(LONGEST_POLL, changes.wait_for(|now| Some(*now) != seen)).await.map(drop);
        let version = changes.borrow().to_string();
        let mut view = app.run(|system, cancel| system.overview(true, cancel)).await?;
        (view["version"], view["admin"]) = (version.into(), (caller == Caller::Admin).into());
        Ok(view)
    };
    respond(viewed.await)
}

/// A query or a search.
async fn read(State(app): State<Arc<App>>, Body(mut body): Body<Json>) -> Response {
    let read = app.run(move |system, cancel| {
        let tool = system.offer.tool(body["tool"].as_str().unwrap_or_default())?;
        let tool = Some(tool)
            .filter(|tool| matches!(tool, Tool::Query | Tool::Search))
            .ok_or_else(|| Error::of(Class::Denied, "the page only reads"))?;
        let arguments = body.get_mut("arguments").map(Json::take).unwrap_or_default();
        match system.run(
            tool,
            arguments,
            Call { budget: Budget::PAGE, cancel, progress: &|_, _| {}, session: None },
        )? {
            Reply::Json(reply) => Ok(reply),
            Reply::Digest(..) => Ok(Json::Null),
        }
    });
    respond(read.await)
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Subject {
    Plan(String),
    Proposal(String),
}

#[derive(Deserialize)]
struct Decision {
    #[serde(flatten)]
    subject: Subject,
    yes: bool,
}

async fn decide(
    State(app): State<Arc<App>>,
    Extension(caller): Extension<Caller>,
    Body(Decision { subject, yes }): Body<Decision>,
) -> Response {
    if caller != Caller::Admin {
        return respond(Err(Error::of(Class::Denied, "only the admin token approves or adjudicates")));
    }
    let decided = app.run(move |system, _| match subject {
        Subject::Plan(id) => system.decide(&id, yes, PERSON).map(|()| json!({"id": id})),
        Subject::Proposal(id) => system.adjudicate(&id, yes, PERSON),
    });
    respond(decided.await)
}
