//! When a thread gives up its turn, and for how long. Lengths of time are in blocks.
//!
//! An old value needs two threads to overlap: the reader must be past its last fence before the writer gets to its
//! next. Starting and ending a thread is full of fences, so short threads left to themselves rarely do. A thread
//! therefore starts late, and lingers before it orders its stores. Successive seeds do that in different [`Style`]s.

use super::rota::Delay;
use crate::random::{Random, GOLDEN};

/// A turn has up to this many bits: short ones interleave closely, and long ones keep the cost down.
const TURN_BITS: u64 = 13;
/// So has the usual delay before the next.
const DELAY_BITS: u64 = 13;
/// A thread that waits for others stays away for up to this long.
const LONG_DELAY: u64 = 1 << 14;
const ROUND: u64 = 1 << 15;
/// New threads start together, at multiples of this. It leaves a parent time to start several.
const INTAKE: u64 = 64 * ROUND;
/// Long enough for a thread to start and settle down to waiting.
const HEAD_START: u64 = 8 * ROUND;
/// Threads that start one after another do so in groups of this many.
const GROUP: u64 = 8;
/// A thread that has run this long is busy, and from then on moves the clock faster by this factor. Otherwise it
/// would have to work through the whole of every other thread's delay.
const BUSY: u64 = 1 << 16;
const HASTE: u64 = 32;
/// After this many chances a thread lingers ever more rarely.
const LINGERING: u64 = 64;
/// A place in the code has this many more of its own, so that a fault late in a test is still met.
const VISITS: u64 = 8;
const PLACES: usize = 1 << 9;
/// Long enough for another thread to start, and to come to the same work.
const HAND_OVER: u64 = 16 * ROUND;
/// This many loads with nothing learned and nothing changed are a spin.
const SPIN: u32 = 32;

/// How threads are made to overlap.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// Every delay is random.
    Random,
    /// All linger once a round, so threads that start alike get to their work together.
    Rounds,
    /// Each has a head start on the next. In one of the two orders, a reader is waiting when its writer begins.
    OldestFirst,
    YoungestFirst,
}

/// One thread's scheduling decisions.
pub(super) struct Pace {
    random: Random,
    style: Style,
    idle_loads: u32,
    /// How many of those are a spin. It grows while they may just as well be work.
    spin: u32,
    /// Whether it has changed anything outside its stack frames since it could last linger.
    published: bool,
    chances: u64,
    /// The same for each place in the code, by a hash of its site.
    visits: Box<[u32; PLACES]>,
    blocks_run: u64,
}

impl Pace {
    pub(super) fn new(seed: u64, random: Random) -> Self {
        let style = [Style::Random, Style::Rounds, Style::OldestFirst, Style::YoungestFirst][seed as usize % 4];
        Self {
            random,
            style,
            idle_loads: 0,
            spin: SPIN,
            published: false,
            chances: 0,
            visits: Box::new([0; PLACES]),
            blocks_run: 0,
        }
    }

    pub(super) fn turn(&mut self) -> u64 {
        self.random.of_any_scale(TURN_BITS)
    }

    /// How far a turn of `blocks` moves the rota's clock.
    pub(super) fn elapsed(&mut self, blocks: u64) -> u64 {
        self.blocks_run += blocks;
        if self.blocks_run > BUSY {
            blocks * HASTE
        } else {
            blocks
        }
    }

    pub(super) fn usual_delay(&mut self) -> Delay {
        Delay::of(self.random.of_any_scale(DELAY_BITS))
    }

    /// For a thread that is waiting for another.
    pub(super) fn long_delay(&mut self) -> Delay {
        Delay::of(self.random.below(LONG_DELAY))
    }

    /// Before the first turn of the thread with this serial number.
    pub(super) fn start_delay(&mut self, serial: u32) -> Delay {
        let ahead = match self.style {
            Style::Random => return self.long_delay(),
            Style::Rounds => 0,
            Style::OldestFirst => u64::from(serial) % GROUP,
            Style::YoungestFirst => GROUP - 1 - u64::from(serial) % GROUP,
        };
        Delay { period: INTAKE, blocks: ahead * HEAD_START + self.usual_delay().blocks }
    }

    /// Whether to stop at `site`: at half of the first visits, and then ever more rarely.
    fn stops_at(&mut self, site: u64) -> bool {
        let visits = &mut self.visits[(site.wrapping_mul(GOLDEN) >> 32) as usize % PLACES];
        *visits = visits.saturating_add(1);
        self.random.chance(VISITS / 2, u64::from(*visits).max(VISITS))
    }

    /// Whether, and for how long, to let others run before this thread orders its stores at `site`.
    #[inline]
    pub(super) fn linger(&mut self, site: u64) -> Option<Delay> {
        if !std::mem::take(&mut self.published) {
            return None;
        }
        self.chances += 1;
        let out_of = self.chances.max(LINGERING);
        match self.style {
            Style::Rounds if self.random.chance(LINGERING, out_of) => {
                Some(Delay { period: ROUND, ..self.usual_delay() })
            }
            _ if self.random.chance(LINGERING / 2, out_of) => Some(self.long_delay()),
            _ => self.hand_over(site),
        }
    }

    /// Whether, and for how long, to let others run after a store at `site` that one of them may be waiting for.
    pub(super) fn hand_over(&mut self, site: u64) -> Option<Delay> {
        self.stops_at(site).then(|| Delay::of(self.random.below(HAND_OVER)))
    }

    /// Notes a load, and whether it was the first sight of another thread's store.
    #[inline]
    pub(super) fn loaded(&mut self, news: bool) {
        (self.idle_loads, self.spin) = if news { (0, SPIN) } else { (self.idle_loads.saturating_add(1), self.spin) };
    }

    /// Notes a store that changed something outside the thread's stack frames.
    #[inline]
    pub(super) fn published(&mut self) {
        (self.published, self.idle_loads) = (true, 0);
    }

    #[inline]
    pub(super) fn spins(&self) -> bool {
        self.idle_loads > self.spin
    }

    /// The delay after a turn that ran out or was spent spinning.
    pub(super) fn after_turn(&mut self) -> Delay {
        if !self.spins() {
            return self.usual_delay();
        }
        (self.idle_loads, self.spin) = (0, self.spin.saturating_mul(2));
        self.long_delay()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_that_only_reads_is_interrupted_ever_more_rarely_until_it_learns_something() {
        let mut pace = Pace::new(1, Random::new(1, 0));
        let loads_until_spin = |pace: &mut Pace| {
            let loads = (1..).find(|_| {
                pace.loaded(false);
                pace.spins()
            });
            pace.after_turn();
            loads.unwrap()
        };
        assert_eq!([(); 3].map(|()| loads_until_spin(&mut pace)), [SPIN + 1, 2 * SPIN + 1, 4 * SPIN + 1]);
        pace.loaded(true);
        assert_eq!(loads_until_spin(&mut pace), SPIN + 1);
    }

    #[test]
    fn a_long_thread_lingers_at_few_of_its_chances() {
        let mut pace = Pace::new(1, Random::new(1, 0));
        assert_eq!(pace.linger(0), None, "it has stored nothing");
        let mut lingers = (0..100_000).map(|_| {
            pace.published();
            pace.linger(0).is_some()
        });
        assert!(lingers.by_ref().take(LINGERING as usize).all(|lingers| lingers));
        assert!((200..1000).contains(&lingers.filter(|&lingers| lingers).count()));
    }
}
