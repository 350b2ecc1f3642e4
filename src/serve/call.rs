//! Requests that bring events to a model.

use std::cell::RefCell;
use std::sync::Arc;

use axum::body::{Body, Bytes, HttpBody};
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use percent_encoding::percent_decode_str;

use super::batch::{self, Format};
use super::catalog::Entry;
use super::outcome::{self, Piece};
use super::refusal::{Cause, JSON, Refusal, reply};
use super::site::{REQUEST_ID, Site};
use super::version::{Input, Version};
use crate::matcher::Scratch;

/// A larger event is a job, as it would hold up the others of its thread.
const SMALL_BYTES: usize = 32 << 10;

thread_local!(static SCRATCH: RefCell<Scratch> = RefCell::default());

/// One request, and the version of the model that decides all its events.
pub struct Call {
    pub site: Arc<Site>,
    pub entry: Arc<Entry>,
    pub version: Arc<Version>,
    pub id: HeaderValue,
    pub query: Query,
}

/// What follows the `?` of a URL.
pub struct Query {
    /// The position of the input that the events arrive on.
    input: usize,
    pub trace: bool,
    pub decimal_scale: u8,
}

pub async fn decide(State(site): State<Arc<Site>>, request: Request) -> Response {
    answer(site, request, async |call, format, body| match format {
        Some(format) => batch::decide(call, format, body).await,
        None => decide_one(call, body).await,
    })
    .await
}

pub async fn why(State(site): State<Arc<Site>>, request: Request) -> Response {
    answer(site, request, async |call, format, body| match format {
        Some(_) => Err(Cause::MediaType.because(format!("`why` takes one event, as {JSON}"))),
        None => explain(call, body).await,
    })
    .await
}

/// Has `work` reply to a request, unless that is for no model or for another version.
async fn answer(
    site: Arc<Site>,
    request: Request,
    work: impl AsyncFnOnce(Call, Option<Format>, Body) -> Result<Response, Refusal>,
) -> Response {
    let (head, body) = request.into_parts();
    let call = match Call::new(site, &head) {
        Ok(call) => call,
        Err(refusal) => return refusal.into_response(),
    };
    let etag = call.version.etag.clone();
    let mut response = match call.check_version(&head.headers).and_then(|()| format(&head.headers))
    {
        Ok(format) => work(call, format, body).await.into_response(),
        Err(refusal) => refusal.into_response(),
    };
    response.headers_mut().insert(header::ETAG, etag);
    response
}

async fn decide_one(call: Call, body: Body) -> Result<Response, Refusal> {
    let event = call.read_event(body).await?;
    let is_small = event.len() <= SMALL_BYTES;
    let decide = move |call: &Call, scratch: &mut Scratch| {
        let mut piece = Piece { reply: Vec::with_capacity(512), ..Piece::default() };
        call.decide_json(&event, scratch, &mut piece).map(|()| piece)
    };
    let (piece, call) = match is_small {
        true => (SCRATCH.with_borrow_mut(|scratch| decide(&call, scratch)), call),
        false => {
            call.site.clone().run(move || (decide(&call, &mut Scratch::default()), call)).await?
        }
    };
    let piece = piece.map_err(|why| Cause::Malformed.because(why))?;
    let status = if piece.failed == 0 { StatusCode::OK } else { StatusCode::UNPROCESSABLE_ENTITY };
    Ok(reply(status, JSON, call.release(piece).await?))
}

async fn explain(call: Call, body: Body) -> Result<Response, Refusal> {
    #[derive(serde::Serialize)]
    struct Reply<'a> {
        #[serde(flatten)]
        explanation: crate::why::Explanation,
        hash: &'a str,
    }

    let (event, site) = (call.read_event(body).await?, call.site.clone());
    let explained = site.run(move || {
        let event = outcome::text(&event)?;
        outcome::check_object(event)?;
        let explanation = call.input().model.why_json(event, None);
        let reply = Reply { explanation, hash: call.version.hash() };
        Ok(serde_json::to_string(&reply).expect("an explanation is plain data") + "\n")
    });
    let json = explained.await?.map_err(|why: String| Cause::Malformed.because(why))?;
    Ok(reply(StatusCode::OK, JSON, json))
}

impl Call {
    fn new(site: Arc<Site>, head: &Parts) -> Result<Call, Refusal> {
        let entry = site.catalog.at(head.uri.path())?;
        let version = entry.version()?;
        let query = Query::read(head.uri.query().unwrap_or_default(), &version);
        let query = query.map_err(|why| Cause::Malformed.because(why))?;
        Ok(Call { site, entry, version, id: head.headers[REQUEST_ID].clone(), query })
    }

    pub fn input(&self) -> &Input {
        &self.version.inputs[self.query.input]
    }

    /// Fails if `If-Match` asks for other versions than this. A hash may come without its quotes.
    fn check_version(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let hash = self.version.hash();
        let lines = headers.get_all(header::IF_MATCH).into_iter();
        let mut wanted =
            lines.flat_map(|line| line.to_str().unwrap_or_default().split(',')).peekable();
        match wanted.peek().is_none()
            || wanted.any(|it| [hash, "*"].contains(&it.trim().trim_matches('"')))
        {
            true => Ok(()),
            false => Err(Cause::OtherVersion.because(format!("the version that serves is {hash}"))),
        }
    }

    async fn read_event(&self, body: Body) -> Result<Bytes, Refusal> {
        let most = self.site.limits.event_bytes;
        let too_large = || Cause::TooLarge.because(self.event_too_large());
        if body.size_hint().lower() > most {
            return Err(too_large());
        }
        match Limited::new(body, most.try_into().unwrap_or(usize::MAX)).collect().await {
            Ok(event) => Ok(event.to_bytes()),
            Err(error) if error.is::<LengthLimitError>() => Err(too_large()),
            Err(_) => Err(cut_off()),
        }
    }

    pub fn event_too_large(&self) -> String {
        format!(
            "the event is larger than the limit of {} bytes (--max-event)",
            self.site.limits.event_bytes
        )
    }
}

pub fn cut_off() -> Refusal {
    Cause::Malformed.because("the body is cut off, or its chunks are damaged")
}

impl Query {
    pub const DECIMAL_SCALE: u8 = 18;

    fn read(text: &str, version: &Version) -> Result<Query, String> {
        let mut input = (version.inputs.len() == 1).then_some(0);
        let (mut trace, mut decimal_scale) = (false, Query::DECIMAL_SCALE);
        for parameter in text.split('&').filter(|it| !it.is_empty()) {
            let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
            let value =
                percent_decode_str(&value.replace('+', " ")).decode_utf8_lossy().into_owned();
            match name {
                "stream" => input = version.inputs.iter().position(|input| input.name == value),
                "trace" => {
                    trace =
                        value.to_lowercase().parse().map_err(|_| "`trace` is `true` or `false`")?
                }
                "decimal_scale" => {
                    let scale = value.parse().ok().filter(|&scale| scale <= 38);
                    decimal_scale = scale.ok_or("`decimal_scale` is a number from 0 to 38")?;
                }
                _ => {
                    return Err(format!(
                        "`{name}` is none of `trace`, `stream` and `decimal_scale`"
                    ));
                }
            }
        }
        let input = input.ok_or_else(|| {
            let names = Vec::from_iter(version.model.inputs()).join(", ");
            format!("`?stream=` must name the input that the events arrive on: {names}")
        })?;
        Ok(Query { input, trace, decimal_scale })
    }
}

/// The format of a batch, or `None` for one event.
fn format(headers: &HeaderMap) -> Result<Option<Format>, Refusal> {
    if headers.get(header::CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity") {
        return Err(Cause::MediaType.because("the body must not have a `Content-Encoding`"));
    }
    let named =
        headers.get(header::CONTENT_TYPE).map_or(JSON, |it| it.to_str().unwrap_or_default());
    let is =
        |name: &str| name.eq_ignore_ascii_case(named.split(';').next().unwrap_or_default().trim());
    // The second is what `curl -d` says unless it is told otherwise.
    if is(JSON) || is("application/x-www-form-urlencoded") {
        return Ok(None);
    }
    let [lines, arrow] = Format::ALL.map(Format::media_type);
    let format =
        Format::ALL.into_iter().find(|format| format.media_types().iter().any(|it| is(it)));
    let unknown =
        || Cause::MediaType.because(format!("`Content-Type` must be {JSON}, {lines} or {arrow}"));
    format.map(Some).ok_or_else(unknown)
}
