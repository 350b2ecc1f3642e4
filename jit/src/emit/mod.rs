//! A thin layer over Cranelift's builder, so that lowering reads like the code that it generates.
//!
//! Integers and addresses are 64 bits wide unless said otherwise, and a bool is a byte of 0 or 1.

mod reg;

use std::cell::{Cell, RefCell};

use cranelift_codegen::ir::types::{F64, I8, I64};
use cranelift_codegen::ir::{self, InstBuilder, StackSlotData, StackSlotKind, Type};
use cranelift_frontend::{FuncInstBuilder, FunctionBuilder, Switch, Variable};
use cranelift_module::{DataId, FuncId, Linkage, Module};
use hashbrown::HashMap;
use rowmatch_runtime::helper::Helper;
use smallvec::SmallVec;

pub use reg::{Operand, Reg, U8, U16, U32, WORD, Width, integer, vector_of};

/// Emits one function.
pub struct Emitter<'e> {
    builder: RefCell<Option<FunctionBuilder<'e>>>,
    module: RefCell<&'e mut dyn Module>,
    /// Whether the current block still lacks its final jump.
    is_open: Cell<bool>,
    calls_helpers: Cell<bool>,
    /// Every variable so far, with its type, of which the first `live_variables` are in use.
    variables: RefCell<Vec<(Type, Variable)>>,
    live_variables: Cell<usize>,
    shared_slots: RefCell<HashMap<u32, ir::StackSlot>>,
}

/// A register that can be assigned again.
#[derive(Clone, Copy)]
pub struct Var<'e> {
    e: &'e Emitter<'e>,
    variable: Variable,
}

/// A place further on in the code.
#[derive(Clone, Copy)]
pub struct Label(ir::Block);

impl<'e> Emitter<'e> {
    pub fn new(builder: FunctionBuilder<'e>, module: &'e mut dyn Module) -> Self {
        let (builder, module) = (RefCell::new(Some(builder)), RefCell::new(module));
        let (is_open, calls_helpers, variables, live_variables, shared_slots) = Default::default();
        Emitter { builder, module, is_open, calls_helpers, variables, live_variables, shared_slots }
    }

    /// Starts the function, and gives its parameters.
    pub fn enter<const N: usize>(&'e self) -> [Reg<'e>; N] {
        let entry = self.label();
        self.with(|builder| builder.append_block_params_for_function_params(entry.0));
        self.place(entry);
        std::array::from_fn(|at| self.reg(self.with(|builder| builder.block_params(entry.0)[at])))
    }

    /// Ends the function, and tells whether it calls any helper.
    pub fn finish(&self) -> bool {
        let builder = self.builder.take().expect("a function is finished once");
        builder.finalize(self.module.borrow().target_config());
        self.calls_helpers.get()
    }

    /// Whether any code so far calls a helper.
    pub fn calls_helpers(&self) -> bool {
        self.calls_helpers.get()
    }

    pub fn with<T>(&self, task: impl FnOnce(&mut FunctionBuilder<'e>) -> T) -> T {
        task(self.builder.borrow_mut().as_mut().expect("the function is not finished"))
    }

    /// The result of one instruction.
    pub fn op(&'e self, build: impl FnOnce(FuncInstBuilder<'_, 'e>) -> ir::Value) -> Reg<'e> {
        self.reg(self.with(|builder| build(builder.ins())))
    }

    pub fn reg(&'e self, value: ir::Value) -> Reg<'e> {
        Reg { e: self, value }
    }

    /// A number, or for a double its bits, in a register of type `ty`.
    pub fn constant(&'e self, ty: Type, number: i64) -> Reg<'e> {
        match ty {
            F64 => self.op(|ins| ins.f64const(f64::from_bits(number as u64))),
            _ if ty.is_vector() => self.constant(ty.lane_type(), number).splat(),
            _ => self.op(|ins| ins.iconst(ty, number & (u64::MAX >> (64 - ty.bits())) as i64)),
        }
    }

    pub fn int(&'e self, number: i64) -> Reg<'e> {
        self.constant(I64, number)
    }

    pub fn bool(&'e self, value: bool) -> Reg<'e> {
        self.constant(I8, value.into())
    }

    pub fn var(&'e self, initial: Reg<'e>) -> Var<'e> {
        let (ty, live) = (initial.ty(), self.live_variables.get());
        let mut variables = self.variables.borrow_mut();
        let spare =
            variables[live..].iter().position(|(spare, _)| *spare == ty).unwrap_or_else(|| {
                variables.push((ty, self.with(|builder| builder.declare_var(ty))));
                variables.len() - live - 1
            });
        variables.swap(live, live + spare);
        self.live_variables.set(live + 1);
        let var = Var { e: self, variable: variables[live].1 };
        var.set(initial);
        var
    }

    /// Runs `body`, and then reuses the variables that it made. Cranelift keeps a table of blocks
    /// for each variable, so a long condition with fresh ones would take quadratic memory.
    pub fn scope<T>(&self, body: impl FnOnce() -> T) -> T {
        let live = self.live_variables.get();
        let result = body();
        self.live_variables.set(live);
        result
    }

    /// The address of some bytes on the stack.
    pub fn stack(&'e self, bytes: u32) -> Reg<'e> {
        let slot = self.slot(bytes);
        self.op(|ins| ins.stack_addr(I64, slot, 0))
    }

    /// The same, for bytes that are done with before this is next called. Cranelift reuses no slot.
    pub fn shared_stack(&'e self, bytes: u32) -> Reg<'e> {
        let slot = *self.shared_slots.borrow_mut().entry(bytes).or_insert_with(|| self.slot(bytes));
        self.op(|ins| ins.stack_addr(I64, slot, 0))
    }

    fn slot(&self, bytes: u32) -> ir::StackSlot {
        let data = StackSlotData::new(StackSlotKind::ExplicitSlot, bytes, 4);
        self.with(|builder| builder.create_sized_stack_slot(data))
    }

    /// Calls a run-time helper. All its parameters and its result are words.
    pub fn call(&'e self, helper: Helper, arguments: &[Reg<'e>]) -> Reg<'e> {
        self.calls_helpers.set(true);
        self.call_imported(helper.symbol(), arguments)
    }

    /// Calls a function of words that the linker finds by name.
    pub fn call_imported(&'e self, symbol: &str, arguments: &[Reg<'e>]) -> Reg<'e> {
        let signature = word_signature(&**self.module.borrow(), arguments.len());
        let id = self.module.borrow_mut().declare_function(symbol, Linkage::Import, &signature);
        self.call_declared(id.expect("an import always has the same parameters"), arguments)
    }

    /// Calls a function of words that the module has declared.
    pub fn call_declared(&'e self, id: FuncId, arguments: &[Reg<'e>]) -> Reg<'e> {
        let values: SmallVec<[_; 6]> = arguments.iter().map(|reg| reg.value).collect();
        self.reg(self.with(|builder| {
            let callee = self.module.borrow_mut().declare_func_in_func(id, builder.func);
            let call = builder.ins().call(callee, &values);
            builder.inst_results(call)[0]
        }))
    }

    /// Calls the function of words that lies at `address` in this process.
    pub fn call_address(&'e self, address: usize, arguments: &[Reg<'e>]) {
        let signature = word_signature(&**self.module.borrow(), arguments.len());
        let callee = self.int(address as i64).value;
        let values: SmallVec<[_; 6]> = arguments.iter().map(|reg| reg.value).collect();
        self.with(|builder| {
            let signature = builder.import_signature(signature);
            builder.ins().call_indirect(signature, callee, &values);
        });
    }

    /// The address of data that the module has declared.
    pub fn address(&'e self, id: DataId) -> Reg<'e> {
        let symbol =
            self.with(|builder| self.module.borrow().declare_data_in_func(id, builder.func));
        self.op(|ins| ins.symbol_value(I64, symbol))
    }

    pub fn label(&self) -> Label {
        Label(self.with(FunctionBuilder::create_block))
    }

    /// A label whose code is kept out of the way.
    pub fn cold_label(&self) -> Label {
        let label = self.label();
        self.with(|builder| builder.set_cold_block(label.0));
        label
    }

    /// Continues at `label`, after which nothing more may jump to it.
    pub fn place(&self, label: Label) {
        self.jump(label);
        self.seal(label);
        self.open(label);
    }

    /// Continues at `label`, which code further on may jump back to until it is [sealed](Self::seal).
    pub fn place_open(&self, label: Label) {
        self.jump(label);
        self.open(label);
    }

    pub fn seal(&self, label: Label) {
        self.with(|builder| builder.seal_block(label.0));
    }

    /// Jumps to the label at `index` of `labels`, or to `otherwise` if there is none.
    pub fn switch(&self, index: Reg<'e>, labels: &[Label], otherwise: Label) {
        let mut switch = Switch::new();
        (0..).zip(labels).for_each(|(at, label)| switch.set_entry(at, label.0));
        let index = index.narrowed(4).value;
        self.is_open.set(false);
        self.with(|builder| switch.emit(builder, index, otherwise.0));
    }

    pub fn jump(&self, label: Label) {
        if self.is_open.replace(false) {
            self.with(|builder| builder.ins().jump(label.0, &[]));
        }
    }

    pub fn jump_if(&self, condition: Reg<'e>, label: Label) {
        let next = self.label();
        self.fork(condition, label, next);
        self.place(next);
    }

    pub fn jump_unless(&self, condition: Reg<'e>, label: Label) {
        let next = self.label();
        self.fork(condition, next, label);
        self.place(next);
    }

    pub fn ret(&self, result: Reg<'e>) {
        self.is_open.set(false);
        self.with(|builder| builder.ins().return_(&[result.value]));
    }

    /// Runs `body` if `condition` is not zero.
    pub fn when(&self, condition: Reg<'e>, body: impl FnOnce()) {
        let after = self.label();
        self.jump_unless(condition, after);
        body();
        self.place(after);
    }

    /// Runs `body`, which lies out of the way, unless `guard` holds.
    pub fn unless_usual(&self, guard: Reg<'e>, body: impl FnOnce()) {
        let (unusual, after) = (self.cold_label(), self.label());
        self.jump_unless(guard, unusual);
        self.jump(after);
        self.place(unusual);
        body();
        self.place(after);
    }

    /// Runs `then` if `condition` is not zero, and else `otherwise`.
    pub fn either(&self, condition: Reg<'e>, then: impl FnOnce(), otherwise: impl FnOnce()) {
        let after = self.label();
        self.when(condition, || {
            then();
            self.jump(after);
        });
        otherwise();
        self.place(after);
    }

    /// Runs `body` once, and again for as long as it gives something other than zero.
    pub fn repeat(&self, body: impl FnOnce() -> Reg<'e>) {
        let (head, after) = (self.label(), self.label());
        self.place_open(head);
        self.fork(body(), head, after);
        self.seal(head);
        self.place(after);
    }

    /// Runs `body` for `start`, `start + step` and so on, while below `end`.
    pub fn each(&'e self, start: Reg<'e>, end: Reg<'e>, step: u32, body: impl FnOnce(Reg<'e>)) {
        self.when(start.below(end), || self.each_from_first(start, end, step, body));
    }

    /// Like [`each`](Self::each), but always runs `body` for `start`.
    pub fn each_from_first(
        &'e self,
        start: Reg<'e>,
        end: Reg<'e>,
        step: u32,
        body: impl FnOnce(Reg<'e>),
    ) {
        let position = self.var(start);
        self.repeat(|| {
            body(position.get());
            position.add(step).below(end)
        });
    }

    /// Fills so many bytes at `address` with zeros.
    pub fn clear(&'e self, address: Reg<'e>, bytes: u32) {
        let (whole, zero) = (bytes - bytes % 8, self.int(0));
        self.each(address, address + whole, 8, |word| word.store(WORD, zero));
        (whole..bytes).for_each(|at| (address + at).store(U8, zero));
    }

    fn fork(&self, condition: Reg<'e>, yes: Label, no: Label) {
        self.is_open.set(false);
        self.with(|builder| builder.ins().brif(condition.value, yes.0, &[], no.0, &[]));
    }

    fn open(&self, label: Label) {
        self.with(|builder| builder.switch_to_block(label.0));
        self.is_open.set(true);
    }
}

/// The signature of a function from some words to a word.
pub fn word_signature(module: &dyn Module, parameters: usize) -> ir::Signature {
    let mut signature = module.make_signature();
    signature.params = vec![ir::AbiParam::new(I64); parameters];
    signature.returns.push(ir::AbiParam::new(I64));
    signature
}

impl<'e> Var<'e> {
    pub fn get(self) -> Reg<'e> {
        self.e.reg(self.e.with(|builder| builder.use_var(self.variable)))
    }

    pub fn set(self, reg: Reg<'e>) -> Reg<'e> {
        self.e.with(|builder| builder.def_var(self.variable, reg.value));
        reg
    }

    /// Adds to the variable, and gives its new value.
    pub fn add(self, amount: impl Operand<'e>) -> Reg<'e> {
        self.set(self.get() + amount)
    }
}
