#ifndef CHECK_H
#define CHECK_H

/* These tests are both C99 and C++ without exceptions. The first failure ends the program. */

#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static kiln_error* error;

static inline void check(bool holds, const char* text, const char* file, int line) {
    if (holds && error == NULL) return;
    fprintf(stderr, "%s:%d: failed: %s\n%s\n", file, line, text, kiln_error_message(error));
    exit(1);
}

/* Frees the error. */
static inline bool failed_with(uint32_t kind, const char* part) {
    if (error == NULL || kiln_error_kind(error) != kind || strstr(kiln_error_message(error), part) == NULL)
        return false;
    kiln_error_free(error);
    error = NULL;
    return true;
}

#define CHECK(condition) check((condition) ? true : false, #condition, __FILE__, __LINE__)
#define CHECK_FAILS_AS(call, kind, part) check(!(call) && failed_with(kind, part), #call ": " #part, __FILE__, __LINE__)
#define CHECK_FAILS(call, part) CHECK_FAILS_AS(call, KILN_ERROR_OTHER, part)

static inline bool equal(const char* first, const char* second) { return first && strcmp(first, second) == 0; }

/* Releases the value. */
static inline bool is_text(kiln_value* value, const char* text) {
    const bool is = value->kind == KILN_KIND_STRING && equal(value->as.string.data, text);
    if (!is && value->kind == KILN_KIND_STRING) fprintf(stderr, "the text is `%s`\n", value->as.string.data);
    kiln_value_release(value);
    return is;
}

static inline kiln_options default_options(void) {
    kiln_options options;
    memset(&options, 0, sizeof options);
    options.size = sizeof options;
    return options;
}

static kiln_runtime* runtime;
static kiln_assembly* script;
static kiln_value result;

/* Calls a static method, into `result`. */
static inline bool call(const char* name, const kiln_value* arguments, size_t count) {
    kiln_method* method = kiln_find_method(script, name, &error);
    return method != NULL && kiln_call(method, NULL, arguments, count, &result, &error);
}
static inline bool call0(const char* name) { return call(name, NULL, 0); }
static inline bool call1(const char* name, kiln_value argument) { return call(name, &argument, 1); }
static inline bool call2(const char* name, kiln_value first, kiln_value second) {
    const kiln_value arguments[] = {first, second};
    return call(name, arguments, 2);
}

#endif
