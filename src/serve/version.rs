//! One version of a model, compiled.

use std::sync::Arc;

use axum::http::HeaderValue;
use chrono::{DateTime, Utc};
use rowmatch_ir::lazy::OnceBox;

use crate::live::SwapError;
use crate::matcher::Matcher;
use crate::model::{Bundle, Model};

pub struct Version {
    pub model: Model,
    /// The hash in quotes.
    pub etag: HeaderValue,
    pub loaded: DateTime<Utc>,
    /// Only a flow can have several.
    pub inputs: Vec<Input>,
}

/// The model for the events that arrive on one of its inputs.
pub struct Input {
    pub name: String,
    pub model: Model,
    pub matcher: Arc<Matcher>,
    sample: OnceBox<String>,
}

impl Version {
    pub fn load(bundle: &mut Bundle) -> Result<Version, SwapError> {
        let model = bundle.load()?;
        let input = |name: &str| {
            let model = model.on_input(name).expect("the model has named this input");
            let matcher = model.clone().with_trail().compile()?.into();
            Ok(Input { name: name.to_owned(), model, matcher, sample: OnceBox::new() })
        };
        let inputs = model.inputs().map(input).collect::<Result<_, SwapError>>()?;
        let etag = format!("\"{}\"", model.hash()).try_into().expect("digits are visible");
        Ok(Version { model, etag, loaded: Utc::now(), inputs })
    }

    pub fn hash(&self) -> &str {
        self.model.hash()
    }

    /// Fails if `new` would break the callers of this version. They go by names, and not by positions.
    pub fn check_successor(&self, new: &Version) -> Result<(), String> {
        for old in &self.inputs {
            let new = new.inputs.iter().find(|new| new.name == old.name);
            let new = new.ok_or_else(|| format!("the input `{}` would go", old.name))?;
            let (before, after) = (old.matcher.input(), new.matcher.input());
            let mut needed = before.iter().chain(after.iter().filter(|it| !it.ty.nullable));
            if let Some(it) = needed.find(|it| !(before.contains(it) && after.contains(it))) {
                return Err(format!("the input would change in its field `{}`", it.name));
            }
            let stays = |name: &str| new.matcher.output().iter().any(|it| it.name == name);
            if let Some(lost) = old.matcher.output().iter().find(|it| !stays(&it.name)) {
                return Err(format!("the results would no longer have `{}`", lost.name));
            }
        }
        Ok(())
    }

    /// The name by which a request chooses `input`, if it has to.
    pub fn stream<'a>(&self, input: &'a Input) -> Option<&'a str> {
        (self.inputs.len() > 1).then_some(&input.name)
    }
}

impl Input {
    /// An event to try.
    pub fn sample(&self) -> &str {
        self.sample.get_or_init(|| self.model.sample_event(&self.matcher).into())
    }
}
