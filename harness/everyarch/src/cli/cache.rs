//! `everyarch cache`: what the cache holds, and for how long that has gone unused.

use indicatif::HumanBytes;

use super::exit::Ending;
use crate::model::error::Result;
use crate::model::text::count;
use crate::os::console;
use crate::store::{DAY, DAYS_KEPT, Store};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Drop what has gone unused for so many days [default: 30]
    #[arg(long, value_name = "DAYS")]
    trim: Option<Option<u32>>,
}

pub(super) fn run(args: &Args) -> Result<Ending> {
    let store = Store::open(true)?;
    let total = |usage: &[crate::store::Usage]| usage.iter().map(|part| part.bytes).sum::<u64>();
    let mut usage = store.usage();
    if let Some(days) = args.trim {
        store.trim(DAY * days.unwrap_or(DAYS_KEPT))?;
        let before = total(&std::mem::replace(&mut usage, store.usage()));
        console::status("Removed", HumanBytes(before.saturating_sub(total(&usage))));
    }
    let mut table = String::new();
    for part in &usage {
        let used = match part.unused_for.map(|time| time.as_secs() / DAY.as_secs()) {
            None => String::new(),
            Some(0) => "  used today".to_owned(),
            Some(days) => format!("  unused for {}", count(days as usize, "day")),
        };
        table += &format!("{:<16}{:>12}{used}\n", part.name, HumanBytes(part.bytes).to_string());
    }
    super::print(&format!("{table}{:<16}{:>12}  in {}\n", "all", HumanBytes(total(&usage)).to_string(), store.root()))?;
    Ok(Ending::GREEN)
}
