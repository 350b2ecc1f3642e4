//! The way of every request: through the gate and the limits, to its route, and into the metrics.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use hyper::body::Incoming;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use tokio::time::{Instant, timeout_at};

use super::catalog::Entry;
use super::refusal::{Cause, Refusal, reply};
use super::site::{REQUEST_ID, Site};
use super::{call, describe, metrics, openapi};

/// The most bytes of an id that a client gives its request.
const ID_BYTES: usize = 128;

#[derive(Clone)]
pub struct Routes {
    site: Arc<Site>,
    router: TowerToHyperService<Router>,
}

impl Routes {
    pub fn new(site: Arc<Site>) -> Routes {
        let router = Router::new()
            .route("/models/{name}/decide", post(call::decide))
            .route("/models/{name}/why", post(call::why))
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
            .method_not_allowed_fallback(async || {
                Cause::Method.because("the path takes another method, which `Allow` names")
            });
        Routes { router: TowerToHyperService::new(router.with_state(site.clone())), site }
    }

    /// The reply to a request that came at `start`, and when that was ready.
    pub async fn respond(
        &self,
        mut request: Request<Incoming>,
        start: Instant,
    ) -> (Response, Instant) {
        let given = request.headers().get(REQUEST_ID).filter(|id| is_id(id));
        let id = given.cloned().unwrap_or_else(|| self.site.new_id());
        request.headers_mut().insert(REQUEST_ID, id.clone());
        let path = request.uri().path();
        let (route, entry) = self.destination(path);
        let mut response = self.route(request, start).await.into_response();
        response.headers_mut().insert(REQUEST_ID, id);
        let (meter, end) =
            (entry.as_ref().map_or(&self.site.meter, |it| &it.meter), Instant::now());
        meter.note_request(route, response.status(), end - start);
        (response, end)
    }

    async fn route(&self, request: Request<Incoming>, start: Instant) -> Result<Response, Refusal> {
        let (site, path) = (&self.site, request.uri().path());
        let is_probe = matches!(path, "/healthz" | "/readyz");
        site.gate.admit(request.headers(), is_probe)?;
        // A busy server must still show that it lives, and how busy it is.
        let _place = (!is_probe && path != "/metrics").then(|| site.enter()).transpose()?;
        let routed = timeout_at(start + site.limits.timeout, self.router.call(request)).await;
        let Ok(response) = routed.map_err(|_| site.too_slow())?;
        Ok(response)
    }

    /// The route and the model that the metrics count a request for. A client can add to neither.
    fn destination(&self, path: &str) -> (&'static str, Option<Arc<Entry>>) {
        match path.strip_prefix("/models/").and_then(|rest| rest.split_once('/')) {
            Some((_, "decide")) => ("decide", self.site.catalog.at(path).ok()),
            Some((_, "why")) => ("why", self.site.catalog.at(path).ok()),
            _ => ("other", None),
        }
    }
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
