//! All that the expressions of a model can name.

use hashbrown::HashSet;
use rowmatch_ir::{Field, Kind, Type};

use super::settings::Settings;
use crate::check::Namespace;
use crate::model::Survey;

/// What SpEL calls the row of a match table.
pub const ROW: &str = "ROW";

#[derive(Clone, Default)]
pub struct Names {
    paths: HashSet<Vec<String>>,
    names: HashSet<String>,
    functions: HashSet<String>,
}

/// Calls `visit` for each field and all that is within it. The fields of a list's elements count as
/// its own.
pub fn each_path(fields: &[Field], owner: &[String], visit: &mut dyn FnMut(&[String], &Type)) {
    for Field { name, ty } in fields {
        let (path, mut kind) = ([owner, std::slice::from_ref(name)].concat(), &ty.kind);
        visit(&path, ty);
        while let Kind::List(element) = kind {
            kind = &element.kind;
        }
        if let Kind::Record(inner) = kind {
            each_path(inner, &path, visit);
        }
    }
}

impl Names {
    /// What has a mistake has no type, so the names come from both the text and the engine.
    pub fn of(settings: &Settings<'_>, survey: &Survey) -> Names {
        let mut names = Names::default();
        let mut add = |path: &[String], _: &Type| names.insert(path.to_vec());
        survey.scopes().for_each(|scope| each_path(scope.input, &[], &mut add));
        for (_, field) in survey.definitions().iter().filter(|(role, _)| *role != "result") {
            each_path(std::slice::from_ref(field), &[], &mut add);
        }
        for block in [settings.root()].into_iter().chain(settings.blocks()) {
            for key in ["input", "constants", "parameters", "tables", "values", "functions"] {
                for member in block.members_of(key) {
                    let name = member.name.to_owned();
                    for column in ["actions", "columns"].map(|it| member.members_of(it)).concat() {
                        names.insert(vec![name.clone(), column.name.to_owned()]);
                    }
                    names.functions.extend((key == "functions").then(|| name.clone()));
                    names.insert(vec![name]);
                }
            }
        }
        names
    }

    pub fn insert(&mut self, path: Vec<String>) {
        self.names.extend(path.last().cloned());
        self.paths.insert(path);
    }

    /// The same, with all that is at or within `old` also at `new`.
    pub fn with_alias(&self, old: &[String], new: &[String]) -> Names {
        let mut names = self.clone();
        let within = self.paths.iter().filter_map(|path| path.strip_prefix(old));
        within.chain([&[][..]]).for_each(|rest| names.insert([new, rest].concat()));
        if let ([old], [new]) = (old, new) {
            names.functions.extend(self.functions.contains(old).then(|| new.clone()));
        }
        names
    }
}

impl Namespace for Names {
    fn has(&self, path: &[String]) -> bool {
        self.paths.contains(path)
    }

    fn has_name(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    fn is_function(&self, name: &str) -> bool {
        self.functions.contains(name)
    }
}
