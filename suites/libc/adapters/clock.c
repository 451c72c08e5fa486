/* The type of clock_t and its unit are the C library's to choose. */
static long long adapt_clock(long long *per_second) {
    *per_second = CLOCKS_PER_SEC;
    return clock();
}
