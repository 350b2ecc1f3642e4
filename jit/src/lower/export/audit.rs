//! The functions by which a caller records which rules gave an answer.

use rowmatch_runtime::helper::Helper;

use crate::codegen::Body;
use crate::emit::Emitter;
use crate::interface::Symbols;

/// Gives the model's hash, as text that ends in a zero.
pub struct Hash<'a>(pub &'a Symbols);

/// Takes an array and its capacity. Gives how many entries the trail of the last answer has.
pub struct LastTrail;

impl Body for Hash<'_> {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let [] = e.enter();
        e.ret(e.address(self.0.hash));
    }
}

impl Body for LastTrail {
    fn emit<'e>(&'e self, e: &'e Emitter<'e>) {
        let [out, capacity] = e.enter();
        e.ret(e.call(Helper::LastTrail, &[out, capacity]));
    }
}
