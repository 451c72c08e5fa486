//! Reads clues from qemu-user's log of one process, whose lines are like `PID name(arguments) = result`.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};

use camino::Utf8Path;

use crate::model::Clue;

/// The C libraries try these in every program, and do without them.
const OPTIONAL_CALLS: [&str; 3] = ["set_robust_list", "rseq", "clone3"];
/// The number of `clone3`, which QEMU has no name for. MIPS adds some thousands to it.
const CLONE3: u32 = 435;

pub(super) fn clues_in_file(log: &Utf8Path) -> BTreeSet<Clue> {
    let lines =
        std::fs::File::open(log).into_iter().flat_map(|file| BufReader::new(file).split(b'\n').map_while(Result::ok));
    clues_in(lines.map(|line| String::from_utf8_lossy(&line).into_owned()))
}

fn missing(name: &str) -> Option<Clue> {
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    (is_name && !OPTIONAL_CALLS.contains(&name)).then(|| Clue::MissingCall(name.to_owned()))
}

fn clues_in(lines: impl Iterator<Item = String>) -> BTreeSet<Clue> {
    let (mut clues, mut open_listings, mut is_misaligned) = (BTreeSet::new(), BTreeSet::new(), false);
    for line in lines {
        // A signal that the process lived through is no cause of its death.
        is_misaligned = line.contains("--- SIGBUS {si_signo=SIGBUS, si_code=1,");
        let call = line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ');
        // This comes between a call and its result. The call's line has ended already if QEMU has no name for it.
        if let Some((start, number)) = call.rsplit_once("Unsupported syscall: ") {
            match (start.split_once('('), number.parse::<u32>()) {
                (Some((name, _)), Ok(_)) if start.matches('(').count() == 1 => clues.extend(missing(name)),
                (None, Ok(number)) if number % 1000 != CLONE3 => {
                    clues.insert(Clue::MissingCall(format!("system call {number}")));
                }
                _ => {}
            }
        }
        let Some(((name, arguments), (_, result))) = call.split_once('(').zip(call.rsplit_once(") = ")) else {
            continue;
        };
        // Threads share the log, so one's result may follow another's call.
        if arguments.contains('(') && arguments.matches('(').count() > result.matches('(').count() {
            continue;
        }
        if result.ends_with("(Function not implemented)") {
            clues.extend(missing(name));
        } else if name.starts_with("getdents") {
            let descriptor = arguments.split(',').next().unwrap_or_default().to_owned();
            if result == "0" {
                open_listings.remove(&descriptor)
            } else {
                open_listings.insert(descriptor)
            };
        }
    }
    clues.extend(is_misaligned.then_some(Clue::Misaligned));
    clues.extend((!open_listings.is_empty()).then_some(Clue::UnfinishedListing));
    clues
}

#[cfg(test)]
mod tests {
    use super::*;

    fn clues(log: &str) -> Vec<Clue> {
        clues_in(log.lines().map(String::from)).into_iter().collect()
    }

    const LACKING: &str = " = -1 errno=38 (Function not implemented)";
    const SIGBUS: &str = "--- SIGBUS {si_signo=SIGBUS, si_code=1, si_addr=0x00402032} ---";

    #[test]
    fn a_missing_call_counts_unless_every_program_makes_it() {
        let unsupported = |call: &str, number| format!("7 {call}Unsupported syscall: {number}\n{LACKING}\n");
        let log = [
            unsupported("rseq(0x40,32,0,0x53)", 293),
            unsupported("bpf(0,0,0)", 280),
            unsupported("Unknown syscall 435\n", 435),
            unsupported("Unknown syscall 425\n", 425),
            format!("7 Unknown syscall 258\n7 ptrace(0,0,0,0){LACKING}\n7 set_robust_list(0x1,24){LACKING}\n"),
        ];
        assert_eq!(
            clues(&log.concat()),
            ["bpf", "ptrace", "system call 425"].map(|name| Clue::MissingCall(name.into()))
        );
        assert_eq!(clues(&format!("7 futex(0x1,0)7 rseq(0x40,32,0,0x53){LACKING}")), []);
    }

    #[test]
    fn a_listing_is_unfinished_until_its_own_descriptor_gives_no_more() {
        let start = "7 getdents64(4,0x4051bc,32768) = 1348\n7 getdents64(5,0x4051bc,32768) = 0\n";
        assert_eq!(clues(start), [Clue::UnfinishedListing]);
        assert_eq!(clues(&format!("{start}7 getdents64(4,0x4051bc,32768) = 0")), []);
    }

    #[test]
    fn only_a_signal_that_ends_the_log_counts() {
        assert_eq!(clues(&format!("7 close(4) = 0\n{SIGBUS}\n")), [Clue::Misaligned]);
        assert_eq!(clues(&format!("{SIGBUS}\n7 exit_group(0)\n")), []);
        assert_eq!(clues(&SIGBUS.replace("code=1", "code=2")), []);
    }

    #[test]
    fn a_path_that_looks_like_a_missing_call_names_none() {
        let mut rng = fastrand::Rng::with_seed(17);
        for _ in 0..500 {
            let path =
                crate::model::text::awkward_text(&mut rng).replace('\n', "") + ["", ")", LACKING][rng.usize(..3)];
            assert_eq!(clues(&format!("7 openat(AT_FDCWD,\"{path}\",O_RDONLY) = 3")), [], "{path}");
        }
    }
}
