//! One version of a model, compiled.

use std::sync::Arc;

use axum::http::HeaderValue;
use chrono::{DateTime, Utc};
use rowmatch_ir::Kind;
use rowmatch_ir::lazy::OnceBox;

use crate::live::SwapError;
use crate::matcher::Matcher;
use crate::model::{Bundle, Model};

/// How many versions back the rules can be rolled, whatever has been added since.
const MOST_REMEMBERED: usize = 100;

pub struct Version {
    pub model: Model,
    /// The hash in quotes.
    pub etag: HeaderValue,
    pub loaded: DateTime<Utc>,
    /// Only a flow can have several.
    pub inputs: Vec<Input>,
    /// The hashes of the versions that served before it, the latest first.
    earlier: Vec<String>,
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
        Ok(Version { model, etag, loaded: Utc::now(), inputs, earlier: Vec::new() })
    }

    pub fn hash(&self) -> &str {
        self.model.hash()
    }

    /// `new` as the version after this one, unless it would break callers. To go back to an earlier
    /// version is always allowed, as that is how a bad one is got rid of.
    pub fn followed_by(&self, new: Version) -> Result<Version, String> {
        if !self.earlier.iter().any(|hash| hash == new.hash()) {
            self.check_successor(&new)?;
        }
        let earlier = [self.hash()].into_iter().chain(self.earlier.iter().map(String::as_str));
        Ok(Version { earlier: earlier.take(MOST_REMEMBERED).map(str::to_owned).collect(), ..new })
    }

    /// Callers go by names, and not by positions.
    fn check_successor(&self, new: &Version) -> Result<(), String> {
        for old in &self.inputs {
            let new = new.inputs.iter().find(|new| new.name == old.name);
            let new = new.ok_or_else(|| format!("the input `{}` would go", old.name))?;
            let (before, after) = (old.matcher.input(), new.matcher.input());
            let mut needed = before.iter().chain(after.iter().filter(|it| !it.ty.nullable));
            if let Some(it) = needed.find(|it| !(before.contains(it) && after.contains(it))) {
                return Err(format!("the input would change in its field `{}`", it.name));
            }
            for old in old.matcher.output() {
                let new = new.matcher.output().iter().find(|it| it.name == old.name);
                let new =
                    new.ok_or_else(|| format!("the results would no longer have `{}`", old.name))?;
                if !reads_as(&old.ty.kind, &new.ty.kind) {
                    let (name, old, new) = (&old.name, &old.ty.kind, &new.ty.kind);
                    return Err(format!("the result `{name}` would go from {old} to {new}"));
                }
            }
        }
        let stays = |name: &&str| ways_out(&new.model).any(|it| it == *name);
        ways_out(&self.model)
            .find(|it| !stays(it))
            .map_or(Ok(()), |it| Err(format!("`{it}` would go")))
    }

    /// The name by which a request chooses `input`, if it has to.
    pub fn stream<'a>(&self, input: &'a Input) -> Option<&'a str> {
        (self.inputs.len() > 1).then_some(&input.name)
    }
}

/// The names of a flow's outputs or a filter's ports.
fn ways_out(model: &Model) -> impl Iterator<Item = &str> {
    model.outputs().iter().map(|it| &it.name).chain(model.ports()).map(String::as_str)
}

/// Whether a caller who reads the JSON of `old` values can read that of `new` ones.
fn reads_as(old: &Kind, new: &Kind) -> bool {
    let is_number =
        |kind: &Kind| matches!(kind, Kind::Int | Kind::Long | Kind::Double | Kind::Decimal);
    match (old, new) {
        (Kind::Nothing, _) | (_, Kind::Nothing) => true,
        (Kind::List(old), Kind::List(new)) => reads_as(&old.kind, &new.kind),
        (Kind::Record(old), Kind::Record(new)) => old.iter().all(|old| {
            new.iter().any(|new| new.name == old.name && reads_as(&old.ty.kind, &new.ty.kind))
        }),
        _ => old == new || is_number(old) && is_number(new),
    }
}

impl Input {
    /// An event to try.
    pub fn sample(&self) -> &str {
        self.sample.get_or_init(|| self.model.sample_event(&self.matcher).into())
    }
}
