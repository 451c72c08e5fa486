//! A QEMU plugin that finds stale code, misaligned accesses and missing barriers in unchanged machine code.
