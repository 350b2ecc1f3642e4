//! Compiles a model in a Cargo build script.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ar_archive_writer::{
    ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream,
};

use super::{Precompiled, Target, module, names};
use crate::model::Bundle;

/// Compiles a model from `build.rs`, links it into the crate, and generates a module that calls it.
///
/// ```no_run
/// rowmatch::aot::Build::new("rules/offers.toml").compile();
/// ```
#[must_use]
pub struct Build {
    model: PathBuf,
    name: String,
    input: Option<String>,
    keeps_trail: bool,
}

impl Build {
    /// Starts on the model at this path, which is relative to the crate.
    pub fn new(model: impl AsRef<Path>) -> Build {
        let model = model.as_ref().to_owned();
        let name = model.file_stem().unwrap_or_default().to_string_lossy().into();
        Build { model, name, input: None, keeps_trail: false }
    }

    /// Sets the name that `include_model!` takes. By default it is the stem of the model's file.
    pub fn name(self, name: impl Into<String>) -> Build {
        Build { name: name.into(), ..self }
    }

    /// Says on which input of a flow the events arrive. A flow with several needs this.
    pub fn on_input(self, name: impl Into<String>) -> Build {
        Build { input: Some(name.into()), ..self }
    }

    /// Gives the module of a decision or a flow a function `trail`, for the rows behind an answer.
    pub fn with_trail(self) -> Build {
        Build { keeps_trail: true, ..self }
    }

    /// Does the work. If the model is invalid, Cargo shows why and the build fails.
    pub fn compile(self) {
        if let Err(error) = self.try_compile() {
            tell_cargo("error", &error.to_string());
        }
    }

    fn try_compile(&self) -> Result<(), Box<dyn Error>> {
        self.claim_name()?;
        let out = PathBuf::from(variable("OUT_DIR")?);
        let target: Target = variable("TARGET")?.parse()?;
        let model = self.input.iter().fold(Bundle::open(&self.model)?, Bundle::on_input).load()?;
        let model = if self.keeps_trail { model.with_trail() } else { model };
        if !model.warnings().is_empty() {
            tell_cargo("warning", &model.warnings().to_string());
        }
        for file in model.files() {
            tell_cargo("rerun-if-changed", &file.to_string_lossy());
        }

        // Symbols are global, and a module that called other rules would misread its own types.
        let contents = [format!("{} {:?} {}", model.hash(), self.input, self.keeps_trail)];
        let (package, fingerprint) = (variable("CARGO_PKG_NAME")?, names::fingerprint(&contents));
        let library = names::c_prefix(&format!("{package} {} {fingerprint}", self.name));
        let Precompiled { object, interface, .. } = Precompiled::new(&model, &library, &target)?;
        let members = [NewArchiveMember::new(object, &DEFAULT_OBJECT_READER, "rules.o".into())];
        let kind = if target.is_mach_o() { ArchiveKind::Darwin } else { ArchiveKind::Gnu };
        let mut archive = File::create(out.join(format!("lib{library}.a")))?;
        write_archive_to_stream(&mut archive, &members, kind, false, None)?;
        fs::write(out.join(format!("{}.rs", self.name)), module::write(&interface))?;
        tell_cargo("rustc-link-search", &format!("native={}", out.display()));
        tell_cargo("rustc-link-lib", &format!("static={library}"));
        Ok(())
    }

    /// Fails if the build script has used the name before, as the module would replace that one.
    fn claim_name(&self) -> Result<(), Box<dyn Error>> {
        static TAKEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
        // Some file systems ignore letter case.
        if TAKEN.lock()?.insert(self.name.to_lowercase()) {
            return Ok(());
        }
        let (model, name) = (self.model.display(), &self.name);
        Err(format!("{model}: another model is named `{name}`; give this one a `.name(..)`").into())
    }
}

#[cfg(test)]
#[test]
fn two_models_cannot_share_a_name() {
    Build::new("offers/model.toml").claim_name().unwrap();
    let error = Build::new("prices/model.toml").claim_name().unwrap_err().to_string();
    assert!(error.starts_with("prices/model.toml: another model is named `model`"), "{error}");
    Build::new("prices/model.toml").name("prices").claim_name().unwrap();
}

fn variable(name: &str) -> Result<String, String> {
    std::env::var(name).map_err(|why| format!("{name}, which Cargo gives a build script: {why}"))
}

fn tell_cargo(instruction: &str, text: &str) {
    text.lines().for_each(|line| println!("cargo::{instruction}={line}"));
}
