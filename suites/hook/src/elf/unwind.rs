//! The extent of a function, from the sorted table in `.eh_frame_hdr`. It also covers functions that have no symbol.

use std::ops::Range;

use super::Object;

impl Object {
    /// The range of the frame description that covers `address`. `None` also for encodings that linkers do not use.
    pub(crate) fn unwind_range(&self, address: usize) -> Option<Range<usize>> {
        // The version, then the encodings of the section's address, of the count and of the table.
        const USUAL_HEADER: [u8; 4] = [1, 0x1b, 0x03, 0x3b];
        let segment = self.segment(libc::PT_GNU_EH_FRAME)?;
        // SAFETY: the segment is mapped, read-only and 4-byte aligned while the object is held.
        let words = unsafe { std::slice::from_raw_parts(segment.start as *const i32, segment.len() / 4) };
        let &[header, _, count, ref table @ ..] = words else { return None };
        if header.to_ne_bytes() != USUAL_HEADER {
            return None;
        }
        let absolute = |offset: i32| segment.start.wrapping_add_signed(offset as isize);
        let table = table.as_chunks::<2>().0.get(..count as usize)?;
        let after = table.partition_point(|&[start, _]| absolute(start) <= address);
        let [start, description] = table[after.checked_sub(1)?].map(absolute);

        // A description starts with its length and a link. If a PC-relative 32-bit start comes next, so does a size.
        let fields = description + 8;
        // SAFETY: the table points into `.eh_frame`, where every description is at least this long.
        let [relative, size] = unsafe { (fields as *const [i32; 2]).read_unaligned() };
        let range = start..start.checked_add(size as usize)?;
        (fields.wrapping_add_signed(relative as isize) == start && range.contains(&address)).then_some(range)
    }
}
