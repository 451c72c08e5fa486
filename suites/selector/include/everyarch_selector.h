/* The C interface of libeveryarch_selector.so.
 *
 * kind, arch and isa are each null, which asks for nothing, or a list of names that ends in an empty one, such as
 * "avx2\0fma\0". Every name must hold. */
#ifndef EVERYARCH_SELECTOR_H
#define EVERYARCH_SELECTOR_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Asks about the running CPU. */
bool GOMP_evaluate_current_device(const char *kind, const char *arch, const char *isa);

/* Offload devices count from 0. -1 and the number of offload devices are the host, and -2 is the default device.
 * Any other number matches nothing. */
bool GOMP_evaluate_target_device(int device_num, const char *kind, const char *arch, const char *isa);

#ifdef __cplusplus
}
#endif

#endif
