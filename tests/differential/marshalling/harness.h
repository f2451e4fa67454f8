// What the generated C uses. A list of parts describes a native value, and ends with END.

#include <errno.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    END,
    INTEGER,
    FLOATING,
    BYTES,
    EMPTY,  // a struct without fields
    INT128,
    VECTOR,
    BOOLEAN,  // any number but 0 is true
    TRUTH,    // 0 or 1
    CHARACTER,
    DATE,
    DECIMAL,
    UTF8,
    UTF16,
    BSTR,
    ANSI_BSTR,
    INLINE_UTF8,
    INLINE_UTF16,
    FUNCTION,
    HANDLE,
    POINTER,
    LENT,  // a POINTER that is never freed
} Kind;

typedef struct Part {
    Kind kind;
    int offset;
    int size;  // for a POINTER, of its target
    const struct Part* target;
} Part;

/// Adds the value to the transcript.
void show(const Part* parts, const void* value);
/// Gives each part a random value, allocating with `malloc`.
void fill(const Part* parts, void* value);
void release(const Part* parts, void* value);
/// `fill`, with rubbish in the bytes that belong to no part.
void make(const Part* parts, void* value, size_t size);

// For a value that is one POINTER.

/// Points it to a new target, which is zeros unless `is_in`.
void make_target(const Part* parts, void* value, int is_in);
/// Shows the target if `is_in`, then changes it.
void change(const Part* parts, void* value, int is_in);
/// Shows the target, and changes what it can without freeing, as the caller still owns it.
void scribble(const Part* parts, void* value);

/// An HRESULT, which is mostly a success.
int status(void);
void* unexpected_call(void);
/// Step 0 shows the value, 1 fills it, and 2 releases it.
void structure_step(int step, const Part* parts, void* value);
