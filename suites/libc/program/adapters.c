/* What the driver cannot do by calling one function with numbers and addresses. Each part is compiled if its name is
 * wanted, and is left out if the library lacks what it needs. */

#ifdef WITH_errno
static int *adapt_errno(void) { return &errno; }
#endif

#ifdef WITH_error_number
/* In the order of `Errno`. */
static int adapt_error_number(int which) {
    static const int numbers[] = {EINVAL, ERANGE, EINTR, ENOENT, EEXIST, EISDIR, ENOSPC};
    return numbers[which];
}
#endif

#ifdef WITH_load_pointer
static void *adapt_load_pointer(void **place) { return *place; }
#endif

#ifdef WITH_holds_string
static int adapt_holds_string(const volatile char *string, const char *expected, word length) {
    while (string && length > 0 && *string == *expected) string++, expected++, length--;
    return string && length == 0 && *string == 0;
}
#endif

#ifdef WITH_spin
static void adapt_spin(long long nanoseconds) {
    for (long long start = kernel_time(1); kernel_time(1) - start < nanoseconds;) {}
}
#endif

#ifdef WITH_clocks_per_second
static long long adapt_clocks_per_second(void) { return CLOCKS_PER_SEC; }
#endif

#ifdef WITH_assert
/* Each gives how many times the argument of the macro was evaluated. */
#define NDEBUG
#include <assert.h>
static int assert_disabled(int value) {
    int evaluations = 0;
    assert((evaluations++, value == 42));
    return evaluations;
}

#undef NDEBUG
#include <assert.h>
static int adapt_assert(int value, int enabled) {
    int evaluations = 0;
    if (!enabled) return assert_disabled(value);
#line 1234 "asserting.c"
    assert((evaluations++, value == 42));
    return evaluations;
}
#endif

#ifdef WITH_nanosleep
/* The results are that of the call and, if it is asked for, the time that remains. That is -1 if it is malformed. */
static struct { long long quot, rem; } adapt_nanosleep(long long seconds, long long nanoseconds, int asks) {
    static struct timespec wanted, left;
    wanted.tv_sec = seconds, wanted.tv_nsec = nanoseconds, left.tv_sec = left.tv_nsec = -1;
    __typeof__(adapt_nanosleep(0, 0, 0)) results;
    results.quot = nanosleep(&wanted, asks ? &left : 0);
    results.rem = left.tv_nsec >= 0 && left.tv_nsec < 1000000000 ? left.tv_sec * 1000000000LL + left.tv_nsec : -1;
    return results;
}
#endif

#ifdef WITH_start_alarms
#include <sys/time.h>
static void wake(int signal) { (void)signal; }

/* They repeat, in case the first comes before the sleep. No other call is interrupted. */
static int adapt_start_alarms(int microseconds) {
    static struct sigaction action = {.sa_handler = wake, .sa_flags = SA_RESTART};
    static struct itimerval timer;
    timer.it_interval.tv_usec = timer.it_value.tv_usec = microseconds;
    return sigaction(SIGALRM, &action, 0) || setitimer(ITIMER_REAL, &timer, 0);
}
#endif

#ifdef WITH_leave_work
static void first(void) { kernel_write(1, "first ", 6); }
static void second(void) { kernel_write(1, "second ", 7); }

/* Registers two exit handlers, and leaves `!` in the buffer of a stream. That is on a pipe, and so fully buffered. */
static int adapt_leave_work(void) {
    return atexit(first) || atexit(second) || fputc('!', fdopen(1, "w")) != '!';
}
#endif

#ifdef WITH_treat_abort
static void handled(int signal) {
    (void)signal;
    kernel_write(1, "handled", 7);
}

/* The treatments are: as usual, ignored, blocked, or caught. */
static int adapt_treat_abort(int treatment) {
    static sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGABRT);
    return sigprocmask(treatment == 2 ? SIG_BLOCK : SIG_UNBLOCK, &set, 0) ||
           signal(SIGABRT, treatment == 1 ? SIG_IGN : treatment == 3 ? handled : SIG_DFL) == SIG_ERR;
}
#endif
