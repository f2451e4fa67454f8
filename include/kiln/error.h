#ifndef KILN_ERROR_H
#define KILN_ERROR_H

/* What all of kiln's C headers share. A function that can fail takes `kiln_error** error` last, and returns NULL or
 * false when it does. It then stores a new error there, which the caller frees; otherwise it leaves `*error` alone.
 * Pass NULL to ignore the cause. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(KILN_BUILDING)
#define KILN_EXPORT __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define KILN_EXPORT __attribute__((visibility("default")))
#else
#define KILN_EXPORT
#endif

#ifdef __cplusplus
#define KILN_API extern "C" KILN_EXPORT
#else
#define KILN_API extern KILN_EXPORT
#endif

typedef struct kiln_error kiln_error;

/* For a callback that has to report a failure. Copies the message, and never returns NULL. */
KILN_API kiln_error* kiln_error_new(const char* message);
/* Names the cause, in UTF-8. Lasts as long as the error; empty for NULL. */
KILN_API const char* kiln_error_message(const kiln_error* error);
/* Like every `_free`, does nothing for NULL. */
KILN_API void kiln_error_free(kiln_error* error);

/* The library's version, such as "0.1.0". */
KILN_API const char* kiln_version(void);

#endif
