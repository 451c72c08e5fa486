//! Every function of the C library. The headers, the C layer and the suite's list of symbols all come from here.
//!
//! A row is a prototype and a body. `@` stands for a `TYPENAME` or a number of bits, and `$` for the `TYPE`. A body
//! uses `src/c/runtime.h`; `ctx` is its context, and `&call` describes the function and its type.

use crate::types::{self, Type, Types};

#[derive(Clone, Copy)]
pub(crate) enum Over {
    /// One function. Its elements, if it has any, are bytes.
    Nothing,
    Bits(&'static [u32]),
    Types(Types),
}

#[derive(Clone)]
pub(crate) struct Row {
    pub(crate) over: Over,
    pub(crate) prototype: String,
    pub(crate) body: String,
    /// Tells a runtime function that serves several rows which this is.
    pub(crate) variant: String,
    /// There is also a `shmem_ctx_` form, with the context first.
    pub(crate) has_context: bool,
    /// There is also a type-generic form, named without the type.
    pub(crate) is_generic: bool,
}

pub(crate) struct Section {
    pub(crate) title: &'static str,
    pub(crate) rows: Vec<Row>,
}

fn row(over: Over, prototype: impl Into<String>, body: impl Into<String>) -> Row {
    let is_generic = matches!(over, Over::Types(_));
    Row { over, prototype: prototype.into(), body: body.into(), variant: "0".into(), has_context: false, is_generic }
}

fn one(prototype: impl Into<String>, body: impl Into<String>) -> Row {
    row(Over::Nothing, prototype, body)
}

fn typed(types: Types, prototype: impl Into<String>, body: impl Into<String>) -> Row {
    row(Over::Types(types), prototype, body)
}

impl Row {
    fn variant(self, variant: impl Into<String>) -> Self {
        Self { variant: variant.into(), ..self }
    }

    fn with_context(self) -> Self {
        Self { has_context: true, ..self }
    }

    fn not_generic(self) -> Self {
        Self { is_generic: false, ..self }
    }

    /// The same function under another name.
    fn renamed(&self, name: &str) -> Self {
        Self { prototype: self.prototype.replacen(Prototype::parse(&self.prototype).name, name, 1), ..self.clone() }
    }

    /// The row for one of its types, as a function with no `@` or `$` left.
    pub(crate) fn of_type(&self, Type { name, c }: Type) -> Self {
        let fill = |text: &str| text.replace('@', name).replace('$', c);
        Self { prototype: fill(&self.prototype), body: fill(&self.body), ..self.clone() }
    }
}

pub(crate) struct Prototype<'a> {
    /// With the space or star that follows it.
    pub(crate) returns: &'a str,
    pub(crate) name: &'a str,
    pub(crate) parameters: &'a str,
}

impl<'a> Prototype<'a> {
    pub(crate) fn parse(text: &'a str) -> Self {
        let (head, parameters) = text.trim_end_matches(')').split_once('(').expect("a prototype has parameters");
        let (returns, name) = head.split_at(head.rfind([' ', '*']).expect("a prototype has a return type") + 1);
        Self { returns, name, parameters }
    }
}

/// The sizes of the untyped transfers, and of the collectives on active sets.
const BITS: Over = Over::Bits(&[8, 16, 32, 64, 128]);
const SET_BITS: Over = Over::Bits(&[32, 64]);
/// The parameters that name an active set.
const SET: &str = "int PE_start, int logPE_stride, int PE_size";

pub(crate) fn sections() -> Vec<Section> {
    let section = |title, rows| Section { title, rows };
    vec![
        section("Set-up, exit and queries", setup()),
        section("The symmetric heap", memory()),
        section("Teams and contexts", teams()),
        section("Remote memory access", transfers()),
        section("Signals", signals()),
        section("Atomics", atomics()),
        section("Waiting and testing", waits()),
        section("Ordering and locks", ordering()),
        section("Collectives", collectives()),
        section("Collects and all-to-alls", exchanges()),
    ]
}

fn setup() -> Vec<Row> {
    let my_pe = one("int shmem_my_pe(void)", "return everyarch_shmem_my_pe(SHMEM_TEAM_WORLD, &call);");
    let n_pes = one("int shmem_n_pes(void)", "return everyarch_shmem_n_pes(SHMEM_TEAM_WORLD, &call);");
    vec![
        one("void shmem_init(void)", "initialize(&call);"),
        one(
            "int shmem_init_thread(int requested, int *provided)",
            "choose_thread_level(requested); if (provided) *provided = thread_level; return initialize(&call);",
        )
        .variant("RETURNS_FAILURE"),
        one("void shmem_query_thread(int *provided)", "*provided = thread_level;"),
        one("void shmem_finalize(void)", "everyarch_shmem_finalize(&call);"),
        one("SHMEM_NORETURN_ void shmem_global_exit(int status)", "everyarch_shmem_global_exit(status);"),
        my_pe.clone(),
        n_pes.clone(),
        one(
            "int shmem_pe_accessible(int pe)",
            "return pe >= 0 && pe < everyarch_shmem_n_pes(SHMEM_TEAM_WORLD, &call);",
        ),
        one(
            "int shmem_addr_accessible(const void *addr, int pe)",
            "return !!everyarch_shmem_ptr(SHMEM_TEAM_WORLD, addr, pe, &call);",
        ),
        one(
            "void *shmem_ptr(const void *dest, int pe)",
            "return everyarch_shmem_ptr(SHMEM_TEAM_WORLD, dest, pe, &call);",
        ),
        one(
            "void shmem_info_get_version(int *major, int *minor)",
            "*major = SHMEM_MAJOR_VERSION; *minor = SHMEM_MINOR_VERSION;",
        ),
        one("void shmem_info_get_name(char *name)", "strcpy(name, SHMEM_VENDOR_STRING);"),
        one("void shmem_pcontrol(int level, ...)", ""),
        one("void start_pes(int npes)", "initialize(&call);").variant("FINALIZES_AT_EXIT"),
        my_pe.renamed("_my_pe"),
        n_pes.renamed("_num_pes"),
    ]
}

fn memory() -> Vec<Row> {
    let malloc = one("void *shmem_malloc(size_t size)", "return everyarch_shmem_allocate(1, size, 1, &call);");
    let free = one("void shmem_free(void *ptr)", "if (ptr) everyarch_shmem_reallocate(ptr, 0, &call);");
    let realloc =
        one("void *shmem_realloc(void *ptr, size_t size)", "return everyarch_shmem_reallocate(ptr, size, &call);");
    let align = one(
        "void *shmem_align(size_t alignment, size_t size)",
        "return everyarch_shmem_allocate(1, size, alignment, &call);",
    );
    vec![
        one("void *shmem_calloc(size_t count, size_t size)", "return everyarch_shmem_allocate(count, size, 1, &call);")
            .variant("ZEROED"),
        one("void *shmem_malloc_with_hints(size_t size, long hints)", &malloc.body),
        malloc.renamed("shmalloc"),
        free.renamed("shfree"),
        realloc.renamed("shrealloc"),
        align.renamed("shmemalign"),
        malloc,
        free,
        realloc,
        align,
    ]
}

fn teams() -> Vec<Row> {
    vec![
        one("int shmem_team_my_pe(shmem_team_t team)", "return everyarch_shmem_my_pe(team, &call);"),
        one("int shmem_team_n_pes(shmem_team_t team)", "return everyarch_shmem_n_pes(team, &call);"),
        one(
            "int shmem_team_translate_pe(shmem_team_t src_team, int src_pe, shmem_team_t dest_team)",
            "return everyarch_shmem_translate_pe(src_team, src_pe, dest_team, &call);",
        ),
        one(
            "int shmem_team_split_strided(shmem_team_t parent_team, int start, int stride, int size, \
             const shmem_team_config_t *config, long config_mask, shmem_team_t *new_team)",
            "return everyarch_shmem_split_strided(parent_team, start, stride, size, config, config_mask, new_team, \
             &call);",
        ),
        one(
            "int shmem_team_split_2d(shmem_team_t parent_team, int xrange, \
             const shmem_team_config_t *xaxis_config, long xaxis_mask, shmem_team_t *xaxis_team, \
             const shmem_team_config_t *yaxis_config, long yaxis_mask, shmem_team_t *yaxis_team)",
            "struct axis axes[] = {{xaxis_config, xaxis_mask, xaxis_team}, {yaxis_config, yaxis_mask, yaxis_team}}; \
             return everyarch_shmem_split_2d(parent_team, xrange, axes, &call);",
        ),
        one(
            "int shmem_team_get_config(shmem_team_t team, long config_mask, shmem_team_config_t *config)",
            "return everyarch_shmem_get_config(team, config_mask, config, &call);",
        ),
        one("void shmem_team_destroy(shmem_team_t team)", "everyarch_shmem_team_destroy(team, &call);"),
        one(
            "void *shmem_team_ptr(shmem_team_t team, const void *dest, int pe)",
            "return everyarch_shmem_ptr(team, dest, pe, &call);",
        ),
        one(
            "int shmem_ctx_create(long options, shmem_ctx_t *ctx)",
            "return everyarch_shmem_ctx_create(SHMEM_TEAM_WORLD, options, ctx, &call);",
        ),
        one(
            "int shmem_team_create_ctx(shmem_team_t team, long options, shmem_ctx_t *ctx)",
            "return everyarch_shmem_ctx_create(team, options, ctx, &call);",
        ),
        one("void shmem_ctx_destroy(shmem_ctx_t ctx)", "everyarch_shmem_ctx_destroy(ctx, &call);"),
        one(
            "int shmem_ctx_get_team(shmem_ctx_t ctx, shmem_team_t *team)",
            "return everyarch_shmem_ctx_get_team(ctx, team, &call);",
        ),
    ]
}

fn transfers() -> Vec<Row> {
    let mut rows = vec![
        typed(
            types::RMA,
            "void shmem_@_p($ *dest, $ value, int pe)",
            "everyarch_shmem_put(dest, &value, 1, pe, ctx, &call);",
        ),
        typed(
            types::RMA,
            "$ shmem_@_g(const $ *source, int pe)",
            "$ value; everyarch_shmem_get(&value, source, 1, pe, ctx, &call); return value;",
        ),
    ];
    for (op, strided, variant) in [("put", "dest, source, dst, sst", "PUTS"), ("get", "source, dest, sst, dst", "0")] {
        let body = format!("everyarch_shmem_{op}(dest, source, nelems, pe, ctx, &call);");
        let parameters =
            |of: &str, strides: &str| format!("({of} *dest, const {of} *source, {strides}size_t nelems, int pe)");
        for nbi in ["", "_nbi"] {
            rows.push(typed(types::RMA, format!("void shmem_@_{op}{nbi}{}", parameters("$", "")), &body));
            rows.push(row(BITS, format!("void shmem_{op}@{nbi}{}", parameters("void", "")), &body));
            rows.push(one(format!("void shmem_{op}mem{nbi}{}", parameters("void", "")), &body));
        }
        let body = format!("everyarch_shmem_strided({strided}, nelems, pe, ctx, &call);");
        let strides = "ptrdiff_t dst, ptrdiff_t sst, ";
        rows.push(typed(types::RMA, format!("void shmem_@_i{op}{}", parameters("$", strides)), &body).variant(variant));
        rows.push(row(BITS, format!("void shmem_i{op}@{}", parameters("void", strides)), &body).variant(variant));
    }
    rows.into_iter().map(Row::with_context).collect()
}

fn signals() -> Vec<Row> {
    const BODY: &str = "everyarch_shmem_put_signal(dest, source, nelems, sig_addr, signal, sig_op, pe, ctx, &call);";
    let parameters = |of: &str| {
        format!(
            "({of} *dest, const {of} *source, size_t nelems, uint64_t *sig_addr, uint64_t signal, int sig_op, int pe)"
        )
    };
    let mut rows = vec![
        one(
            "uint64_t shmem_signal_fetch(const uint64_t *sig_addr)",
            "return everyarch_shmem_signal_fetch(sig_addr, &call);",
        ),
        one(
            "uint64_t shmem_signal_wait_until(uint64_t *sig_addr, int cmp, uint64_t cmp_value)",
            "return everyarch_shmem_signal_wait(sig_addr, cmp, cmp_value, &call);",
        ),
    ];
    for nbi in ["", "_nbi"] {
        let puts = [
            typed(types::RMA, format!("void shmem_@_put_signal{nbi}{}", parameters("$")), BODY),
            row(BITS, format!("void shmem_put@_signal{nbi}{}", parameters("void")), BODY),
            one(format!("void shmem_putmem_signal{nbi}{}", parameters("void")), BODY),
        ];
        rows.extend(puts.map(Row::with_context));
    }
    rows
}

fn atomics() -> Vec<Row> {
    use types::{AMO, BITWISE_AMO, EXTENDED_AMO, OLD_AMO, OLD_EXTENDED_AMO};
    const ONE: (&str, &str) = ("$ *dest", "dest, 1");
    const VALUE: (&str, &str) = ("$ *dest, $ value", "dest, value");
    const ANY_VALUE: (&str, &str) = ("$ *dest, $ value", "dest, TO_BITS($, value)");
    const SOURCE: (&str, &str) = ("const $ *source", "source");
    const COMPARED: (&str, &str) = ("$ *dest, $ cond, $ value", "dest, cond, value");
    // The name, its types, whether it fetches, the runtime's operation, its parameters and operands, its older name.
    let table = [
        ("fetch", EXTENDED_AMO, true, "fetch", SOURCE, Some(("fetch", OLD_EXTENDED_AMO))),
        ("set", EXTENDED_AMO, false, "set", ANY_VALUE, Some(("set", OLD_EXTENDED_AMO))),
        ("swap", EXTENDED_AMO, true, "swap", ANY_VALUE, Some(("swap", OLD_EXTENDED_AMO))),
        ("compare_swap", AMO, true, "compare_swap", COMPARED, Some(("cswap", OLD_AMO))),
        ("fetch_inc", AMO, true, "add", ONE, Some(("finc", OLD_AMO))),
        ("inc", AMO, false, "add", ONE, Some(("inc", OLD_AMO))),
        ("fetch_add", AMO, true, "add", VALUE, Some(("fadd", OLD_AMO))),
        ("add", AMO, false, "add", VALUE, Some(("add", OLD_AMO))),
        ("fetch_and", BITWISE_AMO, true, "and", VALUE, None),
        ("and", BITWISE_AMO, false, "and", VALUE, None),
        ("fetch_or", BITWISE_AMO, true, "or", VALUE, None),
        ("or", BITWISE_AMO, false, "or", VALUE, None),
        ("fetch_xor", BITWISE_AMO, true, "xor", VALUE, None),
        ("xor", BITWISE_AMO, false, "xor", VALUE, None),
    ];
    let mut rows = Vec::new();
    for (name, types, fetches, op, (parameters, operands), older) in table {
        let bits = format!("ATOMIC($, {op})({operands}, pe, ctx, &call)");
        let (returns, body) =
            if fetches { ("$", format!("return FROM_BITS($, {bits});")) } else { ("void", bits + ";") };
        let blocking = typed(types, format!("{returns} shmem_@_atomic_{name}({parameters}, int pe)"), &body);
        rows.push(blocking.clone().with_context());
        if fetches {
            let prototype = format!("void shmem_@_atomic_{name}_nbi($ *fetch, {parameters}, int pe)");
            rows.push(typed(types, prototype, body.replacen("return", "*fetch =", 1)).with_context());
        }
        if let Some((older, types)) = older {
            rows.push(Row { over: Over::Types(types), ..blocking.renamed(&format!("shmem_@_{older}")) });
        }
        if name == "swap" {
            rows.push(for_long(&blocking, "shmem_swap"));
        }
    }
    rows
}

/// Before C11, a few names without a type were functions on `long`.
fn for_long(typed: &Row, name: &str) -> Row {
    Row { over: Over::Types(types::LONG), ..typed.renamed(name) }.not_generic()
}

fn waits() -> Vec<Row> {
    let mut rows = Vec::new();
    for (verb, waits, truth) in [("wait_until", "WAITS", "void"), ("test", "0", "int")] {
        let mut push = |suffix: String, returns: &str, parameters: String, arguments: String, variant: String| {
            let gives = if returns == "void" { "" } else { "return " };
            let body = format!("{gives}everyarch_shmem_watch({arguments}, &call);");
            rows.push(
                typed(types::WAIT, format!("{returns} shmem_@_{verb}{suffix}({parameters})"), body).variant(variant),
            );
        };
        let (parameters, arguments) = ("$ *ivar, int cmp, $ cmp_value", "ivar, 1, NULL, NULL, cmp, &cmp_value");
        push(String::new(), truth, parameters.into(), arguments.into(), waits.into());
        for (form, returns, bit) in [("all", truth, "0"), ("any", "size_t", "ANY"), ("some", "size_t", "SOME")] {
            let (room, indices) = if form == "some" { ("size_t *indices, ", "indices") } else { ("", "NULL") };
            for (vector, wanted, values, vector_bit) in
                [("", "$ cmp_value", "&cmp_value", "0"), ("_vector", "const $ *cmp_values", "cmp_values", "VECTOR")]
            {
                push(
                    format!("_{form}{vector}"),
                    returns,
                    format!("$ *ivars, size_t nelems, {room}const int *status, int cmp, {wanted}"),
                    format!("ivars, nelems, {indices}, status, cmp, {values}"),
                    format!("{waits} | {bit} | {vector_bit}"),
                );
            }
        }
    }
    let wait = typed(
        types::OLD_INTEGER,
        "void shmem_@_wait($ *ivar, $ cmp_value)",
        "everyarch_shmem_watch(ivar, 1, NULL, NULL, SHMEM_CMP_NE, &cmp_value, &call);",
    );
    let wait = wait.variant("WAITS").not_generic();
    rows.extend([for_long(&rows[0], "shmem_wait_until"), for_long(&wait, "shmem_wait"), wait]);
    rows
}

fn ordering() -> Vec<Row> {
    vec![
        one("void shmem_fence(void)", "everyarch_shmem_fence();").with_context(),
        one("void shmem_quiet(void)", "everyarch_shmem_quiet();").with_context(),
        one("void shmem_set_lock(long *lock)", "everyarch_shmem_lock(lock, &call);").variant("SET"),
        one("int shmem_test_lock(long *lock)", "return everyarch_shmem_lock(lock, &call);").variant("TEST"),
        one("void shmem_clear_lock(long *lock)", "everyarch_shmem_lock(lock, &call);"),
    ]
}

fn collectives() -> Vec<Row> {
    use types::{ARITHMETIC_REDUCE, BITWISE_REDUCE, OLD_ARITHMETIC, OLD_INTEGER, OLD_ORDERED, RMA};
    let barrier_all = one("void shmem_barrier_all(void)", "everyarch_shmem_barrier(TEAM(SHMEM_TEAM_WORLD), &call);");
    let barrier = one(format!("void shmem_barrier({SET}, long *pSync)"), "everyarch_shmem_barrier(ACTIVE_SET, &call);");
    let broadcast = |party| format!("everyarch_shmem_broadcast(dest, source, nelems, PE_root, {party}, &call);");
    let buffers = |of: &str| format!("{of} *dest, const {of} *source, size_t nelems, int PE_root");
    let to_team = format!("return {}", broadcast("TEAM(team)"));
    let mut rows = vec![
        barrier_all.renamed("shmem_sync_all"),
        barrier_all,
        one("int shmem_team_sync(shmem_team_t team)", "return everyarch_shmem_barrier(TEAM(team), &call);"),
        barrier.renamed("shmem_sync"),
        barrier,
        typed(RMA, format!("int shmem_@_broadcast(shmem_team_t team, {})", buffers("$")), &to_team),
        one(format!("int shmem_broadcastmem(shmem_team_t team, {})", buffers("void")), &to_team),
        row(
            SET_BITS,
            format!("void shmem_broadcast@({}, {SET}, long *pSync)", buffers("void")),
            broadcast("ACTIVE_SET"),
        ),
    ];
    let reduce = |party| format!("everyarch_shmem_reduce(dest, source, nreduce, fold_long_doubles, {party}, &call);");
    for (ops, on_team, on_set) in [
        (&["and", "or", "xor"][..], BITWISE_REDUCE, OLD_INTEGER),
        (&["max", "min"], RMA, OLD_ORDERED),
        (&["sum", "prod"], ARITHMETIC_REDUCE, OLD_ARITHMETIC),
    ] {
        for op in ops {
            let team = format!("int shmem_@_{op}_reduce(shmem_team_t team, $ *dest, const $ *source, size_t nreduce)");
            let set =
                format!("void shmem_@_{op}_to_all($ *dest, const $ *source, int nreduce, {SET}, $ *pWrk, long *pSync)");
            rows.push(typed(on_team, team, format!("return {}", reduce("TEAM(team)"))).variant(op.to_uppercase()));
            rows.push(typed(on_set, set, reduce("ACTIVE_SET")).variant(op.to_uppercase()).not_generic());
        }
    }
    rows
}

fn exchanges() -> Vec<Row> {
    let mut rows = Vec::new();
    for (name, strides, runtime, variant) in [
        ("collect", "", "collect(dest, source", "0"),
        ("fcollect", "", "collect(dest, source", "FIXED"),
        ("alltoall", "", "alltoall(dest, source, 1, 1", "0"),
        ("alltoalls", "ptrdiff_t dst, ptrdiff_t sst, ", "alltoall(dest, source, dst, sst", "0"),
    ] {
        let buffers = |of: &str| format!("{of} *dest, const {of} *source, {strides}size_t nelems");
        let on_team = format!("return everyarch_shmem_{runtime}, nelems, TEAM(team), &call);");
        let on_set = format!("everyarch_shmem_{runtime}, nelems, ACTIVE_SET, &call);");
        let forms = [
            typed(types::RMA, format!("int shmem_@_{name}(shmem_team_t team, {})", buffers("$")), &on_team),
            one(format!("int shmem_{name}mem(shmem_team_t team, {})", buffers("void")), &on_team),
            row(SET_BITS, format!("void shmem_{name}@({}, {SET}, long *pSync)", buffers("void")), on_set),
        ];
        rows.extend(forms.map(|row| row.variant(variant)));
    }
    rows
}
