//! Requests that bring events to a model.

use std::cell::RefCell;
use std::sync::Arc;

use axum::body::{Bytes, HttpBody};
use axum::http::{HeaderMap, HeaderValue, Request, StatusCode, header};
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use percent_encoding::percent_decode_str;

use super::batch::{self, Format};
use super::catalog::Entry;
use super::outcome::{self, Piece};
use super::refusal::{Cause, JSON, Refusal, reply};
use super::site::Site;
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

/// What a request asks of a model.
#[derive(Clone, Copy)]
pub enum Question {
    Decide,
    Why,
}

impl Question {
    /// The model and the question of a path such as `/models/credit/decide`.
    pub fn at(path: &str) -> Option<(&str, Question)> {
        let (model, name) = path.strip_prefix("/models/")?.split_once('/')?;
        Some((model, [Question::Decide, Question::Why].into_iter().find(|it| it.name() == name)?))
    }

    pub fn name(self) -> &'static str {
        match self {
            Question::Decide => "decide",
            Question::Why => "why",
        }
    }

    /// What is rare is boxed, so that each single event has less of a future to move.
    pub async fn answer(
        self,
        site: &Arc<Site>,
        entry: Arc<Entry>,
        id: HeaderValue,
        request: Request<Incoming>,
    ) -> Result<Response, Refusal> {
        let version = entry.version()?;
        let query = Query::read(request.uri().query().unwrap_or_default(), &version);
        let query = query.map_err(|why| Cause::Malformed.because(why))?;
        let etag = version.etag.clone();
        let call = Call { site: site.clone(), entry, version, id, query };
        let format = call.check_version(request.headers()).and_then(|()| format(request.headers()));
        let body = request.into_body();
        let answered = match (self, format) {
            (Question::Decide, Ok(None)) => decide_one(call, body).await,
            (Question::Decide, Ok(Some(format))) => {
                Box::pin(batch::decide(call, format, body)).await
            }
            (Question::Why, Ok(None)) => Box::pin(explain(call, body)).await,
            (Question::Why, Ok(Some(_))) => {
                Err(Cause::MediaType.because(format!("`why` takes one event, as {JSON}")))
            }
            (_, Err(refusal)) => Err(refusal),
        };
        let mut response = answered.into_response();
        response.headers_mut().insert(header::ETAG, etag);
        Ok(response)
    }
}

async fn decide_one(call: Call, body: Incoming) -> Result<Response, Refusal> {
    let event = call.read_event(body).await?;
    let is_small = event.len() <= SMALL_BYTES;
    let decide = move |call: &Call, scratch: &mut Scratch| {
        let mut piece = Piece { reply: Vec::with_capacity(512), ..Piece::default() };
        call.decide_json(&event, scratch, &mut piece).map(|()| piece)
    };
    let (piece, call) = match is_small {
        true => (SCRATCH.with_borrow_mut(|scratch| decide(&call, scratch)), call),
        false => {
            let site = call.site.clone();
            Box::pin(site.run(move || (decide(&call, &mut Scratch::default()), call))).await?
        }
    };
    let piece = piece.map_err(|why| Cause::Malformed.because(why))?;
    let status = if piece.failed == 0 { StatusCode::OK } else { StatusCode::UNPROCESSABLE_ENTITY };
    Ok(reply(status, JSON, call.release(piece).await?))
}

async fn explain(call: Call, body: Incoming) -> Result<Response, Refusal> {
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

    async fn read_event(&self, mut body: Incoming) -> Result<Bytes, Refusal> {
        let mut event = Vec::new();
        while (event.len() as u64).saturating_add(body.size_hint().lower())
            <= self.site.limits.event_bytes
        {
            match receive(&mut body).await? {
                Some(whole) if event.is_empty() && body.is_end_stream() => return Ok(whole),
                Some(part) => event.extend_from_slice(&part),
                None => return Ok(event.into()),
            }
        }
        Err(Cause::TooLarge.because(self.event_too_large()))
    }

    pub fn event_too_large(&self) -> String {
        format!(
            "the event is larger than the limit of {} bytes (--max-event)",
            self.site.limits.event_bytes
        )
    }
}

/// The next bytes of a body, unless it has ended.
pub async fn receive(body: &mut Incoming) -> Result<Option<Bytes>, Refusal> {
    let frame = body.frame().await.transpose().map_err(|_| cut_off())?;
    Ok(frame.map(|frame| frame.into_data().unwrap_or_default()))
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
    let Some(named) = headers.get(header::CONTENT_TYPE).filter(|&it| it != JSON) else {
        return Ok(None);
    };
    let named = named.to_str().unwrap_or_default();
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
