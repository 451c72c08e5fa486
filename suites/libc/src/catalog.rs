//! Every function that the program can be told to call.

/// Where an entry's code comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// The library, by this name.
    Library,
    /// `adapt_NAME` in `adapters.c`.
    Adapter,
    /// `kernel.c` or `faulty.c`.
    Own,
}

/// One function.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) name: &'static str,
    /// The headers that it needs, with spaces between them.
    pub(crate) headers: &'static str,
    /// A letter for the result, a colon, and one for each argument. `i` is any integer and `p` any pointer. A result may
    /// also be `v` for none, `f`, `d` or `l` for the three floating types, or `q` for a quotient and a remainder.
    pub(crate) signature: &'static str,
    pub(crate) origin: Origin,
    /// Whether the suite judges it, or only uses it.
    pub(crate) is_judged: bool,
}

/// Headers, a signature, and the names that have both.
type Row = (&'static str, &'static str, &'static str);

const JUDGED: &[Row] = &[
    ("ctype.h", "i:i", "isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace"),
    ("ctype.h", "i:i", "isupper isxdigit toascii tolower toupper"),
    ("string.h", "i:ppi", "bcmp memcmp strncmp strlcat strlcpy"),
    ("string.h", "v:pi", "bzero"),
    ("string.h", "p:ppii", "memccpy"),
    ("string.h", "p:pii", "memchr memrchr memset"),
    ("string.h", "p:ppi", "memcpy memmove mempcpy stpncpy strncat strncpy"),
    ("string.h", "p:pp", "stpcpy strcat strcpy strpbrk strstr strtok"),
    ("string.h", "p:pi", "strchr strrchr strndup"),
    ("string.h", "i:pp", "strcmp strcspn strspn"),
    ("string.h", "i:p", "strlen"),
    ("string.h", "i:pi", "strnlen"),
    ("string.h", "p:ppp", "strtok_r"),
    ("string.h", "p:p", "strdup"),
    ("stdlib.h", "i:i", "abs labs llabs"),
    ("stdlib.h", "i:p", "atoi atol atoll"),
    ("stdlib.h", "d:p", "atof"),
    ("stdlib.h", "v:i", "exit"),
    ("stdlib.h", "v:", "abort"),
    ("stdlib.h", "q:ii", "div ldiv lldiv"),
    ("stdlib.h", "f:pp", "strtof"),
    ("stdlib.h", "d:pp", "strtod"),
    ("stdlib.h", "l:pp", "strtold"),
    ("stdlib.h", "i:ppi", "strtol strtoll strtoul strtoull"),
    ("inttypes.h", "i:i", "imaxabs"),
    ("inttypes.h", "q:ii", "imaxdiv"),
    ("inttypes.h", "i:ppi", "strtoimax strtoumax"),
    ("stdio.h", "i:p", "puts fclose"),
    ("stdio.h", "i:pp", "fputs"),
    ("stdio.h", "p:pp", "fopen"),
    ("stdio.h", "i:piip", "fread"),
    ("time.h", "i:", "clock"),
    ("assert.h", "v:ppip", "__assert_fail"),
];

const JUDGED_THROUGH_ADAPTERS: &[Row] = &[("assert.h", "i:ii", "assert"), ("time.h", "q:iii", "nanosleep")];

/// What some checks need of the library besides.
const HELPERS: &[Row] = &[
    ("stdlib.h", "v:p", "free"),
    ("malloc.h", "i:p", "malloc_usable_size"),
    ("stdio.h", "p:ip", "fdopen"),
    ("stdio.h", "i:p", "fflush fgetc feof ferror"),
    ("stdio.h", "i:ip", "fputc"),
    ("stdio.h", "v:p", "rewind"),
];

const ADAPTERS: &[Row] = &[
    ("errno.h", "p:", "errno"),
    ("errno.h", "i:i", "error_number"),
    ("", "p:p", "load_pointer"),
    ("", "i:ppi", "holds_string"),
    ("", "v:i", "spin"),
    ("time.h", "i:", "clocks_per_second"),
    ("signal.h", "i:i", "start_alarms treat_abort"),
    ("stdio.h stdlib.h", "i:", "leave_work"),
];

const OWN: &[Row] = &[
    ("", "i:pi", "kernel_open kernel_forbid"),
    ("", "i:ipi", "kernel_read kernel_write"),
    ("", "i:i", "kernel_close kernel_duplicate kernel_time no_vertical_tab through_an_int"),
    ("", "i:p", "kernel_remove reads_unaligned_words no_newline"),
    ("", "p:ppi", "only_forwards drops_a_misaligned_tail does_not_pad"),
    ("", "p:pii", "writes_one_more compares_the_whole_int"),
    ("", "i:ppi", "signed_chars little_endian_words"),
    ("", "q:ii", "rounds_down"),
    ("", "q:iii", "never_sleeps"),
    ("", "v:i", "exits_at_once"),
    ("", "v:", "only_raises"),
    ("", "v:ppip", "names_only_the_expression"),
    ("", "i:", "wall_clock"),
    ("stdlib.h", "i:ppi", "wraps"),
    ("stdio.h", "i:piip", "counts_bytes"),
];

/// In the order of the program's table.
pub(crate) fn entries() -> impl Iterator<Item = Entry> {
    let groups = [
        (JUDGED, Origin::Library, true),
        (JUDGED_THROUGH_ADAPTERS, Origin::Adapter, true),
        (HELPERS, Origin::Library, false),
        (ADAPTERS, Origin::Adapter, false),
        (OWN, Origin::Own, false),
    ];
    groups.into_iter().flat_map(|(rows, origin, is_judged)| {
        rows.iter().flat_map(move |&(headers, signature, names)| {
            names.split(' ').map(move |name| Entry { name, headers, signature, origin, is_judged })
        })
    })
}

/// The names of the functions that the suite judges.
pub fn judged() -> impl Iterator<Item = &'static str> {
    entries().filter(|entry| entry.is_judged).map(|entry| entry.name)
}
