//! Where the server says what happens to it. Nothing of an event goes there.

use std::sync::Arc;

use chrono::{SecondsFormat, Utc};

#[derive(Clone)]
pub struct Log(pub Arc<dyn Fn(&str) + Send + Sync>);

impl Log {
    pub fn tell(&self, message: &str) {
        (self.0)(&format!("{} {message}", Utc::now().to_rfc3339_opts(SecondsFormat::Millis, true)));
    }
}
