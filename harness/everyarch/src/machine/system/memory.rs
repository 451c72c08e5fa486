//! A guest's state on its way between QEMU and the cache, which holds it compressed.

use std::fs::File;
use std::io::{self, BufRead, Write};
use std::os::fd::AsRawFd;

use camino::Utf8Path;
use lz4_flex::frame::{BlockSize, FrameDecoder, FrameEncoder, FrameInfo};
use rustix::fs::{MemfdFlags, memfd_create};
use serde_json::json;

use crate::model::error::{Context, Result};

/// A file in memory that QEMU writes a state to, or reads one from.
pub(super) struct Memory(File);

impl Memory {
    pub(super) fn new() -> Result<Self> {
        let file = memfd_create("state", MemfdFlags::CLOEXEC).context(|| "cannot make a file in memory".into())?;
        Ok(Memory(file.into()))
    }

    /// The arguments that name it to `migrate` and `migrate-incoming`.
    pub(super) fn channels(&self) -> serde_json::Value {
        let path = format!("/proc/{}/fd/{}", std::process::id(), self.0.as_raw_fd());
        let address = json!({ "transport": "file", "filename": path, "offset": 0 });
        json!({ "channels": [{ "channel-type": "main", "addr": address }] })
    }

    pub(super) fn save(&self, path: &Utf8Path) -> io::Result<()> {
        // QEMU would load damaged memory without a word.
        let frame = FrameInfo::new().block_size(BlockSize::Max256KB).block_checksums(true);
        let mut encoder = FrameEncoder::with_frame_info(frame, File::create(path)?);
        io::copy(&mut &self.0, &mut encoder)?;
        Ok(encoder.try_finish()?)
    }

    /// Fails if what [`Memory::save`] wrote has changed.
    pub(super) fn load(&self, path: &Utf8Path) -> io::Result<()> {
        let mut decoder = FrameDecoder::new(File::open(path)?);
        while let block @ [_, ..] = decoder.fill_buf()? {
            let length = block.len();
            (&self.0).write_all(block)?;
            decoder.consume(length);
        }
        Ok(())
    }
}
