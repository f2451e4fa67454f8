#ifndef KILN_VALUE_H
#define KILN_VALUE_H

/* A value whose type is known only at run time, for <kiln/kiln.h> and for `kiln::Value`. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Keeps a managed object alive. */
typedef struct kiln_object kiln_object;

/* Says which member of `kiln_value.as` is in use. */
typedef uint32_t kiln_kind;
enum {
    KILN_KIND_NULL = 0, /* Also the result of a `void` method. */
    KILN_KIND_BOOL = 1,
    KILN_KIND_CHAR = 2,
    KILN_KIND_I8 = 3,
    KILN_KIND_U8 = 4,
    KILN_KIND_I16 = 5,
    KILN_KIND_U16 = 6,
    KILN_KIND_I32 = 7,
    KILN_KIND_U32 = 8,
    KILN_KIND_I64 = 9,
    KILN_KIND_U64 = 10,
    KILN_KIND_F32 = 11,
    KILN_KIND_F64 = 12,
    KILN_KIND_POINTER = 13,
    KILN_KIND_STRING = 14,
    KILN_KIND_BYTES = 15,  /* Plain data to read: a struct, or the elements of an array or a `ReadOnlySpan<T>`. */
    KILN_KIND_BUFFER = 16, /* The same, but writable, as a `Span<T>` needs. */
    KILN_KIND_OBJECT = 17,
    KILN_KIND_REFERENCE = 18 /* To another value, for a `ref` or `out` parameter. */
};

typedef struct kiln_value {
    kiln_kind kind;
    /* Set by kiln when the value holds a string, bytes or an object that `kiln_value_release` must free. */
    uint32_t owned;
    union {
        struct {
            const char* data; /* UTF-8. In a value from kiln, a NUL follows it. */
            size_t size;
        } string;
        struct {
            const void* data;
            size_t size;
        } bytes;
        struct {
            void* data;
            size_t size;
        } buffer;
        bool boolean;
        uint16_t character;
        int8_t i8;
        uint8_t u8;
        int16_t i16;
        uint16_t u16;
        int32_t i32;
        uint32_t u32;
        int64_t i64;
        uint64_t u64;
        float f32;
        double f64;
        void* pointer;
        kiln_object* object;
        struct kiln_value* reference;
    } as;
} kiln_value;

#endif
