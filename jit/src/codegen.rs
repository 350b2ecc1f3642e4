//! Compiles one function into a module, whether that is memory or an object file.

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::isa::{self, OwnedTargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::{FuncId, Module, ModuleError, ModuleReloc};

use crate::CodegenError;
use crate::emit::Emitter;

/// Optimising takes quadratic time on a huge condition, so a function this long goes without.
const MOST_OPTIMISED_INSTRUCTIONS: usize = 20_000;

/// A frame grows with the condition.
pub const MOST_STACK_BYTES: u32 = 1 << 20;

/// The body of a function.
pub trait Body {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>);
}

/// A function as text.
#[derive(Debug, Default)]
pub struct Listing {
    /// Cranelift's IR, after optimisation.
    pub clif: String,
    /// The machine instructions.
    pub assembly: String,
}

/// The code generators for one processor.
pub struct Backend {
    pub optimising: OwnedTargetIsa,
    hasty: OwnedTargetIsa,
}

/// A function in Cranelift's IR.
pub struct Emitted {
    id: FuncId,
    context: Context,
    pub calls_helpers: bool,
}

impl Backend {
    pub fn new(processor: &isa::Builder, is_pic: bool) -> Result<Backend, CodegenError> {
        let with = |opt_level: &str, allocator: &str| {
            let mut flags = settings::builder();
            let choices = [
                ("opt_level", opt_level),
                ("regalloc_algorithm", allocator),
                ("is_pic", &is_pic.to_string()),
                ("enable_verifier", &cfg!(debug_assertions).to_string()),
                ("unwind_info", "false"),
                ("enable_probestack", "true"),
                ("probestack_strategy", "inline"),
            ];
            for (name, value) in choices {
                flags.set(name, value).map_err(error)?;
            }
            processor.finish(settings::Flags::new(flags)).map_err(error)
        };
        Ok(Backend {
            optimising: with("speed", "backtracking")?,
            hasty: with("none", "single_pass")?,
        })
    }

    /// Compiles `function` into `module`, and fills in `listing` if there is one. Gives the bytes
    /// of stack that it takes.
    pub fn define(
        &self,
        module: &mut dyn Module,
        Emitted { id, mut context, .. }: Emitted,
        listing: Option<&mut Listing>,
    ) -> Result<u32, CodegenError> {
        let is_huge = context.func.dfg.num_insts() > MOST_OPTIMISED_INSTRUCTIONS;
        let isa = if is_huge { &self.hasty } else { &self.optimising };
        context.set_disasm(listing.is_some());
        let compiled = context.compile(&**isa, &mut ControlPlane::default());
        compiled.map_err(|cause| error(format_args!("{:?}", cause.inner)))?;
        let (function, code) = (&context.func, context.compiled_code().expect("it has compiled"));
        let relocations = code.buffer.relocs().iter();
        let relocations: Vec<_> =
            relocations.map(|at| ModuleReloc::from_mach_reloc(at, function, id)).collect();
        let alignment = code.buffer.alignment.max(isa.function_alignment().preferred).into();
        module
            .define_function_bytes(id, alignment, code.buffer.data(), &relocations)
            .map_err(definition_error)?;
        if let Some(listing) = listing {
            listing.clif = function.display().to_string();
            listing.assembly = code.vcode.clone().unwrap_or_default();
        }
        Ok(code.buffer.frame_layout().expect("a function has a frame").frame_to_fp_offset)
    }
}

impl Emitted {
    /// Emits `body` as the function that `module` has declared as `id`.
    pub fn new(module: &mut dyn Module, id: FuncId, body: &impl Body) -> Emitted {
        let (mut context, mut scratch) = (Context::new(), FunctionBuilderContext::new());
        context.func.signature = module.declarations().get_function_decl(id).signature.clone();
        let emitter = Emitter::new(FunctionBuilder::new(&mut context.func, &mut scratch), module);
        body.emit(&emitter);
        let calls_helpers = emitter.finish();
        Emitted { id, context, calls_helpers }
    }
}

/// Windows refuses memory that could become executable as soon as it is asked for.
fn definition_error(cause: ModuleError) -> CodegenError {
    const DYNAMIC_CODE_BLOCKED: i32 = 1655;
    match cause {
        ModuleError::Allocation { err } if err.raw_os_error() == Some(DYNAMIC_CODE_BLOCKED) => {
            CodegenError::Forbidden(err.to_string())
        }
        cause => error(cause),
    }
}

pub fn error(cause: impl std::fmt::Display) -> CodegenError {
    CodegenError::Other(format!("{cause:#}"))
}
