//! The way of every request: through the gate and the limits, to its route, and into the metrics.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use hyper::body::Incoming;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use tokio::sync::SemaphorePermit;
use tokio::time::{Instant, timeout_at};

use super::call::Question;
use super::refusal::{Cause, Refusal, reply};
use super::site::Site;
use super::{describe, metrics, openapi};

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
/// The most bytes of an id that a client gives its request.
const ID_BYTES: usize = 128;

#[derive(Clone)]
pub struct Routes {
    site: Arc<Site>,
    /// For all but the [questions](Question), which take less time than it would to route them.
    router: TowerToHyperService<Router>,
}

impl Routes {
    pub fn new(site: Arc<Site>) -> Routes {
        let router = Router::new()
            .route("/models/{name}", get(describe::model))
            .route("/models", get(describe::models))
            .route("/", get(describe::index))
            .route("/openapi.json", get(openapi::document))
            .route("/metrics", get(metrics::page))
            .route("/healthz", get(async || well()))
            .route("/readyz", get(ready))
            .fallback(async || {
                Cause::NotFound.because("there is no such path; `/` lists those that there are")
            })
            .method_not_allowed_fallback(async || other_method());
        Routes { router: TowerToHyperService::new(router.with_state(site.clone())), site }
    }

    /// The reply to a request that came at `start`, and when that was ready.
    pub async fn respond(&self, request: Request<Incoming>, start: Instant) -> (Response, Instant) {
        let site = &self.site;
        let given = request.headers().get(REQUEST_ID).filter(|id| is_id(id));
        let id = given.cloned().unwrap_or_else(|| site.new_id());
        let asked =
            Question::at(request.uri().path()).map(|(name, it)| (site.catalog.get(name), it));
        let routed = async {
            let _place = self.admit(&request)?;
            match &asked {
                Some(_) if request.method() != Method::POST => {
                    Ok(([(header::ALLOW, "POST")], other_method()).into_response())
                }
                Some((entry, question)) => {
                    question.answer(site, entry.clone()?, id.clone(), request).await
                }
                None => Ok(Box::pin(self.router.call(request)).await.into_response()),
            }
        };
        let routed = timeout_at(start + site.limits.timeout, routed).await;
        let mut response = routed.unwrap_or_else(|_| Err(site.too_slow())).into_response();
        response.headers_mut().insert(REQUEST_ID, id);
        // A client can add neither a model nor a route to the metrics.
        let (meter, route) = match &asked {
            Some((entry, question)) => {
                (entry.as_ref().map_or(&site.meter, |it| &it.meter), question.name())
            }
            None => (&site.meter, "other"),
        };
        let end = Instant::now();
        meter.note_request(route, response.status(), end - start);
        (response, end)
    }

    /// A place among the requests in flight, if the request may come in and needs one.
    fn admit(&self, request: &Request<Incoming>) -> Result<Option<SemaphorePermit<'_>>, Refusal> {
        let path = request.uri().path();
        let is_probe = matches!(path, "/healthz" | "/readyz");
        self.site.gate.admit(request.headers(), is_probe)?;
        // A busy server must still show that it lives, and how busy it is.
        (!is_probe && path != "/metrics").then(|| self.site.enter()).transpose()
    }
}

fn other_method() -> Refusal {
    Cause::Method.because("the path takes another method, which `Allow` names")
}

fn is_id(id: &HeaderValue) -> bool {
    (1..=ID_BYTES).contains(&id.len()) && id.to_str().is_ok()
}

fn well() -> Response {
    reply(StatusCode::OK, describe::TEXT, "ok\n")
}

async fn ready(State(site): State<Arc<Site>>) -> Result<Response, Refusal> {
    let serves = site.catalog.entries().values().any(|entry| entry.version().is_ok());
    serves.then(well).ok_or_else(|| Cause::NotLoaded.because("no model serves"))
}
