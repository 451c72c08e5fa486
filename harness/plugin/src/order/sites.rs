//! Names an instruction by a number that any process of the run can turn into a [`Place`], even after its own ended.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::record::Place;

const FILES: usize = 1 << 12;
const PATH_MAX: usize = 4096;
const OFFSET_BITS: u32 = 48;

/// The files that hold code. All zeros is the empty list.
#[repr(C)]
pub(super) struct Files {
    count: usize,
    lengths: [u16; FILES],
    paths: [[u8; PATH_MAX]; FILES],
}

impl Files {
    fn path(&self, index: usize) -> &[u8] {
        &self.paths[index][..self.lengths[index].into()]
    }

    fn index(&mut self, path: &[u8]) -> Option<usize> {
        (0..self.count).find(|&index| self.path(index) == path).or_else(|| {
            self.paths.get_mut(self.count)?.get_mut(..path.len())?.copy_from_slice(path);
            self.lengths[self.count] = path.len() as u16;
            self.count += 1;
            Some(self.count - 1)
        })
    }

    /// The number of a place. The places after it have the numbers after that.
    pub(super) fn site(&mut self, place: &Place) -> Option<u64> {
        match place {
            Place::File { path, offset } => {
                Some(((self.index(path.as_os_str().as_bytes())? as u64 + 1) << OFFSET_BITS) | offset)
            }
            Place::Memory(address) => Some(*address),
        }
    }

    pub(super) fn place(&self, site: u64) -> Place {
        match (site >> OFFSET_BITS).checked_sub(1) {
            Some(index) => Place::File {
                path: Path::new(OsStr::from_bytes(self.path(index as usize))).into(),
                offset: site % (1 << OFFSET_BITS),
            },
            None => Place::Memory(site),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_site_gives_its_place_back() {
        // SAFETY: all zeros is the empty list.
        let mut files: Box<Files> = unsafe { crate::order::zeroed() };
        let file = |path: &str, offset| Place::File { path: path.into(), offset };
        let places = [file("/a", 4), file("/ab", 0), Place::Memory(0x7fff_ffff_f000), file("/a", 8)];
        let sites = places.each_ref().map(|place| files.site(place).unwrap());
        assert_eq!(sites.map(|site| files.place(site)), places);
        assert_eq!(sites[0] + 4, sites[3]);
        assert_eq!(files.site(&file(&"x".repeat(PATH_MAX + 1), 0)), None);
    }
}
