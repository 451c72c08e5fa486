//! The safe interface for waiting on several variables.

use crate::wait::{Patience, WaitSet};
use crate::{Element, Pe, Symmetric};

/// Some variables of this PE and a condition on each, from [`Pe::watch`].
pub struct Watch<'a, T, F> {
    pub(crate) pe: &'a Pe,
    pub(crate) variables: &'a [Symmetric<T>],
    pub(crate) condition: F,
    pub(crate) excluded: &'a [bool],
}

impl<'a, T: Element, F: Fn(usize, T) -> bool> Watch<'a, T, F> {
    /// Leaves out each variable whose entry is `true`. Those past the end of `excluded` stay in.
    #[must_use]
    pub fn except(self, excluded: &'a [bool]) -> Self {
        Self { excluded, ..self }
    }

    /// Waits until each condition has held.
    pub fn wait_all(&self) {
        self.with_set(|set| set.all(Patience::Wait));
    }

    /// Waits for any condition, and returns its index, or `None` if there is nothing to wait for.
    ///
    /// It is fair: a series of calls returns every index whose condition holds.
    pub fn wait_any(&self) -> Option<usize> {
        self.with_set(|set| set.any(Patience::Wait))
    }

    /// Waits for any condition, and returns the indices of all that hold: none if there is nothing to wait for.
    pub fn wait_some(&self) -> Vec<usize> {
        self.some(Patience::Wait)
    }

    /// Whether every condition holds, as it does of no variables.
    pub fn test_all(&self) -> bool {
        self.with_set(|set| set.all(Patience::Test))
    }

    /// The index of a condition that holds, chosen as fairly as by [`wait_any`](Self::wait_any).
    pub fn test_any(&self) -> Option<usize> {
        self.with_set(|set| set.any(Patience::Test))
    }

    /// The indices of all the conditions that hold.
    pub fn test_some(&self) -> Vec<usize> {
        self.some(Patience::Test)
    }

    fn some(&self, patience: Patience) -> Vec<usize> {
        let mut indices = Vec::new();
        self.with_set(|set| set.some(patience, &mut |index| indices.push(index)));
        indices
    }

    fn with_set<R>(&self, use_it: impl FnOnce(&WaitSet) -> R) -> R {
        let value = |index| {
            self.pe.at(&self.variables[index], self.pe.rank()).expect("`Pe::watch` checked the variables").fetch()
        };
        use_it(&WaitSet {
            array: self.variables.as_ptr().addr(),
            len: self.variables.len(),
            includes: &|index| self.excluded.get(index) != Some(&true),
            holds: &|index| (self.condition)(index, value(index)),
            crowded: self.pe.job.crowded,
        })
    }
}
