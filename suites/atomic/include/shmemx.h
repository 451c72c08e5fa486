/* The specification requires this header even of a library with no extensions, such as this one. */
#include "shmem.h"
