OPAQUE int next_byte(const char *text) { return *text ? *text : -1; }
static int end_marker_in_a_char(void) { volatile char last = next_byte(""); return last == -1; }
static int hash_of_high_bytes(void) { return next_byte("\xe9") * 31 == -713; }

OPAQUE double determinant(double a, double b, double c, double d) { return a * d - b * c; }
static int singular_matrix(void) { return (float)determinant(0.1, 0.7, 0.1, 0.7) == 0 || FLT_EVAL_METHOD; }
OPAQUE float blend(float from, float step, float times) { return from + step * times; }
static int blend_returns_to_zero(void) { return blend(-1, 0.1f, 10) == 0 || FLT_EVAL_METHOD; }

OPAQUE uint32_t to_phase(double turns) { return turns; }
static int phase_wraps(void) { return to_phase(-4) == 0xfffffffc; }
OPAQUE int32_t to_sample(double level) { return level; }
static int overload_is_marked(void) { return to_sample(1e12) == INT32_MIN; }

OPAQUE double third(double whole) { return whole / 3; }
static int third_is_as_stored(void) { volatile double stored = 10.0 / 3; return third(10) == stored; }
OPAQUE int absorbs(double large, double small) { return large + small == large; }
static int small_term_is_absorbed(void) { return absorbs(1, 0x1p-60); }

static int seeks_past_2_gib(void) { return lseek(fileno(tmpfile()), (off_t)(3ll << 30), SEEK_SET) == 3ll << 30; }
static int size_of_a_disk(void) { volatile off_t sectors = 1 << 24; return (int64_t)(off_t)(sectors * 512ull) == 1ll << 33; }

OPAQUE int year_of(time_t when) { return gmtime(&when)->tm_year + 1900; }
static int year_2040(void) { return year_of((time_t)2208988800ll) == 2040; }
static int expiry_is_ahead(void) { volatile time_t expiry = (time_t)(1700000000ll + 30 * 365 * 86400ll); return expiry > 1700000000; }

struct record { int32_t kind; int64_t value; };
static int record_has_16_bytes(void) { return sizeof(struct record) == 16; }

static int no_character_is_negative(void) { volatile wchar_t none = -1; return none < 0; }
static int characters_subtract(void) { volatile wchar_t a = 'a', b = 'b'; return (int64_t)(a - b) == -1; }

static int sum_keeps_64_bits(void) { volatile long double large = 0x1p62; return large + 1 != large; }
static int epsilon_is_the_x87s(void) { volatile long double one = 1; return one + 0x1p-70L == one; }

static int nan_has_a_minus(void) { volatile double zero = 0; return signbit(zero / zero) != 0; }
static int widened_nan_keeps_its_sign(void) { volatile float narrow = -NAN; volatile double wide = narrow; return signbit(wide) != 0; }
