//! Joins the results of shards.

use crate::model::error::{Error, Result};
use crate::schema::Results;

/// Joins the results of all shards of a run, each with the name of its file, into what one run would have given.
pub(crate) fn merge(parts: Vec<(String, Results)>) -> Result<Results> {
    let mut shards = Vec::new();
    for (file, mut results) in parts {
        let shard =
            results.shard.take().ok_or_else(|| Error::usage(format!("{file} is not the result of a --shard run")))?;
        shards.push((shard, file, results));
    }
    shards.sort_by_key(|(shard, ..)| shard.index);
    for pair in shards.windows(2) {
        let [(a, a_file, a_results), (b, b_file, b_results)] = pair else { continue };
        let refuse = |why: &str| Err(Error::usage(format!("{a_file} and {b_file} {why}")));
        if a_results.commit != b_results.commit {
            return refuse("are results of different commits");
        } else if (a.count, &a.plan) != (b.count, &b.plan) {
            return refuse("are shards of different runs: their targets, cells, options or number of shards differ");
        } else if a.index == b.index {
            return refuse(&format!("are both shard {}/{}", a.index, a.count));
        }
    }
    let count = shards.first().map_or(1, |(shard, ..)| shard.count);
    if let Some(missing) = (1..=count).find(|index| shards.iter().all(|(shard, ..)| shard.index != *index)) {
        return Err(Error::usage(format!("shard {missing}/{count} is missing")));
    }
    let joined = shards.into_iter().map(|(.., results)| results).reduce(|mut all, next| {
        all.cells.extend(next.cells);
        all.languages.extend(next.languages);
        all.explanations.extend(next.explanations);
        all
    });
    let mut results = joined.unwrap_or_default();
    super::idle::refuse(&mut results, |_| true);
    super::explain::explain(&mut results);
    Ok(results)
}
