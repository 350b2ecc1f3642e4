//! Reading a model.

use std::ffi::{CString, c_char, c_void};
use std::mem::MaybeUninit;

use rowmatch::{Bundle, Matcher, Model, ModelError};

use crate::call::rowmatch_status::ROWMATCH_BAD_MODEL;
use crate::call::{
    Outcome, bad_call, c_string, call, free, given, make, put, rowmatch_status, slice, text,
};
use crate::schema::{Descriptions, rowmatch_fields};

/// Rules that have been read and typechecked. Any thread may use it.
pub struct rowmatch_model {
    model: Model,
    warnings: CString,
    hash: CString,
    input: rowmatch_fields,
    output: rowmatch_fields,
    _descriptions: Descriptions,
}

/// A file that a model names, held in memory.
#[repr(C)]
pub struct rowmatch_file {
    /// Its name as the model writes it.
    pub name: *const c_char,
    pub bytes: *const c_void,
    pub len: usize,
}

impl rowmatch_model {
    fn new(loaded: Result<Model, ModelError>) -> Outcome<rowmatch_model> {
        let model = loaded.map_err(|report| ROWMATCH_BAD_MODEL.because(report))?;
        let mut descriptions = Descriptions::default();
        Ok(rowmatch_model {
            warnings: c_string(model.warnings()),
            hash: c_string(model.hash()),
            input: descriptions.add(model.input()),
            output: descriptions.add(&model.output()),
            _descriptions: descriptions,
            model,
        })
    }

    pub fn compile(&self) -> Outcome<Matcher> {
        self.model.compile().map_err(|error| ROWMATCH_BAD_MODEL.because(error))
    }
}

/// Reads a model file and its table.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rowmatch_model_load(
    path: *const c_char,
    out: Option<&mut MaybeUninit<Option<Box<rowmatch_model>>>>,
) -> rowmatch_status {
    // SAFETY: the header's condition.
    make(out, || rowmatch_model::new(Model::load(unsafe { text(path, "path") }?)))
}

/// Reads a model from its TOML, and its table from among `files`. It does not touch the disk.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rowmatch_model_parse(
    toml: *const c_char,
    files: *const rowmatch_file,
    file_count: usize,
    out: Option<&mut MaybeUninit<Option<Box<rowmatch_model>>>>,
) -> rowmatch_status {
    // SAFETY: the header's condition, which covers the members of each file.
    make(out, || unsafe {
        let mut bundle = Bundle::new("the model", text(toml, "toml")?);
        for file in given(slice(files, file_count), "files")? {
            let bytes = given(slice(file.bytes.cast::<u8>(), file.len), "bytes")?;
            bundle.insert(text(file.name, "name")?, bytes);
        }
        rowmatch_model::new(bundle.load())
    })
}

/// The same model for events on the input called `stream`. A flow with several inputs needs this
/// before it compiles. Free both models.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rowmatch_model_on_input(
    model: Option<&rowmatch_model>,
    stream: *const c_char,
    out: Option<&mut MaybeUninit<Option<Box<rowmatch_model>>>>,
) -> rowmatch_status {
    make(out, || {
        // SAFETY: the header's condition.
        let (model, stream) = (&given(model, "model")?.model, unsafe { text(stream, "stream") }?);
        let known = || Vec::from_iter(model.inputs()).join(", ");
        let unknown = || bad_call(format!("the model has no input `{stream}`, only {}", known()));
        rowmatch_model::new(Ok(model.on_input(stream).ok_or_else(unknown)?))
    })
}

/// The same model, whose decisions then have a trail for `rowmatch_trail_json`. Free both models.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_model_with_trail(
    model: Option<&rowmatch_model>,
    out: Option<&mut MaybeUninit<Option<Box<rowmatch_model>>>>,
) -> rowmatch_status {
    make(out, || rowmatch_model::new(Ok(given(model, "model")?.model.clone().with_trail())))
}

/// The SHA-256 of the model and its tables, as 64 hexadecimal digits. Valid for as long as the
/// model is.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_model_hash(model: Option<&rowmatch_model>) -> *const c_char {
    model.map_or(c"", |model| &model.hash).as_ptr()
}

/// What is probably a mistake in the model, or "". Valid for as long as the model is.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_model_warnings(model: Option<&rowmatch_model>) -> *const c_char {
    model.map_or(c"", |model| &model.warnings).as_ptr()
}

/// The fields of an event, in the order of their values. Valid for as long as the model is.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_model_input(
    model: Option<&rowmatch_model>,
    out: Option<&mut MaybeUninit<rowmatch_fields>>,
) -> rowmatch_status {
    call(|| put(out, given(model, "model")?.input))
}

/// The fields of a result: a match table's columns, a rule table's actions, a filter's `port`, a
/// decision's result, or those of all the outputs of a flow. Valid for as long as the model is.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_model_output(
    model: Option<&rowmatch_model>,
    out: Option<&mut MaybeUninit<rowmatch_fields>>,
) -> rowmatch_status {
    call(|| put(out, given(model, "model")?.output))
}

/// Frees a model. Matchers that were made from it go on working.
#[unsafe(no_mangle)]
pub extern "C" fn rowmatch_model_free(model: Option<Box<rowmatch_model>>) {
    free(model);
}
