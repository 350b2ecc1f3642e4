//! One generated function in executable memory.

use std::mem::ManuallyDrop;
use std::sync::Mutex;

use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, ModuleError, default_libcall_names};
use rowmatch_ir::lazy::Lazy;
use rowmatch_runtime::helper::Helper;

use crate::CodegenError;
use crate::codegen::{Backend, Body, Emitted, Listing, MOST_STACK_BYTES, error};
use crate::emit::{Emitter, word_signature};

/// Every function takes the words that [`Native::call`](crate::Native::call) passes.
const PARAMETERS: usize = 5;

static HOST: Lazy<Result<Backend, CodegenError>> =
    Lazy::new(|| Backend::new(&cranelift_native::builder().map_err(error)?, false));

/// A function that is freed when this is dropped.
///
/// Each has a module to itself, without data objects: references inside a module must stay within
/// 2 GB, which separate allocations do not promise.
pub struct Executable {
    /// Only `drop` touches it. The lock is there because a module is not `Sync`.
    module: ManuallyDrop<Mutex<JITModule>>,
    pub address: usize,
    pub calls_helpers: bool,
    pub stack_bytes: u32,
}

impl Executable {
    /// Compiles the function that `body` emits, unless it would take too much of a thread's stack.
    pub fn new(
        body: impl Body,
        listing: Option<&mut Listing>,
    ) -> Result<Option<Executable>, CodegenError> {
        let host = HOST.as_ref().map_err(CodegenError::clone)?;
        let mut builder = JITBuilder::with_isa(host.optimising.clone(), default_libcall_names());
        builder.symbols(Helper::ALL.iter().map(|helper| (helper.symbol(), helper.address())));
        let module = ManuallyDrop::new(Mutex::new(JITModule::new(builder)));
        let mut executable =
            Executable { module, address: 0, calls_helpers: false, stack_bytes: 0 };

        let module = executable.module.get_mut().map_err(error)?;
        let signature = word_signature(module, PARAMETERS);
        let id = module.declare_anonymous_function(&signature).map_err(error)?;
        let function = Emitted::new(module, id, &body);
        executable.calls_helpers = function.calls_helpers;
        executable.stack_bytes = host.define(module, function, listing)?;
        if executable.stack_bytes > MOST_STACK_BYTES {
            return Ok(None);
        }
        // All that can fail here is making the memory executable.
        module.finalize_definitions().map_err(|cause| match cause {
            ModuleError::Backend(cause) => CodegenError::Forbidden(cause.root_cause().to_string()),
            cause => error(cause),
        })?;
        executable.address = module.get_finalized_function(id).expose_provenance();
        Ok(Some(executable))
    }

    /// A function that does nothing but give `result`.
    pub fn returning(result: i64) -> Result<Executable, CodegenError> {
        Ok(Executable::new(Constant(result), None)?.expect("a constant takes no stack"))
    }
}

struct Constant(i64);

impl Body for Constant {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let [] = e.enter();
        e.ret(e.int(self.0));
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        // SAFETY: the module is not used again, and the function is only called through a borrow
        // of `self`, so it is not running.
        unsafe {
            let module = ManuallyDrop::take(&mut self.module).into_inner();
            module.unwrap_or_else(std::sync::PoisonError::into_inner).free_memory();
        }
    }
}
