//! Every case: its test's name, its job, what it needs of the library, and what each PE runs.

use crate::jobs::Needs::{Any, Bundled, Dynamic, Function, Recent};
use crate::jobs::{self, Case, Job};
use crate::library::{self, Shmem};
use crate::{
    atomics, collectives, contention, exchanges, faulty, memory, programs, setup, signals, teams, transfers, waits,
};

macro_rules! cases {
    ($($name:ident: $job:ident, $needs:expr, $run:path;)*) => {
        pub(crate) const ALL: &[Case] =
            &[$(Case { name: stringify!($name), job: Job::$job, needs: $needs, run: $run }),*];
        $(
            #[test]
            fn $name() {
                jobs::judge(stringify!($name));
            }
        )*
    };
}

cases! {
    queries_describe_the_job: Two, Any, setup::queries;
    contexts_are_distinct_and_usable: Two, Any, setup::contexts;
    teams_answer_queries_and_own_contexts: Two, Recent, setup::teams;
    c11_generics_reach_the_right_width_and_sign: Two, Bundled, setup::generics;
    cxx_overloads_reach_the_right_width_and_sign: Two, Bundled, setup::overloads;
    a_profiler_replaces_plain_names: Two, Bundled, setup::profiler;

    blocks_are_symmetric_aligned_and_zeroed: Two, Any, memory::blocks;
    realloc_keeps_contents: Two, Any, memory::realloc;
    empty_requests_do_nothing: Two, Recent, memory::empty_requests;
    a_full_heap_gives_null_and_recovers: Two, Bundled, memory::full_heap;
    global_variables_are_symmetric: Two, Any, memory::variables;
    pointers_reach_other_pes: Two, Bundled, memory::pointers;
    a_forked_child_has_its_own_variables: Two, Dynamic, memory::fork;

    put_and_get_move_exactly_their_bytes: Two, Any, transfers::contiguous;
    strided_transfers_skip_the_gaps: Two, Any, transfers::strided;
    p_and_g_move_one_value: Two, Any, transfers::single;
    transfers_may_overlap_or_stride_backwards: Two, Bundled, transfers::unusual;
    fence_orders_data_before_its_flag: Two, Any, transfers::fence;

    atomics_at_boundary_values: Two, Any, atomics::blocking;
    nonblocking_atomics_at_boundary_values: Two, Recent, atomics::nonblocking;
    deprecated_atomics_at_boundary_values: Two, Any, atomics::deprecated;
    locked_atomics_at_boundary_values: Locked, Bundled, atomics::wide;

    no_update_is_lost_between_2_pes: Two, Any, contention::between_pes;
    no_update_is_lost_between_4_pes: Four, Any, contention::between_pes;
    no_update_is_lost_between_8_pes: Eight, Any, contention::between_pes;
    no_update_is_lost_under_the_64_bit_lock: Locked, Bundled, contention::between_pes;
    no_update_is_lost_between_threads: Two, Bundled, contention::between_threads;
    a_lock_excludes: Four, Any, contention::lock;
    a_lock_serves_in_order_of_arrival: Four, Bundled, contention::lock_order;

    comparisons_at_boundary_values: Two, Any, waits::comparisons;
    array_waits_match_a_model: Two, Recent, waits::arrays;
    any_is_fair: Two, Recent, waits::fairness;
    waits_block_and_give_up_their_core: Locked, Bundled, waits::blocking;
    a_token_goes_round_8_pes: Eight, Any, waits::ring;

    barriers_hold_everyone_back: Eight, Any, collectives::barriers;
    active_sets_meet_in_a_barrier: Four, Any, collectives::set_barriers;
    active_sets_meet_in_a_sync: Four, Function("shmem_sync"), collectives::set_syncs;
    active_set_broadcasts_spare_the_root: Four, Any, collectives::set_broadcasts;
    active_set_reductions_match_a_model: Four, Any, collectives::set_reductions;
    team_broadcasts_reach_the_root_too: Locked, Recent, collectives::team_broadcasts;
    team_reductions_match_a_model: Locked, Recent, collectives::team_reductions;

    splits_match_a_model_between_2_pes: Two, Bundled, teams::splits;
    splits_match_a_model_between_3_pes: Locked, Bundled, teams::splits;
    splits_match_a_model_between_8_pes: Eight, Bundled, teams::splits;
    split_teams_sync_broadcast_and_reduce_between_2_pes: Two, Recent, collectives::on_split_teams;
    split_teams_sync_broadcast_and_reduce_between_3_pes: Locked, Recent, collectives::on_split_teams;
    split_teams_sync_broadcast_and_reduce_between_8_pes: Eight, Recent, collectives::on_split_teams;
    team_exchanges_match_a_model_between_2_pes: Two, Recent, exchanges::on_teams;
    team_exchanges_match_a_model_between_3_pes: Locked, Recent, exchanges::on_teams;
    team_exchanges_match_a_model_between_8_pes: Eight, Recent, exchanges::on_teams;
    active_set_exchanges_match_a_model_between_2_pes: Two, Any, exchanges::on_sets;
    active_set_exchanges_match_a_model_between_3_pes: Locked, Any, exchanges::on_sets;
    active_set_exchanges_match_a_model_between_8_pes: Eight, Any, exchanges::on_sets;
    signals_follow_their_data_between_2_pes: Two, Recent, signals::all;
    signals_follow_their_data_between_3_pes: Locked, Recent, signals::all;
    signals_follow_their_data_between_8_pes: Eight, Recent, signals::all;
    threads_split_different_teams_at_once: Two, Bundled, teams::in_threads;

    catches_an_update_that_is_not_atomic: Two, Any, faulty::not_atomic;
    catches_64_bits_cut_to_32: Two, Any, faulty::cut_to_32_bits;
    catches_a_signed_comparison_of_unsigned_values: Two, Any, faulty::signed_comparison;
    catches_a_fetch_of_the_new_value: Two, Any, faulty::fetches_new_value;
    catches_a_fetch_xor_made_of_a_load_and_a_store: Two, Any, faulty::load_and_store;
    catches_faulty_team_functions: Two, Bundled, faulty::team_functions;
    catches_faulty_team_exchanges: Two, Recent, faulty::team_exchanges;
    catches_faulty_active_set_exchanges: Two, Any, faulty::set_exchanges;
    catches_faulty_signal_functions: Two, Recent, faulty::signal_functions;
}

pub(crate) fn named(name: &str) -> &'static Case {
    ALL.iter().find(|case| case.name == name).expect("the case is listed")
}

/// Runs some cases as one PE. PE 0 reports each when all have finished it.
pub(crate) fn program(names: &str) {
    let shmem = Shmem::init();
    for case in names.split(',').map(named) {
        programs::restart_watchdog();
        let (name, (major, minor)) = (case.name, shmem.version);
        let report = match case.needs {
            Recent if shmem.version < (1, 5) => {
                format!("skipped\t{name}\tneeds OpenSHMEM 1.5, and the library is at {major}.{minor}")
            }
            Function(needed) if library::find(needed).is_none() => {
                format!("skipped\t{name}\tthe library has no {needed}")
            }
            _ => {
                (case.run)(&shmem);
                shmem.take_skip().map_or(format!("passed\t{name}"), |reason| format!("skipped\t{name}\t{reason}"))
            }
        };
        shmem.barrier();
        if shmem.me == 0 {
            println!("{report}");
        }
        // The next case must not end the job before the report is out.
        shmem.barrier();
    }
    call!(shmem.get("ctx_destroy"), shmem.ctx);
    call!(shmem.get("finalize"));
}
