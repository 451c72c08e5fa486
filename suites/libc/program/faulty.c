/* Functions with one fault each, which the suite's checks must catch. */
typedef volatile unsigned char byte;
typedef __SIZE_TYPE__ size;

static size length_of(byte *string) {
    size length = 0;
    while (string[length]) length++;
    return length;
}

static int no_vertical_tab(int c) { return c == ' ' || (c >= '\t' && c <= '\r' && c != '\v'); }

static byte *only_forwards(byte *to, byte *from, size length) {
    for (size at = 0; at < length; at++) to[at] = from[at];
    return to;
}

static byte *drops_a_misaligned_tail(byte *to, byte *from, size length) {
    return only_forwards(to, from, length - (length > 128 && ADDRESS(to) % 64 == 61));
}

static byte *writes_one_more(byte *to, int value, size length) {
    for (size at = 0, end = length + (ADDRESS(to + length) % 16 != 0); at < end; at++) to[at] = value;
    return to;
}

static byte *does_not_pad(byte *to, byte *from, size limit) {
    for (size at = 0; at < limit && (to[at] = from[at]); at++) {}
    return to;
}

static size reads_unaligned_words(byte *string) {
    for (size start = 0;; start += 8) {
        (void)string[start + 7];
        for (size at = start; at < start + 8; at++)
            if (!string[at]) return at;
    }
}

static int signed_chars(byte *a, byte *b, size length) {
    for (size at = 0; at < length; at++)
        if (a[at] != b[at]) return (signed char)a[at] - (signed char)b[at];
    return 0;
}

static int little_endian_words(byte *a, byte *b, size length) {
    for (size step = 0; step < length + 3; step++) {
        size at = step ^ 3;
        if (at < length && a[at] != b[at]) return a[at] - b[at];
    }
    return 0;
}

static byte *compares_the_whole_int(byte *bytes, int c, size length) {
    for (size at = 0; at < length; at++)
        if (bytes[at] == c) return bytes + at;
    return 0;
}

static long long through_an_int(long long value) { return (int)value < 0 ? -(long long)(int)value : (int)value; }

static void exits_at_once(int status) { kernel_exit(status); }

static void only_raises(void) { kernel_raise(6); }

static void names_only_the_expression(byte *text, byte *file, unsigned line, byte *function) {
    (void)file, (void)line, (void)function;
    kernel_write(2, (void *)text, length_of(text));
    kernel_raise(6);
}

static int no_newline(byte *text) { return kernel_write(1, (void *)text, length_of(text)); }

static long long wall_clock(void) { return kernel_time(0) / 1000; }

#ifdef WITH_rounds_down
static struct { int quot, rem; } rounds_down(int a, int b) {
    __typeof__(rounds_down(0, 0)) result;
    int is_high = a % b != 0 && (a < 0) != (b < 0);
    result.quot = a / b - is_high, result.rem = a % b + (is_high ? b : 0);
    return result;
}
#endif

static struct { int quot, rem; } never_sleeps(long long seconds, long long nanoseconds, int asks) {
    __typeof__(never_sleeps(0, 0, 0)) result;
    (void)seconds, (void)nanoseconds, (void)asks;
    result.quot = result.rem = 0;
    return result;
}

#ifdef WITH_wraps
static int wraps(const char *text, char **end, int base) { return strtoll(text, end, base); }
#endif

#ifdef WITH_counts_bytes
static size counts_bytes(byte *to, size each, size count, FILE *stream) {
    size done = 0;
    for (int c; done < each * count && (c = fgetc(stream)) != EOF;) to[done++] = c;
    return done;
}
#endif
