//! Decoding and encoding: pure functions from bytes to bytes, one file an ISA.
//!
//! Nothing here touches the running process, so the unit tests of every ISA run on every host. The exception is
//! x86, whose decoder crate is built for its two targets only.

// The helpers below each serve some ISAs and not others.
#![cfg_attr(not(test), allow(dead_code))]

use std::ops::Range;

#[cfg(any(test, target_arch = "aarch64"))]
pub(crate) mod aarch64;
#[cfg(any(test, armv7))]
pub(crate) mod arm;
#[cfg(any(test, target_arch = "loongarch64"))]
pub(crate) mod loongarch64;
#[cfg(any(test, target_arch = "powerpc64"))]
pub(crate) mod ppc64le;
#[cfg(any(test, target_arch = "riscv64"))]
pub(crate) mod riscv64;
#[cfg(any(test, target_arch = "s390x"))]
pub(crate) mod s390x;
#[cfg(any(test, armv7))]
pub(crate) mod thumb;
#[cfg(any(target_arch = "x86_64", target_arch = "x86"))]
pub(crate) mod x86;

#[cfg(test)]
mod properties;

/// The ISA of the function that a pointer in this process leads to, if it has inline hooks.
pub(crate) fn of_function(#[cfg_attr(not(armv7), expect(unused))] pointer: usize) -> Option<&'static dyn Isa> {
    std::cfg_select! {
        armv7 => { Some(if pointer & 1 == 1 { &thumb::Thumb } else { &arm::Arm }) }
        target_arch = "x86" => { Some(x86::X86::for_this_thread()) }
        not(target_pointer_width = "64") => { None }
        target_arch = "x86_64" => { Some(x86::X86::for_this_thread()) }
        all(target_arch = "aarch64", target_endian = "little") => { Some(&aarch64::Aarch64) }
        target_arch = "riscv64" => { Some(&riscv64::Riscv64) }
        all(target_arch = "powerpc64", target_endian = "little") => { Some(&ppc64le::Ppc64le) }
        target_arch = "s390x" => { Some(&s390x::S390x) }
        target_arch = "loongarch64" => { Some(&loongarch64::Loongarch64) }
        _ => { None }
    }
}

/// The fixed figures of an ISA.
pub(crate) struct Shape {
    /// Instructions start at multiples of this.
    pub(crate) align: usize,
    /// The length of what [`Isa::jump`] emits, which is the patch.
    pub(crate) patch_len: usize,
    /// How far that jump goes in either direction.
    pub(crate) reach: u64,
    /// Instruction fetch sees a store to an aligned unit of this many bytes whole or not at all.
    pub(crate) atomic_unit: usize,
    /// The shortest branch to itself. Empty where every patch is one store.
    pub(crate) spin: &'static [u8],
}

/// Where control goes after an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    /// To the next one.
    Next,
    /// To the next one or elsewhere.
    Branch,
    /// Never to the next one: a jump or a return.
    Jump,
    /// Elsewhere, with the address of the next one as the way back.
    Call,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Insn {
    pub(crate) len: usize,
    pub(crate) flow: Flow,
    /// Where a direct branch goes.
    pub(crate) target: Option<u64>,
    /// An operand that a moved copy must still have within [`Shape::reach`].
    pub(crate) operand: Option<u64>,
}

impl Insn {
    pub(crate) fn new(len: usize, flow: Flow, target: Option<u64>) -> Self {
        Self { len, flow, target, operand: None }
    }
}

/// One instruction set. Encoders return `None` for what they cannot express.
pub(crate) trait Isa: Sync {
    fn shape(&self) -> &'static Shape;

    /// What a pointer to this ISA's code has on top of its address. Every other address here is without it.
    fn state_bit(&self) -> u64 {
        0
    }

    /// Whether literals lie among a function's instructions, so that it cannot be decoded from its start.
    fn has_data_among_code(&self) -> bool {
        false
    }

    /// The instruction at the start of `code`, which is at address `pc`.
    fn decode(&self, code: &[u8], pc: u64) -> Option<Insn>;

    /// Where `code` would branch if an instruction started there. It may be wrong, but must miss no branch.
    fn guess_target(&self, code: &[u8], pc: u64) -> Option<u64> {
        self.decode(code, pc)?.target
    }

    /// The addresses in `code` that may hold a branch into `range`, with their targets.
    fn suspects(&self, code: &[u8], start: u64, range: Range<u64>) -> Vec<(u64, u64)> {
        let guess = |offset: usize| {
            let pc = start + offset as u64;
            self.guess_target(&code[offset..], pc).filter(|target| range.contains(target)).map(|target| (pc, target))
        };
        (0..code.len()).step_by(self.shape().align).filter_map(guess).collect()
    }

    /// The length of the PLT stub that `code` starts with, if it does.
    fn plt_stub(&self, code: &[u8]) -> Option<usize>;

    /// How many bytes of a function's entry stay in place before the patch: a landing pad, or the TOC set-up.
    fn kept(&self, _code: &[u8]) -> usize {
        0
    }

    /// Whether the patch must go through the island even when the replacement is within its reach.
    fn needs_island(&self, _kept: &[u8]) -> bool {
        false
    }

    /// A direct jump of [`Shape::patch_len`] bytes. It may change a register that is dead once `after` has run at
    /// the entry of a function.
    fn jump(&self, out: &mut Code, to: u64, after: &[u8]) -> Option<()>;

    /// Code that runs after `kept` and enters `replacement`, which is any pointer to code.
    fn island(&self, out: &mut Code, kept: &[u8], replacement: u64) -> Option<()>;

    /// The start of the callable original: what calling `entry` and running `kept` would have done.
    fn enter(&self, out: &mut Code, _entry: u64, kept: &[u8]) -> Option<()> {
        out.bytes(kept);
        Some(())
    }

    /// Code with the effect of the instruction `bytes` at `pc`, which is one of `displaced`. A call comes back to
    /// the function and not to the copy, so that unwinders find their way.
    fn relocate(&self, out: &mut Code, bytes: &[u8], pc: u64, displaced: &[u8]) -> Option<()>;
}

/// Machine code under construction, at a known address.
pub(crate) struct Code {
    origin: u64,
    bytes: Vec<u8>,
    literals: Range<usize>,
}

impl Code {
    const POOL: usize = 32;

    pub(crate) fn at(origin: u64) -> Self {
        Self { origin, bytes: Vec::new(), literals: 0..0 }
    }

    /// Starts with room for four literals. `origin` must be a multiple of 8.
    pub(crate) fn with_pool(origin: u64) -> Self {
        Self { origin, bytes: vec![0; Self::POOL], literals: 0..Self::POOL }
    }

    pub(crate) fn here(&self) -> u64 {
        self.origin + self.bytes.len() as u64
    }

    /// From the next byte to be emitted to `address`.
    pub(crate) fn distance(&self, address: u64) -> i64 {
        address.wrapping_sub(self.here()) as i64
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Little-endian 32-bit instructions.
    pub(crate) fn words(&mut self, words: &[u32]) {
        self.bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    }

    /// Puts eight bytes in the pool and returns their address.
    pub(crate) fn literal(&mut self, value: [u8; 8]) -> Option<u64> {
        let offset = self.literals.start;
        self.literals.nth(7)?;
        self.bytes[offset..offset + 8].copy_from_slice(&value);
        Some(self.origin + offset as u64)
    }

    pub(crate) fn finish(self) -> Vec<u8> {
        self.bytes
    }
}

/// The little-endian 32-bit instruction at `index`.
fn word(code: &[u8], index: usize) -> Option<u32> {
    code.get(4 * index..)?.first_chunk().map(|bytes| u32::from_le_bytes(*bytes))
}

/// The `width` bits of `word` from bit `low` up.
fn bits(word: u32, low: u32, width: u32) -> u32 {
    (word >> low) & ((1 << width) - 1)
}

/// The value of a two's-complement field of `width` bits.
fn signed(field: impl Into<u64>, width: u32) -> i64 {
    ((field.into() << (64 - width)) as i64) >> (64 - width)
}

/// `value` in units of `scale` as a two's-complement field of at most 32 bits, if it fits exactly.
fn field(value: i64, scale: i64, width: u32) -> Option<u32> {
    let units = value / scale;
    let field = units as u64 & ((1 << width) - 1);
    (value % scale == 0 && signed(field, width) == units).then_some(field as u32)
}
