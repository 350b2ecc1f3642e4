//! Every way in which generated code reads a string, and strings for every path through those.

use rowmatch::{Kind, Model, Value};

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyz0123456789";

/// Each is the start of the next, so that a comparison reads to its end.
pub fn of_every_length() -> impl Iterator<Item = &'static str> {
    (0..=LETTERS.len()).map(|len| &LETTERS[..len])
}

/// Conditions on a string `s`, each over a table of short cells and one of cells of any length.
pub fn models() -> impl Iterator<Item = (&'static str, Model)> {
    let conditions = [
        "#s == #ROW.T",
        "#s < #ROW.T",
        "#s.startsWith(#ROW.T)",
        "#s.endsWith(#ROW.T)",
        "#s.contains(#ROW.T)",
        "#ROW.T.startsWith(#s) or #ROW.T.endsWith(#s) or #s == 'abc' or #s.endsWith('fghijklmn') \
         or #s.startsWith('abcde') or #s == 'abcdefghijklmnopqrstuvwxyz012345'",
    ];
    let model = |when: &str, longest: usize| {
        let ends =
            (0..=longest).flat_map(|len| [&LETTERS[..len], &LETTERS[longest - len..longest]]);
        let builder = Model::builder(when).input("s", Kind::String).column("T", Kind::String);
        builder.rows(ends.map(|text| [Value::String(text)])).build().unwrap()
    };
    conditions.into_iter().flat_map(move |when| [4, 35].map(|longest| (when, model(when, longest))))
}
