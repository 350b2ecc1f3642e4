//! Batches: a job reads the events as they arrive, and sends their outcomes piece by piece.

mod arrow;
mod lines;
mod pipe;
mod reply;

use axum::body::{Body, HttpBody};
use axum::http::StatusCode;
use axum::response::Response;
use hyper::body::Incoming;
use tokio::time::Instant;

use super::call::Call;
use super::refusal::{self, Refusal};
use pipe::Pipe;
use reply::Reply;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Lines,
    Arrow,
}

impl Format {
    pub const ALL: [Format; 2] = [Format::Lines, Format::Arrow];

    /// The names that it goes by.
    pub fn media_types(self) -> &'static [&'static str] {
        match self {
            Format::Lines => &[
                "application/x-ndjson",
                "application/ndjson",
                "application/jsonl",
                "application/jsonlines",
                "application/x-jsonlines",
            ],
            Format::Arrow => &["application/vnd.apache.arrow.stream"],
        }
    }

    pub fn media_type(self) -> &'static str {
        self.media_types()[0]
    }
}

/// What goes wrong before the first piece is sent gives a status. After that, it breaks the reply off.
pub async fn decide(call: Call, format: Format, body: Incoming) -> Result<Response, Refusal> {
    let (site, entry) = (call.site.clone(), call.entry.clone());
    pipe::check_size(&site, body.size_hint().lower())?;
    let deadline = Instant::now() + site.limits.timeout;
    let (sender, pieces) = reply::channel();
    let job = move || {
        let pipe = Pipe::new(&call, body, sender, deadline);
        let decided = match format {
            Format::Lines => lines::decide(&call, &pipe),
            Format::Arrow => arrow::decide(&call, &pipe),
        };
        pipe.close(decided)
    };
    let reply = Reply::begin(pieces, site.start(job).await?, format, entry).await?;
    Ok(refusal::reply(StatusCode::OK, format.media_type(), Body::new(reply)))
}
