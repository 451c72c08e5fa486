//! Finds a function in the vDSO of a 64-bit guest.

use crate::qemu::Guest;

const WORD: u64 = 8;
const AT_SYSINFO_EHDR: u64 = 33;

// Offsets and sizes in ELF64.
const E_PHOFF: u64 = 32;
const E_PHNUM: u64 = 56;
const PROGRAM_HEADER_SIZE: u64 = 56;
const P_OFFSET: u64 = 8;
const SYMBOL_SIZE: u64 = 24;
const ST_VALUE: u64 = 8;
const HASH_NCHAIN: u64 = 4;

const PT_DYNAMIC: u32 = 2;
const DT_HASH: u64 = 4;
const DT_STRTAB: u64 = 5;
const DT_SYMTAB: u64 = 6;

/// The address of a symbol. The program must not have started, so that its stack is as the kernel leaves it.
pub(super) fn find(guest: &Guest, name: &str) -> Option<u64> {
    let read_u32 = |address| guest.read(address).map(u32::from_le_bytes);
    let after_null = |from: u64| {
        (from..).step_by(WORD as usize).find(|&at| guest.read_u64(at).unwrap_or(0) == 0).map(|at| at + WORD)
    };
    let arguments = guest.named_register("sp")? + WORD;
    let auxiliary = after_null(after_null(arguments)?)?;
    let base = look_up(guest, auxiliary, AT_SYSINFO_EHDR)?;

    let (headers, count) =
        (base + guest.read_u64(base + E_PHOFF)?, guest.read(base + E_PHNUM).map(u16::from_le_bytes)?);
    let mut headers = (0..count.into()).map(|index: u64| headers + index * PROGRAM_HEADER_SIZE);
    let dynamic = base + guest.read_u64(headers.find(|&header| read_u32(header) == Some(PT_DYNAMIC))? + P_OFFSET)?;
    // QEMU relocates the addresses in its vDSO, and Linux does not.
    let absolute = |address: u64| if address < base { base + address } else { address };
    let table = |tag| look_up(guest, dynamic, tag).map(absolute);

    let (symbols, strings) = (table(DT_SYMTAB)?, table(DT_STRTAB)?);
    let is_wanted = |&symbol: &u64| {
        let Some(start) = read_u32(symbol) else { return false };
        (strings + u64::from(start)..).zip(name.bytes().chain([0])).all(|(at, byte)| guest.read(at) == Some([byte]))
    };
    let count = read_u32(table(DT_HASH)? + HASH_NCHAIN)?.into();
    let symbol = (0..count).map(|index: u64| symbols + index * SYMBOL_SIZE).find(is_wanted)?;
    guest.read_u64(symbol + ST_VALUE).map(absolute)
}

/// The value for a key in a list of pairs that ends with the key 0.
fn look_up(guest: &Guest, mut pair: u64, key: u64) -> Option<u64> {
    loop {
        match guest.read_u64(pair)? {
            0 => return None,
            found if found == key => return guest.read_u64(pair + WORD),
            _ => pair += 2 * WORD,
        }
    }
}
