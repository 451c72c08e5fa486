/* What the parts of the program share. It uses no header of the library's. */

/* Every argument and result travels as one of these. */
typedef unsigned long long word;

#define POINTER(value) ((void *)(__UINTPTR_TYPE__)(value))
#define ADDRESS(pointer) ((word)(__UINTPTR_TYPE__)(pointer))

/* Calls one function with `arguments`, and fills in up to two `results`. */
typedef void thunk(const word *arguments, word *results);

/* The driver writes these, in the order of its catalog. */
extern thunk *const thunks[];
/* Null if the library has no errno. */
extern int *(*const errno_place)(void);

/* kernel.c: each gives what the system call does, which for a failure is minus its number. */
long kernel_open(const char *path, int to_write);
long kernel_read(int file, void *bytes, __SIZE_TYPE__ count);
long kernel_write(int file, const void *bytes, __SIZE_TYPE__ count);
long kernel_close(int file);
long kernel_duplicate(int file);
long kernel_remove(const char *path);
long kernel_forbid(void *pages, __SIZE_TYPE__ size);
long kernel_raise(int signal);
void kernel_exit(int status);
/* In nanoseconds: the time that has passed, or the processor's time that this process has had. */
long long kernel_time(int of_processor);
