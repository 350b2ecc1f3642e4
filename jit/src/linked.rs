//! A unit in memory, and the call of generated code that reads it.

use rowmatch_ir::plan::Unit;
use rowmatch_runtime::{Rules, Workspace};

use crate::executable::Executable;

/// A unit with the addresses that generated code finds it by.
pub struct Linked {
    pub unit: Unit,
    rules: Rules,
    data_address: usize,
}

impl Linked {
    pub fn new(unit: Unit) -> Linked {
        let data_address = unit.data.bytes().as_ptr().expose_provenance();
        Linked { rules: Rules::new(&unit), data_address, unit }
    }

    /// Calls generated code.
    ///
    /// # Safety
    ///
    /// `code` was made from this unit, and the arguments are what it expects.
    #[inline]
    pub unsafe fn call<Events, Out, State>(
        &self,
        code: &Executable,
        events: *const Events,
        out: *mut Out,
        workspace: &mut Workspace,
        state: *mut State,
    ) -> i64 {
        type Function<Events, Out, State> = unsafe extern "C" fn(
            usize,
            *const Events,
            *mut Out,
            &mut Workspace,
            &Rules,
            *mut State,
        ) -> i64;
        if code.calls_helpers {
            workspace.context.next_event();
        }
        // SAFETY: the caller's promise.
        unsafe {
            let function = std::mem::transmute::<usize, Function<Events, Out, State>>(code.address);
            function(self.data_address, events, out, workspace, &self.rules, state)
        }
    }
}
