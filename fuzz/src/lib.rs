//! What the fuzz targets do with their input. None may panic, whatever it is given, and each model
//! that loads is held to the interpreter. A target gives `None` if its input is refused.

mod agreement;
mod generated;
mod grammars;
mod importers;
mod values;

pub use generated::engines;
pub use grammars::{cells, feel, model, spel, streambase};
pub use importers::{decision_table, nussknacker, sbapp, zen};

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use super::*;

    /// A seed that no longer loads would leave its target to fuzz error messages alone.
    #[test]
    fn every_seed_is_accepted() {
        type Target = fn(&str) -> Option<()>;
        let targets: [(&str, Target); 10] = [
            ("spel", spel),
            ("streambase", streambase),
            ("feel", feel),
            ("cells", cells),
            ("model", model),
            ("nussknacker", nussknacker),
            ("decision_table", decision_table),
            ("sbapp", sbapp),
            ("zen", zen),
            ("engines", |text| engines(text.as_bytes())),
        ];
        for (name, target) in targets {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds").join(name);
            for seed in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                assert!(target(&fs::read_to_string(&seed).unwrap()).is_some(), "{seed:?}");
            }
        }
    }
}
