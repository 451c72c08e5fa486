static int header_reads_as_a_word(void) { uint32_t word; memcpy(&word, "\1\0\0", 4); return word == 1; }
static int low_half_comes_first(void) { volatile union { uint32_t whole; uint16_t half[2]; } u = {7}; return u.half[0] == 7; }

static int long_holds_a_file_size(void) { volatile unsigned long size = 70000; return (uint64_t)(size * size) == 4900000000; }
static int pointer_fills_a_slot(void) { return sizeof(void *) == sizeof(uint64_t); }

static int error_has_glibcs_words(void) { return !strcmp(strerror(ENOMEM), "Cannot allocate memory"); }
static int null_prints_as_nil(void) { char text[32]; snprintf(text, sizeof text, "%p", NULL); return !strcmp(text, "(nil)"); }

static int flag_has_its_x86_number(void) { return O_NOFOLLOW == 0x20000; }
static int call_has_its_x86_number(void) { return SYS_getpid == 39 || SYS_getpid == 20; }
