//! The cache holds a guest's state compressed.

use std::fs::{self, File};
use std::io::{self, BufRead, PipeWriter, Write};

use camino::Utf8Path;
use lz4_flex::frame::{BlockSize, FrameDecoder, FrameEncoder, FrameInfo};

/// Replaces the file `plain` by `packed`.
pub(super) fn pack(plain: &Utf8Path, packed: &Utf8Path) -> io::Result<()> {
    // QEMU would load damaged memory without a word.
    let frame = FrameInfo::new().block_size(BlockSize::Max256KB).block_checksums(true);
    let mut encoder = FrameEncoder::with_frame_info(frame, File::create(packed)?);
    io::copy(&mut File::open(plain)?, &mut encoder)?;
    encoder.try_finish()?;
    fs::remove_file(plain)
}

/// Writes what `packed` holds to `pipe`, for as long as that is read. No damaged block gets there.
pub(super) fn unpack(packed: &Utf8Path, mut pipe: PipeWriter) -> io::Result<()> {
    // With room for several blocks, neither side waits for the other. A host may allow less.
    let _ = rustix::pipe::fcntl_setpipe_size(&pipe, 1 << 20);
    let mut decoder = FrameDecoder::new(File::open(packed)?);
    while let block @ [_, ..] = decoder.fill_buf()? {
        let length = block.len();
        if pipe.write_all(block).is_err() {
            break;
        }
        decoder.consume(length);
    }
    Ok(())
}
