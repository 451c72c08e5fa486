/* On a 32-bit target, C's struct timespec may not be Rust's. Each array is seconds and then nanoseconds. */
static int adapt_nanosleep(const long long request[2], long long remaining[2]) {
    struct timespec wanted = {.tv_sec = request[0], .tv_nsec = request[1]}, left = {0};
    int result = nanosleep(&wanted, remaining ? &left : 0);
    if (remaining) {
        remaining[0] = left.tv_sec;
        remaining[1] = left.tv_nsec;
    }
    return result;
}
