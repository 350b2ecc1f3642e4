//! What all requests share, and the limits that they are held to.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::http::HeaderValue;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::task::JoinHandle;

use super::Limits;
use super::audit::Audit;
use super::catalog::Catalog;
use super::gate::Gate;
use super::log::Log;
use super::metrics::Meter;
use super::refusal::{Cause, Refusal};
use crate::access;

/// How long a job waits for its turn.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Site {
    pub catalog: Arc<Catalog>,
    pub gate: Gate,
    pub audit: Option<Audit>,
    pub limits: Limits,
    pub log: Log,
    /// For the requests that are for no model.
    pub meter: Meter,
    requests: Semaphore,
    jobs: Arc<Semaphore>,
    /// Ids count up from a random number, so that those of different copies differ.
    first_id: u128,
    ids: AtomicU64,
}

impl Site {
    pub fn new(
        catalog: Arc<Catalog>,
        gate: Gate,
        audit: Option<Audit>,
        limits: Limits,
        log: Log,
    ) -> io::Result<Site> {
        let requests = Semaphore::new(limits.requests.get() as usize);
        let jobs = Semaphore::new(limits.jobs.get() as usize).into();
        let (first_id, meter, ids) = (access::random()?, Meter::default(), AtomicU64::new(0));
        Ok(Site { catalog, gate, audit, limits, log, meter, requests, jobs, first_id, ids })
    }

    /// An id that no other request has.
    pub fn new_id(&self) -> HeaderValue {
        let id = self.first_id.wrapping_add(self.ids.fetch_add(1, Ordering::Relaxed).into());
        let digits =
            |byte: u8| [byte >> 4, byte & 15].map(|it| b"0123456789abcdef"[usize::from(it)]);
        HeaderValue::from_bytes(id.to_be_bytes().map(digits).as_flattened())
            .expect("digits are visible")
    }

    /// A place among the requests in flight.
    pub fn enter(&self) -> Result<SemaphorePermit<'_>, Refusal> {
        self.requests.try_acquire().map_err(|_| busy(self.limits.requests.get(), "--max-requests"))
    }

    /// How many requests and how many jobs are under way.
    pub fn load(&self) -> (usize, usize) {
        let Limits { requests, jobs, .. } = self.limits;
        (
            requests.get() as usize - self.requests.available_permits(),
            jobs.get() as usize - self.jobs.available_permits(),
        )
    }

    /// Starts `job` on a thread of its own, once it is its turn.
    pub async fn start<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Result<JoinHandle<T>, Refusal> {
        let turn = tokio::time::timeout(PATIENCE, self.jobs.clone().acquire_owned()).await;
        let turn = turn.map_err(|_| busy(self.limits.jobs.get(), "--max-jobs"))?;
        Ok(tokio::task::spawn_blocking(move || {
            let _turn = turn;
            job()
        }))
    }

    /// What `job` gives.
    pub async fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, Refusal> {
        self.start(job).await?.await.map_err(|_| Refusal::internal())
    }

    /// Waits until no job runs.
    pub async fn finish_jobs(&self) {
        let _ = self.jobs.acquire_many(self.limits.jobs.get()).await;
    }

    pub fn too_slow(&self) -> Refusal {
        let seconds = self.limits.timeout.as_secs_f64();
        Cause::Timeout
            .because(format!("the request takes longer than the limit of {seconds} s (--timeout)"))
    }
}

fn busy(limit: u32, option: &str) -> Refusal {
    Cause::Busy
        .because(format!("the server is at its limit of {limit} at once ({option}); try again"))
}
