//! Splitting a plan's cells the same way on every machine.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

/// Part `index` of `count`, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shard {
    pub(crate) index: usize,
    pub(crate) count: usize,
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl FromStr for Shard {
    type Err = String;
    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Shard { index, count }),
            _ => Err("a shard is I/N, with I from 1 to N".into()),
        }
    }
}

impl Shard {
    /// This shard's part of the cells, given the number of cells of each target in order.
    ///
    /// Building a target costs far more than running one more cell, so a target is split only when there are more
    /// shards than targets.
    pub(crate) fn part(&self, targets: &[usize]) -> Range<usize> {
        let total: usize = targets.iter().sum();
        let starts: Vec<usize> = (0..=targets.len()).map(|target| targets[..target].iter().sum()).collect();
        if self.count <= targets.len() {
            let cut = |shard: usize| starts[shard * targets.len() / self.count];
            return cut(self.index - 1)..cut(self.index);
        }
        let mut shards = vec![1; targets.len()];
        for _ in targets.len()..self.count.min(total) {
            let most_loaded = (0..targets.len()).max_by_key(|&target| (targets[target] << 16) / shards[target]);
            most_loaded.into_iter().for_each(|target| shards[target] += 1);
        }
        let mut parts = (0..targets.len()).flat_map(|target| {
            let (start, cells, shards) = (starts[target], targets[target], shards[target]);
            (0..shards).map(move |part| start + part * cells / shards..start + (part + 1) * cells / shards)
        });
        parts.nth(self.index - 1).unwrap_or(total..total)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_cover_every_cell_once_and_split_no_target_needlessly() {
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..500 {
            let targets: Vec<usize> = (0..rng.usize(1..9)).map(|_| rng.usize(1..12)).collect();
            let (count, total) = (rng.usize(1..30), targets.iter().sum::<usize>());
            let parts: Vec<_> = (1..=count).map(|index| Shard { index, count }.part(&targets)).collect();
            assert!(parts.iter().cloned().flatten().eq(0..total));
            assert_eq!(parts.iter().filter(|part| !part.is_empty()).count(), count.min(total));
            let at_a_target = |cut: usize| (0..=targets.len()).any(|n| targets[..n].iter().sum::<usize>() == cut);
            assert!(count > targets.len() || parts.iter().all(|part| at_a_target(part.end)));
        }
    }
}
