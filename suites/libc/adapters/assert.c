/* assert is a macro. Each function returns how many times its argument was evaluated. */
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
