//! HTTP: who may ask, and what is served.

use std::io::{self, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderName, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use include_dir::{Dir, include_dir};
use tempfile::TempPath;

use super::Refusal;
use super::address::Address;
use super::api::Api;
use super::workspace::Workspace;
use crate::access;

static PAGE: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src/editor/page");

/// The page runs only its own scripts, talks only to this server, and gives its address to nobody.
const HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
         require-trusted-types-for 'script'",
    ),
    (header::REFERRER_POLICY, "same-origin"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "no-store"),
];

const MOST_REQUEST_BYTES: usize = 1 << 30;

/// An editor of one model that is ready to serve.
pub struct Editor {
    listener: TcpListener,
    site: Site,
}

struct Site {
    api: Api,
    address: Address,
    /// The [start page](Editor::start_page), which is removed once the page has been opened.
    start_page: Mutex<Option<TempPath>>,
}

impl Editor {
    /// Listens on this port of the loopback address, If it is 0, that is the same port as last
    /// time for this model, or else any that is free.
    ///
    /// The `model` file need not exist, but its folder must.
    pub fn bind(model: &Path, port: u16) -> io::Result<Editor> {
        let workspace = Workspace::new(model)?;
        let (address, listener) = Address::bind(&workspace.folder.join(&workspace.name), port)?;
        let api = Api::new(workspace, address.key.clone());
        Ok(Editor { site: Site { api, address, start_page: Mutex::default() }, listener })
    }

    /// The page's address. Whoever has it can read and change the model.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.site.address.port, self.site.address.token)
    }

    /// A file that only this user can read, and that leads a browser to the page. Start a browser
    /// with this and not with the [address](Editor::url), as every user can read a command line.
    pub fn start_page(&mut self) -> io::Result<PathBuf> {
        let mut file = tempfile::Builder::new().prefix("rowmatch-").suffix(".html").tempfile()?;
        let url = self.url();
        write!(
            file,
            "<!doctype html><meta charset=\"utf-8\"><title>rowmatch</title>\
             <meta http-equiv=\"refresh\" content=\"0;url={url}\"><a href=\"{url}\">Open the editor</a>"
        )?;
        let path = file.path().to_owned();
        self.site.start_page = Mutex::new(Some(file.into_temp_path()));
        Ok(path)
    }

    /// Serves until the process ends.
    pub fn serve(self) -> io::Result<()> {
        self.listener.set_nonblocking(true)?;
        let router = Router::new().fallback(respond).with_state(Arc::new(self.site));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async {
            axum::serve(tokio::net::TcpListener::from_std(self.listener)?, router).await
        })
    }
}

impl Site {
    /// What follows the token in the path, unless the request may come from someone else.
    fn admit<'r>(&self, request: &'r Request) -> Option<&'r str> {
        let host = access::host(request.headers())?;
        let is_own_host = matches!(host.host(), "127.0.0.1" | "localhost")
            && host.port_u16().unwrap_or(80) == self.address.port;
        let (token, rest) =
            request.uri().path().strip_prefix('/')?.split_at_checked(self.address.token.len())?;
        let has_token = access::is_token(token.as_bytes(), &self.address.token);
        (is_own_host && !access::is_from_foreign_page(request.headers()) && has_token)
            .then_some(rest)
    }
}

async fn respond(State(site): State<Arc<Site>>, request: Request) -> impl IntoResponse {
    let response = match site.admit(&request).map(str::to_owned) {
        None => {
            let advice =
                "Open the address that `rowmatch edit` printed last. Any unsaved edits are there.";
            (StatusCode::FORBIDDEN, [("rowmatch-run", &site.address.run)], advice).into_response()
        }
        Some(path) => match (request.method(), path.strip_prefix("/api/")) {
            (&Method::POST, Some(name)) => answer(site, name.to_owned(), request.into_body()).await,
            (&Method::GET | &Method::HEAD, None) => asset(&site, &path),
            _ => StatusCode::METHOD_NOT_ALLOWED.into_response(),
        },
    };
    (HEADERS, response)
}

fn asset(site: &Site, path: &str) -> Response {
    let name = match path {
        "" => {
            return axum::response::Redirect::to(&format!("/{}/", site.address.token))
                .into_response();
        }
        "/" => {
            drop(site.start_page.lock().map(|mut page| page.take()));
            "index.html"
        }
        _ => path.strip_prefix('/').unwrap_or_default(),
    };
    let Some(file) = PAGE.get_file(name) else { return StatusCode::NOT_FOUND.into_response() };
    let media_type = match name.rsplit('.').next() {
        Some("html") => "text/html; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    ([(header::CONTENT_TYPE, media_type)], file.contents()).into_response()
}

async fn answer(site: Arc<Site>, name: String, body: Body) -> Response {
    let Ok(body) = axum::body::to_bytes(body, MOST_REQUEST_BYTES).await else {
        return (StatusCode::PAYLOAD_TOO_LARGE, "the editor takes at most 1 GB at once")
            .into_response();
    };
    match tokio::task::spawn_blocking(move || site.api.answer(&name, &body)).await {
        Ok(Ok(reply)) => reply.into_response(),
        Ok(Err(Refusal::Invalid(why))) => (StatusCode::UNPROCESSABLE_ENTITY, why).into_response(),
        Ok(Err(Refusal::Conflict(why))) => (StatusCode::CONFLICT, why).into_response(),
        Ok(Err(Refusal::Forgotten)) => StatusCode::GONE.into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}
