//! Writes planned rules as an object file, with the same lowering as for memory.

mod constants;
mod data;
mod target;

use cranelift_module::{FuncId, Linkage, Module, default_libcall_names};
use cranelift_object::{ObjectBuilder, ObjectModule};

pub use target::Target;

use crate::CodegenError;
use crate::codegen::{Backend, Body, Emitted, MOST_STACK_BYTES, error};
use crate::emit::word_signature;
use crate::interface::{Export, Symbols};
use crate::lower::{
    AtOnce, Crowded, Fast, GetRow, Hash, LastTrail, MOST_LIST_DEPTH, RowCount, Task, list_depth,
};

/// An object file.
pub struct Object {
    /// Its content.
    pub bytes: Vec<u8>,
    /// Whether it must be linked with the run-time library.
    pub needs_runtime: bool,
}

impl Object {
    /// Compiles `export` for `target`.
    pub fn new(export: &Export<'_>, target: &Target) -> Result<Object, CodegenError> {
        let input = &export.plan.graph.inputs[export.plan.input].fields;
        let mut fields = input.iter().chain(export.computed.unwrap_or_default());
        if let Some(field) = fields.find(|field| list_depth(&field.ty) > MOST_LIST_DEPTH) {
            let name = &field.name;
            return Err(error(format_args!("`{name}` nests more than {MOST_LIST_DEPTH} lists")));
        }
        let backend = target.backend()?;
        // Only lowering tells whether an operation has an inline form.
        let mut writer = Writer::new(export, &backend, false)?;
        let needs_runtime = writer.functions.iter().any(|function| function.calls_helpers);
        if needs_runtime {
            writer = Writer::new(export, &backend, true)?;
        }
        let Writer { mut module, functions, .. } = writer;
        for function in functions {
            if backend.define(&mut module, function, None)? > MOST_STACK_BYTES {
                return Err(error(format_args!(
                    "the rules are too long for an object file, as a call would take over {} MB of \
                     stack; move their repeated parts into the table",
                    MOST_STACK_BYTES >> 20
                )));
            }
        }
        Ok(Object { bytes: module.finish().emit().map_err(error)?, needs_runtime })
    }
}

/// A module with its data, and its functions before they are compiled.
struct Writer<'a> {
    export: &'a Export<'a>,
    module: ObjectModule,
    functions: Vec<Emitted>,
}

impl<'a> Writer<'a> {
    fn new(
        export: &'a Export<'a>,
        backend: &Backend,
        has_runtime: bool,
    ) -> Result<Self, CodegenError> {
        let isa = backend.optimising.clone();
        let builder = ObjectBuilder::new(isa, export.name, default_libcall_names());
        let mut module = ObjectModule::new(builder.map_err(error)?);
        let symbols = &Symbols::define(&mut module, export, has_runtime)?;
        let mut writer = Writer { export, module, functions: Vec::new() };
        writer.search("match", Task::Rows, symbols)?;
        if export.computed.is_some() {
            writer.search("decide", Task::Results, symbols)?;
        }
        if export.rows.is_some() {
            writer.function("get_row", Linkage::Export, 2, GetRow(export, symbols))?;
            writer.function("row_count", Linkage::Export, 0, RowCount(export))?;
        }
        writer.function("hash", Linkage::Export, 0, Hash(symbols))?;
        if export.plan.keeps_trail {
            writer.function("trail", Linkage::Export, 2, LastTrail)?;
        }
        Ok(writer)
    }

    fn search(&mut self, name: &str, task: Task, symbols: &Symbols) -> Result<(), CodegenError> {
        let export = self.export;
        let crowded = Crowded::if_needed(export, symbols, task)
            .map(|body| self.function(&format!("{name}.crowded"), Linkage::Local, 6, body));
        let body = Fast { export, symbols, task, crowded: crowded.transpose()? };
        if export.reads_clock {
            let at_time = self.function(&format!("{name}_at"), Linkage::Export, 4, body)?;
            self.function(name, Linkage::Export, 3, AtOnce(at_time)).map(drop)
        } else {
            self.function(name, Linkage::Export, 3, body).map(drop)
        }
    }

    fn function(
        &mut self,
        name: &str,
        linkage: Linkage,
        parameters: usize,
        body: impl Body,
    ) -> Result<FuncId, CodegenError> {
        let symbol = format!("{}_{name}", self.export.name);
        let signature = word_signature(&self.module, parameters);
        let id = self.module.declare_function(&symbol, linkage, &signature).map_err(error)?;
        self.functions.push(Emitted::new(&mut self.module, id, &body));
        Ok(id)
    }
}
