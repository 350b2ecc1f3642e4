//! The bytes of a plan: flat and free of pointers, so that they can lie anywhere.

use bytemuck::Pod;

use crate::pages::Pages;

const LINE: usize = 64;

/// A position in [`Data`].
pub type Offset = usize;

#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct Line([u8; LINE]);

/// A growing run of bytes that starts on a cache line.
#[derive(Debug)]
pub struct Data {
    lines: Vec<Line>,
    len: usize,
}

impl Default for Data {
    fn default() -> Data {
        Data { lines: vec![Line([0; LINE])], len: LINE }
    }
}

impl Data {
    /// A cache line of zeros. Code that must not branch reads here when it has nothing to read.
    pub const ZEROS: Offset = 0;

    /// The most bytes that the 32-bit offsets inside the data can reach.
    pub const LIMIT: usize = u32::MAX as usize;

    /// Everything written so far.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.lines)[..self.len]
    }

    /// The bytes, for good.
    pub fn finish(mut self) -> Image {
        let Some(mut pages) = Pages::huge(self.len) else {
            self.lines.shrink_to_fit();
            return Image(Memory::Heap(self));
        };
        pages.copy_from_slice(self.bytes());
        Image(Memory::Mapped(pages))
    }

    /// Appends `len` zeros on a new cache line, to be filled in.
    pub fn zeroed<T: Pod>(&mut self, len: usize) -> (Offset, &mut [T]) {
        self.len = self.len.next_multiple_of(LINE);
        let (offset, bytes) = self.grow(len * size_of::<T>());
        (offset, bytemuck::cast_slice_mut(bytes))
    }

    /// Forgets all but the first `len` bytes.
    pub fn truncate(&mut self, len: usize) {
        self.lines.truncate(len.div_ceil(LINE));
        bytemuck::cast_slice_mut::<_, u8>(&mut self.lines)[len..].fill(0);
        self.len = len;
    }

    /// Appends `items` on a new cache line.
    pub fn array<T: Pod>(&mut self, items: &[T]) -> Offset {
        let (offset, room) = self.zeroed(items.len());
        room.copy_from_slice(items);
        offset
    }

    /// Appends `bytes` without padding.
    pub fn packed(&mut self, bytes: &[u8]) -> Offset {
        let (offset, room) = self.grow(bytes.len());
        room.copy_from_slice(bytes);
        offset
    }

    fn grow(&mut self, bytes: usize) -> (Offset, &mut [u8]) {
        let offset = self.len;
        self.len += bytes;
        self.lines.resize(self.len.div_ceil(LINE), Line([0; LINE]));
        (offset, &mut bytemuck::cast_slice_mut(&mut self.lines)[offset..self.len])
    }
}

/// Finished [`Data`], which stays at one address.
#[derive(Debug)]
pub struct Image(Memory);

#[derive(Debug)]
enum Memory {
    Heap(Data),
    Mapped(Pages),
}

impl Image {
    /// The bytes.
    pub fn bytes(&self) -> &[u8] {
        match &self.0 {
            Memory::Heap(data) => data.bytes(),
            Memory::Mapped(pages) => pages,
        }
    }
}
