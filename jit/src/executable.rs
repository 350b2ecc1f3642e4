//! One generated function in executable memory.

use std::mem::ManuallyDrop;
use std::sync::{LazyLock, Mutex};

use cranelift_codegen::Context;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use crate::CodegenError;
use crate::emit::{Emitter, word_signature};
use crate::runtime::Helper;

/// Every generated function takes the words that [`Rules::call`](crate::runtime::Rules::call) passes.
const PARAMETERS: usize = 6;

/// Optimising takes quadratic time on a huge condition, so a function this long goes without.
const MOST_OPTIMISED_INSTRUCTIONS: usize = 20_000;

type Target = LazyLock<Result<OwnedTargetIsa, CodegenError>>;

static OPTIMISING: Target = LazyLock::new(|| host("speed", "backtracking"));
static HASTY: Target = LazyLock::new(|| host("none", "single_pass"));

fn host(opt_level: &str, allocator: &str) -> Result<OwnedTargetIsa, CodegenError> {
    let mut flags = settings::builder();
    let choices = [
        ("opt_level", opt_level),
        ("regalloc_algorithm", allocator),
        ("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" }),
        ("unwind_info", "false"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
    ];
    for (name, value) in choices {
        flags.set(name, value).map_err(error)?;
    }
    cranelift_native::builder().map_err(error)?.finish(settings::Flags::new(flags)).map_err(error)
}

fn error(cause: impl std::fmt::Display) -> CodegenError {
    CodegenError(format!("{cause:#}"))
}

/// A function as text.
#[derive(Debug, Default)]
pub struct Listing {
    /// Cranelift's IR, after optimisation.
    pub clif: String,
    /// The machine instructions.
    pub assembly: String,
}

/// A function that is freed when this is dropped.
///
/// Each has a module to itself, without data objects: references inside a module must stay within
/// 2 GB, which separate allocations do not promise.
pub struct Executable {
    /// Only `drop` touches it. The lock is there because a module is not `Sync`.
    module: ManuallyDrop<Mutex<JITModule>>,
    pub address: usize,
    pub calls_helpers: bool,
}

impl Executable {
    /// Compiles the function that `body` emits.
    pub fn new(body: impl Body, listing: Option<&mut Listing>) -> Result<Executable, CodegenError> {
        let (mut executable, mut context) = Executable::emit(&OPTIMISING, &body)?;
        if context.func.dfg.num_insts() > MOST_OPTIMISED_INSTRUCTIONS {
            (executable, context) = Executable::emit(&HASTY, &body)?;
        }
        let module = executable.module.get_mut().map_err(error)?;
        context.set_disasm(listing.is_some());
        let id = module.declare_anonymous_function(&context.func.signature).map_err(error)?;
        module
            .define_function(id, &mut context)
            .map_err(|cause| error(format_args!("{cause:?}")))?;
        module.finalize_definitions().map_err(error)?;
        executable.address = module.get_finalized_function(id).expose_provenance();
        if let Some(listing) = listing {
            listing.clif = context.func.display().to_string();
            listing.assembly =
                context.compiled_code().and_then(|code| code.vcode.clone()).unwrap_or_default();
        }
        Ok(executable)
    }

    /// An empty module for `target`, and the function in Cranelift's IR.
    fn emit(target: &Target, body: &impl Body) -> Result<(Executable, Context), CodegenError> {
        let mut builder = JITBuilder::with_isa((**target).clone()?, default_libcall_names());
        builder.symbols(Helper::ALL.map(|helper| (helper.symbol(), helper.address())));
        let (mut module, mut context) = (JITModule::new(builder), Context::new());
        context.func.signature = word_signature(&module, PARAMETERS);
        let mut scratch = FunctionBuilderContext::new();
        let emitter =
            Emitter::new(FunctionBuilder::new(&mut context.func, &mut scratch), &mut module);
        body.emit(&emitter);
        let calls_helpers = emitter.finish();
        let module = ManuallyDrop::new(Mutex::new(module));
        Ok((Executable { module, address: 0, calls_helpers }, context))
    }
}

/// The body of a function.
pub trait Body {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>);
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
