//! Registers, and the instructions that compute with them.

use std::ops;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F64, I8, I16, I32, I64};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, Type};

use super::Emitter;

const ACCESS: MemFlagsData = MemFlagsData::new().with_notrap();

/// A value in a register.
#[derive(Clone, Copy)]
pub struct Reg<'e> {
    pub(super) e: &'e Emitter<'e>,
    pub value: ir::Value,
}

/// How a register lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Bool,
    Signed(u32),
    Unsigned(u32),
    Double,
}

pub const U8: Width = Width::Unsigned(1);
pub const U16: Width = Width::Unsigned(2);
pub const U32: Width = Width::Unsigned(4);
pub const WORD: Width = Width::Signed(8);

impl Width {
    pub fn bytes(self) -> u32 {
        match self {
            Width::Bool => 1,
            Width::Signed(bytes) | Width::Unsigned(bytes) => bytes,
            Width::Double => 8,
        }
    }

    pub fn register(self) -> Type {
        match self {
            Width::Bool => I8,
            Width::Signed(_) | Width::Unsigned(_) => I64,
            Width::Double => F64,
        }
    }
}

/// The integer type of this many bytes.
pub fn integer(bytes: u32) -> Type {
    match bytes {
        1 => I8,
        2 => I16,
        4 => I32,
        _ => I64,
    }
}

/// A register, or a number to put in one.
pub trait Operand<'e>: Copy {
    fn beside(self, other: Reg<'e>) -> Reg<'e>;
}

impl<'e> Operand<'e> for Reg<'e> {
    fn beside(self, _: Reg<'e>) -> Reg<'e> {
        self
    }
}

macro_rules! number_operands {
    ($($number:ty),*) => {$(
        impl<'e> Operand<'e> for $number {
            fn beside(self, other: Reg<'e>) -> Reg<'e> {
                other.e.constant(other.ty(), self as i64)
            }
        }
    )*};
}

number_operands!(i32, u32, i64, u64, usize);

macro_rules! operators {
    ($($trait:ident $method:ident $instruction:ident),*) => {$(
        impl<'e, T: Operand<'e>> ops::$trait<T> for Reg<'e> {
            type Output = Reg<'e>;

            fn $method(self, other: T) -> Reg<'e> {
                let other = other.beside(self);
                self.e.op(|ins| ins.$instruction(self.value, other.value))
            }
        }
    )*};
}

operators!(
    Add add iadd, Sub sub isub, Mul mul imul, BitAnd bitand band, BitOr bitor bor,
    BitXor bitxor bxor, Shl shl ishl, Shr shr ushr
);

macro_rules! methods {
    (binary $($method:ident $instruction:ident),*) => {$(
        pub fn $method(self, other: impl Operand<'e>) -> Reg<'e> {
            let other = other.beside(self);
            self.e.op(|ins| ins.$instruction(self.value, other.value))
        }
    )*};
    (compare $($method:ident $condition:ident),*) => {$(
        pub fn $method(self, other: impl Operand<'e>) -> Reg<'e> {
            self.compare(IntCC::$condition, other)
        }
    )*};
    (unary $($method:ident $instruction:ident),*) => {$(
        pub fn $method(self) -> Reg<'e> {
            self.e.op(|ins| ins.$instruction(self.value))
        }
    )*};
}

impl<'e> Reg<'e> {
    methods!(binary min smin, max smax, min_unsigned umin, shr_signed sshr, mul_high umulhi);
    methods!(binary quotient sdiv, remainder srem, and_not band_not);
    methods!(compare equals Equal, differs NotEqual, less SignedLessThan, greater SignedGreaterThan);
    methods!(compare below UnsignedLessThan, at_most UnsignedLessThanOrEqual);
    methods!(unary trailing_zeros ctz, swap_bytes bswap, complement bnot);

    pub fn emitter(self) -> &'e Emitter<'e> {
        self.e
    }

    pub fn ty(self) -> Type {
        self.e.with(|builder| builder.func.dfg.value_type(self.value))
    }

    /// Whether this is plainly `number`, on every path.
    pub fn is_constant(self, number: i64) -> bool {
        self.e.with(|builder| {
            let dfg = &builder.func.dfg;
            let made_by = dfg.value_def(dfg.resolve_aliases(self.value)).inst().map(|inst| dfg.insts[inst]);
            matches!(made_by, Some(ir::InstructionData::UnaryImm { imm, .. }) if imm.bits() == number)
        })
    }

    pub fn compare(self, condition: IntCC, other: impl Operand<'e>) -> Reg<'e> {
        let other = other.beside(self);
        self.e.op(|ins| ins.icmp(condition, self.value, other.value))
    }

    /// Whether this lies in `range`.
    pub fn is_within(self, range: ops::RangeInclusive<i64>) -> Reg<'e> {
        (self - *range.start()).at_most(range.end().wrapping_sub(*range.start()))
    }

    /// The opposite of a bool.
    pub fn negated(self) -> Reg<'e> {
        self.equals(0)
    }

    /// `yes` if this is not zero, and else `no`, without a branch.
    pub fn select(self, yes: Reg<'e>, no: impl Operand<'e>) -> Reg<'e> {
        let no = no.beside(yes);
        self.e.op(|ins| ins.select(self.value, yes.value, no.value))
    }

    /// A narrower integer as a word, without sign.
    pub fn widened(self) -> Reg<'e> {
        if self.ty() == I64 { self } else { self.e.op(|ins| ins.uextend(I64, self.value)) }
    }

    /// The low bytes of a word.
    pub fn narrowed(self, bytes: u32) -> Reg<'e> {
        if bytes == 8 { self } else { self.e.op(|ins| ins.ireduce(integer(bytes), self.value)) }
    }

    /// The low 32 bits of a word, as a word.
    pub fn low_half(self) -> Reg<'e> {
        self.narrowed(4).widened()
    }

    /// The nearest double to a word, or to each in a vector.
    pub fn to_double(self) -> Reg<'e> {
        let ty = if self.ty().is_vector() { vector_of(F64) } else { F64 };
        self.e.op(|ins| ins.fcvt_from_sint(ty, self.value))
    }

    /// The same bits as another type.
    pub fn cast(self, ty: Type) -> Reg<'e> {
        let order = MemFlagsData::new().with_endianness(ir::Endianness::Little);
        if self.ty() == ty { self } else { self.e.op(|ins| ins.bitcast(ty, order, self.value)) }
    }

    /// A vector with this in every lane.
    pub fn splat(self) -> Reg<'e> {
        let ty = vector_of(self.ty());
        self.e.op(|ins| ins.splat(ty, self.value))
    }

    /// What lies at this address.
    pub fn load(self, width: Width) -> Reg<'e> {
        match width {
            Width::Signed(bytes @ ..8) => {
                let narrow = self.load_as(integer(bytes));
                self.e.op(|ins| ins.sextend(I64, narrow.value))
            }
            Width::Signed(bytes) | Width::Unsigned(bytes) => self.load_as(integer(bytes)).widened(),
            Width::Bool | Width::Double => self.load_as(width.register()),
        }
    }

    /// The element at `index` of the array at this address.
    pub fn element(self, index: Reg<'e>, width: Width) -> Reg<'e> {
        (self + index * width.bytes()).load(width)
    }

    pub fn load_as(self, ty: Type) -> Reg<'e> {
        self.e.op(|ins| ins.load(ty, ACCESS, self.value, 0))
    }

    /// A load of memory that never changes, from an address that is always valid. It is done where
    /// the value is used; ordinary loads all stay ahead of the arithmetic, and spill.
    pub fn load_lazily(self, ty: Type) -> Reg<'e> {
        self.e.op(|ins| ins.load(ty, ACCESS.with_readonly().with_can_move(), self.value, 0))
    }

    /// Writes `value` at this address.
    pub fn store(self, width: Width, value: Reg<'e>) {
        let is_integer = matches!(width, Width::Signed(_) | Width::Unsigned(_));
        self.store_whole(if is_integer { value.narrowed(width.bytes()) } else { value });
    }

    pub fn store_whole(self, value: Reg<'e>) {
        self.e.with(|builder| builder.ins().store(ACCESS, value.value, self.value, 0));
    }
}

/// The 128-bit vector of a scalar type.
pub fn vector_of(lane: Type) -> Type {
    lane.by(16 / lane.bytes()).expect("every scalar has a 128-bit vector")
}
