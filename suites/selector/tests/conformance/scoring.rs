//! Matching and scoring.

use everyarch_selector::{Context, Device, ErrorKind, MAX_CONSTRUCTS, Selector};

use crate::stand_in::four_gpus;

fn inside(constructs: &[&str]) -> Context {
    let gpu = Context::new(Device::nvptx(7, 0)).with_devices(four_gpus());
    constructs.iter().fold(gpu, |context, construct| context.inside(construct).unwrap())
}

fn parsed(texts: &[&str]) -> Vec<Selector> {
    texts.iter().map(|text| text.parse().unwrap_or_else(|error| panic!("{text}: {error}"))).collect()
}

/// Scores the selectors together.
#[track_caller]
fn assert_among(context: &Context, cases: &[(&str, Option<u128>)]) {
    let (texts, expected): (Vec<_>, Vec<_>) = cases.iter().copied().unzip();
    assert_eq!(context.scores(&parsed(&texts)), Ok(expected), "{texts:?}");
}

/// Scores each selector by itself.
#[track_caller]
fn assert_alone(context: &Context, cases: &[(&str, Option<u128>)]) {
    for case in cases {
        assert_among(context, &[*case]);
    }
}

#[test]
fn the_known_answer() {
    let context = inside(&["target", "teams", "distribute", "parallel", "for", "task"]);
    let cases = [
        ("construct={target}", Some(2)),
        ("construct={teams,parallel,for}", Some(27)),
        ("device={kind(gpu),isa(sm_70)}", Some(321)),
        ("device={arch(nvptx),isa(sm_70)}", Some(385)),
    ];
    assert_among(&context, &cases);
    assert_eq!(context.best(&parsed(&cases.map(|(text, _)| text))), Ok(Some(3)));
}

#[test]
fn constructs_match_in_order_from_the_innermost_target() {
    assert_alone(
        &inside(&["simd", "target", "parallel", "do", "parallel"]),
        &[
            ("construct={parallel}", Some(8 + 1)),
            ("construct={parallel,for}", Some(2 + 4 + 1)),
            ("construct={do,parallel}", Some(4 + 8 + 1)),
            ("construct={parallel,target}", None),
            ("construct={simd}", None),
        ],
    );
}

/// The reference tries every subset of the context's positions.
#[test]
fn repeated_constructs_take_the_highest_valued_positions() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..300 {
        let mut names = ["teams", "parallel", "for", "simd"];
        let active: Vec<&str> = (0..random.usize(..8)).map(|_| names[random.usize(..4)]).collect();
        random.shuffle(&mut names);
        let wanted = &names[..random.usize(1..4)];
        let picks =
            |subset: &u128| (0..active.len()).filter(|at| subset >> at & 1 == 1).map(|at| &active[at]).eq(wanted);
        let expected = (0..1 << active.len()).rfind(picks).map(|value| value + 1);
        assert_alone(&inside(&active), &[(&format!("construct={{{}}}", wanted.join(",")), expected)]);
    }
}

#[test]
fn a_device_trait_counts_once_and_any_not_at_all() {
    assert_alone(
        &inside(&["parallel"]),
        &[
            ("device={kind(any)}", Some(1)),
            ("device={kind(gpu,nohost)}", Some(2 + 1)),
            ("device={kind(any),arch(nvptx)}", Some(4 + 1)),
            ("device={isa(sm_60,sm_70)}", Some(8 + 1)),
            ("device={isa(sm_70,sm_75)}", None),
            ("target_device={isa(sm_75)}", Some(8 + 1)),
            ("target_device={device_num(2)}", Some(1)),
            ("target_device={kind(cpu),device_num(omp_initial_device)}", Some(2 + 1)),
            ("target_device={device_num(-2)}", None),
            ("device={kind(gpu)},target_device={kind(gpu)}", Some(2 + 2 + 1)),
        ],
    );
}

#[test]
fn implementation_and_user_traits_score_what_they_state() {
    let context = inside(&[]).with_vendor("gnu").with_variable("n", 3).with_extension("tile(4, 2+2, \"x\")").unwrap();
    let context = context.with_requirement("unified_address").unwrap();
    assert_alone(
        &context.with_requirement("atomic_default_mem_order( acq_rel )").unwrap(),
        &[
            ("implementation={vendor(gnu)}", Some(1)),
            ("implementation={vendor(score(10): \"gnu\")}", Some(11)),
            ("implementation={vendor(gnu,llvm)}", None),
            ("implementation={extension(score(2): tile(4,4,x))}", Some(3)),
            ("implementation={extension(tile)}", None),
            ("implementation={extension(tile(\"4\",4,x))}", None),
            ("implementation={unified_address}", Some(1)),
            ("implementation={reverse_offload}", None),
            ("implementation={requires(unified_address,atomic_default_mem_order(acq_rel))}", Some(1)),
            ("implementation={atomic_default_mem_order(score(4): acq_rel)}", Some(5)),
            ("implementation={atomic_default_mem_order(seq_cst)}", None),
            ("user={condition(score(5): n > 2)},implementation={vendor(score(7): gnu)},device={kind(gpu)}", Some(14)),
            ("user={condition(score(5): n > 3)}", None),
            ("target_device={device_num(n),isa(gfx90a)}", Some(5)),
        ],
    );
    assert_alone(&inside(&[]), &[("implementation={vendor(unknown)}", Some(1))]);
}

#[test]
fn simd_clauses_match_by_their_own_rules() {
    let context =
        inside(&["simd(simdlen(8),notinbranch,uniform(n,p),aligned(p:32),aligned(q),linear(i),linear(j:ref,step(n)))"]);
    let met = "simdlen(8) simdlen(4) notinbranch uniform(p) aligned(p:64) aligned(q) linear(i:1) linear(i:val) linear(j:n,ref)";
    let unmet =
        "simdlen(16) simdlen(3) inbranch uniform(q) aligned(p:16) aligned(q:32) aligned(n:32) linear(i:2) linear(j:n)";
    for (clauses, score) in [(met, Some(2)), (unmet, None)] {
        for clause in clauses.split(' ') {
            assert_alone(&context, &[(&format!("construct={{simd({clause})}}"), score)]);
        }
    }
    assert_alone(&context, &[("construct={simd}", Some(2)), ("construct={simd(simdlen(4),inbranch)}", None)]);
}

#[test]
fn a_strict_subset_of_a_compatible_selector_scores_zero() {
    let context = inside(&["parallel", "for", "parallel", "simd(simdlen(4))"]);
    let among = |cases: &[(&str, Option<u128>)]| assert_among(&context, cases);
    among(&[("user={condition(score(99): 1)}", Some(0)), ("user={condition(0x1)},construct={for}", Some(3))]);
    among(&[("device={isa(sm_60)}", Some(0)), ("device={isa(sm_70,\"sm_60\")}", Some(65))]);
    among(&[("construct={simd}", Some(0)), ("construct={simd(simdlen(4))}", Some(9))]);
    among(&[("device={kind(any)}", Some(0)), ("construct={for}", Some(3))]);
    among(&[("user={condition(score(99): 1)}", Some(100)), ("user={condition(2)},construct={for}", Some(3))]);
    // The larger one does not match, the two are equal, or their constructs are in different orders.
    among(&[("device={kind(gpu)}", Some(17)), ("device={kind(gpu),isa(sm_90)}", None)]);
    among(&[("device={kind(gpu,nohost)}", Some(17)), ("device={kind(nohost,gpu)}", Some(17))]);
    among(&[("construct={for,parallel}", Some(7)), ("construct={parallel,for,simd}", Some(12))]);
}

#[test]
fn the_first_of_equals_is_best() {
    let context = inside(&[]);
    assert_eq!(
        context.best(&parsed(&["device={kind(cpu)}", "device={kind(gpu)}", "device={kind(nohost)}"])),
        Ok(Some(1))
    );
    assert_eq!(context.best(&parsed(&["device={kind(cpu)}"])), Ok(None));
    assert_eq!(context.best(&[]), Ok(None));
}

#[test]
fn the_deepest_context_and_largest_score_do_not_overflow() {
    let context = inside(&["parallel"; MAX_CONSTRUCTS]);
    let text = format!("construct={{parallel}},device={{isa(sm_70)}},user={{condition(score({}): 1)}}", i64::MAX);
    assert_alone(&context, &[(&text, Some((1 << 63) + (1 << 66) + (1 << 63)))]);
    assert_eq!(context.inside("for").unwrap_err().kind(), ErrorKind::Limit);
}
