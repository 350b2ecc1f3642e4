//! What serves: as text for people, and as JSON.

use std::fmt::Write;
use std::sync::Arc;

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::Response;
use chrono::SecondsFormat;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use rowmatch_ir::graph::ModelKind;
use serde_json::{Value as Json, json};

use super::catalog::Entry;
use super::refusal::{JSON, Refusal, reply};
use super::site::Site;
use super::version::Version;
use crate::access;

pub const TEXT: &str = "text/plain; charset=utf-8";

const ROUTES: &str = "\
POST /models/NAME/decide   one event, JSON Lines or an Arrow stream; ?trace=true adds the rows
POST /models/NAME/why      the explanation of one event
GET  /models, /models/NAME, /openapi.json, /metrics, /healthz, /readyz
";

/// A name as a part of a URL.
pub fn encoded(name: &str) -> String {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    utf8_percent_encode(name, RESERVED).to_string()
}

/// Text as one word of a shell.
fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

pub fn json_reply(json: &Json) -> Response {
    reply(StatusCode::OK, JSON, format!("{json:#}\n"))
}

/// The models, with a line of `curl` for each.
pub async fn index(State(site): State<Arc<Site>>, headers: HeaderMap) -> Result<Response, Refusal> {
    let host = access::host(&headers).map_or("localhost".into(), |host| host.to_string());
    let is_secure = headers.get("x-forwarded-proto").is_some_and(|scheme| scheme == "https");
    let base = format!("{}://{host}", if is_secure { "https" } else { "http" });
    let token =
        if site.gate.has_token() { r#" -H "Authorization: Bearer $ROWMATCH_TOKEN""# } else { "" };
    let entries = site.catalog.entries();
    let page = site.run(move || {
        let mut page = format!("rowmatch {}\n\n{ROUTES}", env!("CARGO_PKG_VERSION"));
        for entry in entries.values() {
            let name = entry.name.escape_debug();
            let Ok(version) = entry.version() else {
                let _ = writeln!(page, "\n# {name} has not loaded; /models says why");
                continue;
            };
            let _ = writeln!(page, "\n# {name}, a {}, version {}", kind(&version), version.hash());
            for input in &version.inputs {
                let query = version
                    .stream(input)
                    .map_or(String::new(), |it| format!("?stream={}", encoded(it)));
                let url = quoted(&format!("{base}/models/{}/decide{query}", encoded(&entry.name)));
                let _ = writeln!(
                    page,
                    "curl {url}{token} -H 'Content-Type: {JSON}' -d {}",
                    quoted(input.sample())
                );
            }
        }
        page
    });
    Ok(reply(StatusCode::OK, TEXT, page.await?))
}

pub async fn models(State(site): State<Arc<Site>>) -> Response {
    let models = Vec::from_iter(
        site.catalog.entries().values().map(|it| summary(it, it.version().ok().as_deref())),
    );
    json_reply(&json!({ "models": models, "problems": **site.catalog.problems.load() }))
}

pub async fn model(State(site): State<Arc<Site>>, uri: Uri) -> Result<Response, Refusal> {
    let entry = site.catalog.get(uri.path().strip_prefix("/models/").unwrap_or_default())?;
    let version = entry.version().ok();
    let mut json = summary(&entry, version.as_deref());
    let Some(version) = version else { return Ok(json_reply(&json)) };
    json["event"] = event_schema(&version);
    json["result"] = version.inputs[0].matcher.result_schema();
    let mut response = json_reply(&json);
    response.headers_mut().insert(header::ETAG, version.etag.clone());
    Ok(response)
}

fn summary(entry: &Entry, version: Option<&Version>) -> Json {
    let streams = version
        .iter()
        .flat_map(|version| version.inputs.iter().filter_map(|it| version.stream(it)));
    json!({
        "name": entry.name,
        "file": entry.path.to_string_lossy(),
        "kind": version.map(kind),
        "hash": version.map(Version::hash),
        "loaded": version.map(|it| it.loaded.to_rfc3339_opts(SecondsFormat::Secs, true)),
        "streams": Vec::from_iter(streams),
        "error": entry.problem.load().as_deref(),
    })
}

pub fn kind(version: &Version) -> &'static str {
    match version.model.kind() {
        ModelKind::Decision => "decision",
        ModelKind::Flow => "flow",
        _ => "table",
    }
}

/// The schema of an event on any of its inputs.
pub fn event_schema(version: &Version) -> Json {
    if let [only] = &version.inputs[..] {
        return only.model.event_schema();
    }
    let titled = version.inputs.iter().map(|input| {
        let mut schema = input.model.event_schema();
        schema["title"] = json!(input.name);
        schema
    });
    json!({ "anyOf": Vec::from_iter(titled) })
}
