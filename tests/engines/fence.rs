//! Copies that lie against a page that cannot be read, so that a stray read stops the test.

use std::ffi::{c_int, c_void};
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_array::{ArrayRef, make_array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};

/// A whole number of pages on every machine.
const PAGE: usize = 1 << 16;
const PROT_NONE: c_int = 0;

unsafe extern "C" {
    fn mprotect(start: *mut c_void, len: usize, protection: c_int) -> c_int;
}

/// Where the page lies.
#[derive(Clone, Copy, Debug)]
pub enum Fence {
    Before,
    After,
}

impl Fence {
    pub const BOTH: [Fence; 2] = [Fence::Before, Fence::After];

    pub fn bytes(self, bytes: &[u8]) -> Buffer {
        let room = bytes.len().next_multiple_of(PAGE);
        let mut mapping = memmap2::MmapMut::map_anon(room + 2 * PAGE).unwrap();
        let at = PAGE + if let Fence::After = self { room - bytes.len() } else { 0 };
        mapping[at..][..bytes.len()].copy_from_slice(bytes);
        let start = NonNull::new(mapping.as_mut_ptr()).unwrap();
        // SAFETY: all of this lies in the mapping, which the buffer keeps and nothing else reads.
        unsafe {
            for page in [0, PAGE + room] {
                assert_eq!(mprotect(start.add(page).as_ptr().cast(), PAGE, PROT_NONE), 0);
            }
            Buffer::from_custom_allocation(start.add(at), bytes.len(), Arc::new(mapping))
        }
    }

    /// `array` with a fence at each of its buffers.
    pub fn array(self, array: &ArrayRef) -> ArrayRef {
        let data = array.to_data();
        let buffers = data.buffers().iter().map(|buffer| self.bytes(buffer)).collect();
        let child = |child: &_| self.array(&make_array(Clone::clone(child))).to_data();
        let children = data.child_data().iter().map(child).collect();
        let nulls = data.nulls().map(|nulls| {
            NullBuffer::new(BooleanBuffer::new(
                self.bytes(nulls.buffer()),
                nulls.offset(),
                nulls.len(),
            ))
        });
        make_array(
            data.into_builder().buffers(buffers).child_data(children).nulls(nulls).build().unwrap(),
        )
    }
}
