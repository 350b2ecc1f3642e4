//! The machines that an object file can be made for.

use std::fmt;
use std::str::FromStr;

use cranelift_codegen::isa;
use target_lexicon::{Aarch64Architecture, Architecture, BinaryFormat, PointerWidth, Triple};

use crate::CodegenError;
use crate::codegen::{Backend, error};

/// An architecture and a system: x86-64 or aarch64, with ELF or Mach-O. The code runs on every
/// processor of the architecture. The default is the machine that compiles it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target(Triple);

impl Target {
    /// Whether object files are Mach-O rather than ELF.
    pub fn is_mach_o(&self) -> bool {
        self.0.binary_format == BinaryFormat::Macho
    }

    pub(super) fn backend(&self) -> Result<Backend, CodegenError> {
        let Triple { architecture, binary_format, .. } = self.0;
        let is_supported = matches!(
            architecture,
            Architecture::X86_64 | Architecture::Aarch64(Aarch64Architecture::Aarch64)
        ) && matches!(binary_format, BinaryFormat::Elf | BinaryFormat::Macho)
            && self.0.pointer_width() == Ok(PointerWidth::U64);
        if !is_supported {
            return Err(unsupported(self));
        }
        Backend::new(&isa::lookup(self.0.clone()).map_err(error)?, true)
    }
}

fn unsupported(target: impl fmt::Display) -> CodegenError {
    error(format_args!(
        "`{target}` is not a supported target, as are x86_64-unknown-linux-gnu, \
         aarch64-unknown-linux-gnu, x86_64-apple-darwin and aarch64-apple-darwin"
    ))
}

impl Default for Target {
    fn default() -> Target {
        Target(Triple::host())
    }
}

impl FromStr for Target {
    type Err = CodegenError;

    fn from_str(triple: &str) -> Result<Target, CodegenError> {
        let target = Target(triple.parse().map_err(|_| unsupported(triple))?);
        target.backend().map(|_| target)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
