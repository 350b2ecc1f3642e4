//! The OpenAPI document, with each model's own paths and schemas.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use rowmatch_ir::ErrorKind;
use serde_json::{Value as Json, json};

use super::batch::Format;
use super::call::Query;
use super::describe::{encoded, event_schema, json_reply, kind};
use super::outcome::ERROR_PARTS;
use super::refusal::{Cause, JSON, Refusal};
use super::site::Site;
use super::version::Version;

const DECIDE: &str = "Takes one event, or a batch in JSON Lines or as an Arrow stream. A batch \
    gets an outcome for each event, in order and in its own format. A hash in the header \
    `If-Match` pins the request to that version.";

pub async fn document(State(site): State<Arc<Site>>) -> Result<Response, Refusal> {
    let described = site.clone();
    site.run(move || json_reply(&describe(&described))).await
}

fn describe(site: &Site) -> Json {
    let entries = site.catalog.entries();
    let text = |media_type: &str| json!({ media_type: { "schema": { "type": "string" } } });
    let get = |id: &str, summary: &str, content: Json| {
        let responses = responses(summary, content);
        json!({ "get": { "operationId": id, "summary": summary, "responses": responses } })
    };
    let mut document = json!({
        "openapi": "3.1.0",
        "info": { "title": "rowmatch", "version": env!("CARGO_PKG_VERSION") },
        "paths": {
            "/": get("index", "The models, with a line of curl for each", text("text/plain")),
            "/models": get("models", "The models and their hashes", content(reference("Models"))),
            "/models/{name}": get("model", "One model and its schemas", content(reference("Model"))),
            "/openapi.json": get("openapi", "This document", content(json!({ "type": "object" }))),
            "/metrics": get("metrics", "The metrics, for Prometheus", text("text/plain")),
            "/healthz": get("health", "The server lives", text("text/plain")),
            "/readyz": get("readiness", "A model serves", text("text/plain")),
        },
        "components": { "schemas": common_schemas() },
    });
    let name = json!({ "type": "string", "examples": Vec::from_iter(entries.keys()) });
    document["paths"]["/models/{name}"]["parameters"] =
        json!([{ "name": "name", "in": "path", "required": true, "schema": name }]);
    if site.gate.has_token() {
        document["components"]["securitySchemes"] =
            json!({ "token": { "type": "http", "scheme": "bearer" } });
        document["security"] = json!([{ "token": [] }]);
        for probe in ["/healthz", "/readyz"] {
            document["paths"][probe]["get"]["security"] = json!([]);
        }
    }
    for (name, version) in entries.iter().filter_map(|(name, it)| Some((name, it.version().ok()?)))
    {
        add_model(&mut document, name, &version);
    }
    document
}

fn add_model(document: &mut Json, name: &str, version: &Version) {
    // The name of a component has only letters, digits, `.`, `-` and `_`.
    let id = encoded(name).replace('.', "%2E").replace('~', "%7E").replace('%', ".");
    let [event, result] = ["Event", "Result"].map(|part| format!("{id}.{part}"));
    document["components"]["schemas"][&event] = event_schema(version);
    document["components"]["schemas"][&result] = version.inputs[0].matcher.result_schema();
    let sample: Json = serde_json::from_str(version.inputs[0].sample()).unwrap_or_default();
    let streams = Vec::from_iter(version.inputs.iter().filter_map(|input| version.stream(input)));
    let stream = streams.first().map(|first| {
        let schema = json!({ "type": "string", "enum": streams, "examples": [first] });
        let mut stream = parameter("stream", "The input that the events arrive on", schema);
        stream["required"] = true.into();
        stream
    });
    let options = [
        parameter(
            "trace",
            "Whether to give the rows of each table",
            json!({ "type": "boolean", "default": false }),
        ),
        parameter(
            "decimal_scale",
            "In Arrow, the digits after the point of computed decimals",
            json!({ "type": "integer", "minimum": 0, "maximum": 38, "default": Query::DECIMAL_SCALE }),
        ),
    ];
    let with_batches = |mut content: Json| {
        Format::ALL.iter().for_each(|format| content[format.media_type()] = json!({}));
        content
    };
    let outcome = json!({
        "type": "object",
        "required": ["results", "hash"],
        "properties": {
            "results": { "type": "array", "items": reference(&result) },
            "rows": {
                "type": "object",
                "additionalProperties": { "type": "array", "items": { "type": "integer" } },
            },
            "hash": reference("Hash"),
        },
    });
    let path = format!("/models/{}", encoded(name));
    document["paths"][format!("{path}/decide")] = json!({ "post": {
        "operationId": format!("decide_{id}"),
        "tags": [name],
        "summary": format!("Decide events with the {} {name}", kind(version)),
        "description": DECIDE,
        "parameters": Vec::from_iter(stream.iter().chain(&options)),
        "requestBody": {
            "required": true,
            "content": with_batches(json!({ JSON: { "schema": reference(&event), "example": sample } })),
        },
        "responses": responses("The results", with_batches(content(outcome))),
    } });
    document["paths"][format!("{path}/why")] = json!({ "post": {
        "operationId": format!("why_{id}"),
        "tags": [name],
        "summary": "Explain the result of one event",
        "description": "An object that is no valid event gets an explanation too.",
        "parameters": Vec::from_iter(stream),
        "requestBody": {
            "required": true,
            "content": { JSON: {
                "schema": { "anyOf": [reference(&event), { "type": "object" }] },
                "example": sample,
            } },
        },
        "responses": responses("The explanation", content(reference("Explanation"))),
    } });
}

fn common_schemas() -> Json {
    let (text, optional) = (json!({ "type": "string" }), json!({ "type": ["string", "null"] }));
    let list = |items: Json| json!({ "type": "array", "items": items });
    let object = json!({ "type": "object" });
    let mut error = Json::from_iter(ERROR_PARTS.map(|(name, _)| (name, optional.clone())));
    let kinds = ErrorKind::ALL
        .map(ErrorKind::name)
        .into_iter()
        .chain(Cause::ALL.map(|it| it.status_and_name().1));
    error["message"] = text.clone();
    error["kind"] = json!({ "type": "string", "enum": Vec::from_iter(kinds) });
    error["row"] = json!({ "type": ["integer", "null"] });
    json!({
        "Hash": { "type": "string", "pattern": "^[0-9a-f]{64}$" },
        "Failure": {
            "type": "object",
            "required": ["error"],
            "properties": {
                "error": { "type": "object", "required": ["message", "kind"], "properties": error },
                "hash": reference("Hash"),
            },
        },
        "Explanation": {
            "type": "object",
            "required": ["outcome", "summary", "results", "hash"],
            "properties": {
                "outcome": { "enum": ["matched", "default", "no_match", "failed"] },
                "summary": text,
                "reasons": list(text.clone()),
                "error": optional,
                "results": list(object.clone()),
                "matched": list(object.clone()),
                "nearest": list(object.clone()),
                "steps": list(object.clone()),
                "hash": reference("Hash"),
            },
        },
        "Model": {
            "type": "object",
            "required": ["name", "file", "kind", "hash", "loaded", "streams", "error"],
            "properties": {
                "name": text,
                "file": text,
                "kind": { "enum": ["table", "decision", "flow", null] },
                "hash": optional,
                "loaded": { "type": ["string", "null"], "format": "date-time" },
                "streams": list(text.clone()),
                "error": optional,
                "event": object,
                "result": object,
            },
        },
        "Models": {
            "type": "object",
            "required": ["models", "problems"],
            "properties": { "models": list(reference("Model")), "problems": list(text.clone()) },
        },
    })
}

/// A reply of 200 with this content, and every failure.
fn responses(description: &str, success: Json) -> Json {
    let mut kinds = BTreeMap::from([(422, vec!["a failed event"])]);
    for (status, name) in Cause::ALL.map(Cause::status_and_name) {
        kinds.entry(status.as_u16()).or_default().push(name);
    }
    let failures = kinds.into_iter().map(|(status, kinds)| {
        (
            status.to_string(),
            json!({ "description": kinds.join(", "), "content": content(reference("Failure")) }),
        )
    });
    failures
        .chain([("200".into(), json!({ "description": description, "content": success }))])
        .collect()
}

fn parameter(name: &str, description: &str, schema: Json) -> Json {
    json!({ "name": name, "in": "query", "description": description, "schema": schema })
}

fn content(schema: Json) -> Json {
    json!({ JSON: { "schema": schema } })
}

fn reference(name: &str) -> Json {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}
