//! The replies to requests that are not carried out.

use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;

pub const JSON: &str = "application/json";

/// Why a request is not carried out, as a word for programs and a sentence for people.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub cause: Cause,
    message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Malformed,
    NoToken,
    Forbidden,
    NotFound,
    Method,
    Timeout,
    OtherVersion,
    TooLarge,
    MediaType,
    /// The columns of a batch do not suit the model.
    Columns,
    Internal,
    Busy,
    NotLoaded,
    Audit,
}

impl Cause {
    pub const ALL: [Cause; 14] = {
        use Cause::*;
        [
            Malformed,
            NoToken,
            Forbidden,
            NotFound,
            Method,
            Timeout,
            OtherVersion,
            TooLarge,
            MediaType,
            Columns,
            Internal,
            Busy,
            NotLoaded,
            Audit,
        ]
    };

    pub fn status_and_name(self) -> (StatusCode, &'static str) {
        match self {
            Cause::Malformed => (StatusCode::BAD_REQUEST, "malformed"),
            Cause::NoToken => (StatusCode::UNAUTHORIZED, "token"),
            Cause::Forbidden => (StatusCode::FORBIDDEN, "forbidden"),
            Cause::NotFound => (StatusCode::NOT_FOUND, "not_found"),
            Cause::Method => (StatusCode::METHOD_NOT_ALLOWED, "method"),
            Cause::Timeout => (StatusCode::REQUEST_TIMEOUT, "timeout"),
            Cause::OtherVersion => (StatusCode::PRECONDITION_FAILED, "other_version"),
            Cause::TooLarge => (StatusCode::PAYLOAD_TOO_LARGE, "too_large"),
            Cause::MediaType => (StatusCode::UNSUPPORTED_MEDIA_TYPE, "media_type"),
            Cause::Columns => (StatusCode::UNPROCESSABLE_ENTITY, "columns"),
            Cause::Internal => (StatusCode::INTERNAL_SERVER_ERROR, "internal"),
            Cause::Busy => (StatusCode::SERVICE_UNAVAILABLE, "busy"),
            Cause::NotLoaded => (StatusCode::SERVICE_UNAVAILABLE, "not_loaded"),
            Cause::Audit => (StatusCode::SERVICE_UNAVAILABLE, "audit"),
        }
    }

    pub fn because(self, message: impl Into<String>) -> Refusal {
        Refusal { cause: self, message: message.into() }
    }
}

impl Refusal {
    pub fn internal() -> Refusal {
        Cause::Internal.because("the request ended on an internal error")
    }

    /// It as a line of JSON.
    pub fn line(&self) -> String {
        let (_, kind) = self.cause.status_and_name();
        format!("{}\n", json!({ "error": { "kind": kind, "message": self.message } }))
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (status, _) = self.cause.status_and_name();
        let mut response = reply(status, JSON, self.line());
        // The body may be unread, which ends the connection, so the client must not use that again.
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
        let advice = match status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
            StatusCode::SERVICE_UNAVAILABLE => Some((header::RETRY_AFTER, "1")),
            _ => None,
        };
        response
            .headers_mut()
            .extend(advice.map(|(name, it)| (name, HeaderValue::from_static(it))));
        response
    }
}

pub fn reply(
    status: StatusCode,
    media_type: &'static str,
    body: impl Into<axum::body::Body>,
) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}
