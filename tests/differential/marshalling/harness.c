#include "harness.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uchar.h>

static char transcript[1 << 18];
static size_t used;
static uint64_t state;

void start_case(int seed) {
    state = (uint64_t)seed;
    used = 0;
    transcript[0] = '\0';
}

const char* case_transcript(void) { return transcript; }

static void say(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (used < sizeof transcript) used += vsnprintf(transcript + used, sizeof transcript - used, format, arguments);
    va_end(arguments);
}

void note(const char* text) { say("%s | ", text); }

static uint32_t below(uint32_t limit) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33) % limit;
}

static char* pointer_at(const void* address) {
    char* pointer;
    memcpy(&pointer, address, sizeof pointer);
    return pointer;
}

static void put(void* address, uint64_t value, size_t size) { memcpy(address, &value, size); }
static int twice(int value) { return 2 * value; }
static size_t unit_of(Kind kind) { return kind == UTF16 || kind == BSTR || kind == INLINE_UTF16 ? 2 : 1; }
static int is_counted(Kind kind) { return kind == BSTR || kind == ANSI_BSTR; }

static void show_bytes(const char* bytes, size_t size) {
    for (size_t i = 0; i < size; ++i) say("%02x", (unsigned char)bytes[i]);
}

static void show_text(Kind kind, const char* text, size_t limit) {
    const size_t unit = unit_of(kind);
    uint32_t size = 0;
    if (is_counted(kind)) memcpy(&size, text - sizeof size, sizeof size);
    while (!is_counted(kind) && size < limit && (text[size] != 0 || text[size + unit - 1] != 0)) size += unit;
    say("'");
    show_bytes(text, size);
}

void show(const Part* parts, const void* value) {
    for (const Part* part = parts; part->kind != END; ++part) {
        const char* at = (const char*)value + part->offset;
        if (part->kind == INLINE_UTF8 || part->kind == INLINE_UTF16) {
            show_text(part->kind, at, part->size);
        } else if (part->kind < UTF8 || part->kind == HANDLE) {
            show_bytes(at, part->size);
        } else if (pointer_at(at) == NULL) {
            say("null");
        } else if (part->kind == FUNCTION) {
            say("f=%d", ((int (*)(int))pointer_at(at))(3));
        } else if (part->kind >= POINTER) {
            say("->");
            show(part->target, pointer_at(at));
        } else {
            show_text(part->kind, pointer_at(at), SIZE_MAX);
        }
        say(" ");
    }
    say("; ");
}

/// Writes at most `limit` bytes, with a NUL if there is room, and gives the length in bytes.
static size_t fill_text(Kind kind, char* to, size_t limit) {
    static const char* const narrow[] = {"",
                                         "a",
                                         "kiln",
                                         "a longer text",
                                         "\xc3\xa9t\xc3\xa9",
                                         "\xe2\x82\xac"
                                         "1"};
    static const char16_t* const wide[] = {u"", u"a", u"kiln", u"a longer text", u"\u00e9t\u00e9", u"\u20ac1"};
    const uint32_t choice = below(6);
    size_t size = strlen(narrow[choice]);
    if (unit_of(kind) == 2) {
        for (size = 0; wide[choice][size / 2] != 0;) size += 2;
    }
    const void* text = unit_of(kind) == 2 ? (const void*)wide[choice] : narrow[choice];
    memcpy(to, text, size + unit_of(kind) < limit ? size + unit_of(kind) : limit);
    return size;
}

static char* new_text(Kind kind) {
    if (!is_counted(kind)) {
        char* text = calloc(40, 1);
        fill_text(kind, text, 40);
        return text;
    }
    char* text = (char*)calloc(48, 1) + sizeof(void*);
    put(text - 4, fill_text(kind, text, 40), 4);
    return text;
}

static char* new_target(const Part* part) {
    if (part->kind == FUNCTION) return (char*)twice;
    if (part->kind < POINTER) return new_text(part->kind);
    char* target = calloc(part->size, 1);
    fill(part->target, target);
    return target;
}

static void fill_part(const Part* part, char* at) {
    const double date = 30000 + below(100000) / 4.0;
    switch (part->kind) {
    case BOOLEAN: put(at, (const uint32_t[]){0, 0, 1, 2, 256, UINT32_MAX}[below(6)], part->size); break;
    case TRUTH: put(at, below(2), 1); break;
    case CHARACTER: put(at, below(8) != 0 ? 'a' + below(26) : 0xE9, 1); break;
    case DATE: memcpy(at, &date, sizeof date); break;
    case DECIMAL:
        put(at, below(5) << 16 | below(2) << 31, 8);
        put(at + 8, below(1000000), 8);
        break;
    case INLINE_UTF8:
    case INLINE_UTF16:
        memset(at, 0, part->size);
        fill_text(part->kind, at, part->size);
        break;
    case HANDLE:
        if (below(4) == 0) put(at, 1 + below(99), 8);
        break;
    default:
        if (part->kind >= UTF8) put(at, below(8) == 0 ? 0 : (uintptr_t)new_target(part), 8);
        for (int i = 0; part->kind < UTF8 && i < part->size; ++i) at[i] = (char)below(256);
    }
}

void fill(const Part* parts, void* value) {
    for (const Part* part = parts; part->kind != END; ++part) fill_part(part, (char*)value + part->offset);
}

void release(const Part* parts, void* value) {
    for (const Part* part = parts; part->kind != END; ++part) {
        if (part->kind != POINTER && (part->kind < UTF8 || part->kind > ANSI_BSTR)) continue;
        char* owned = pointer_at((char*)value + part->offset);
        if (owned == NULL) continue;
        if (part->kind == POINTER) release(part->target, owned);
        free(is_counted(part->kind) ? owned - sizeof(void*) : owned);
    }
}

void make(const Part* parts, void* value, size_t size) {
    memset(value, 0xAB, size);
    fill(parts, value);
}

void make_target(const Part* parts, void* value, int is_in) {
    put(value, (uintptr_t)(is_in ? new_target(parts) : calloc(parts->size, 1)), 8);
}

void change(const Part* parts, void* value, int is_in) {
    char* target = pointer_at(value);
    if (is_in) show(parts, value);
    if (target == NULL || (is_in && below(6) == 0)) return;
    if (is_in) release(parts->target, target);
    fill(parts->target, target);
}

static void overwrite(const Part* parts, char* value) {
    for (const Part* part = parts; part->kind != END; ++part) {
        char* at = value + part->offset;
        if (part->kind >= POINTER && pointer_at(at) != NULL) overwrite(part->target, pointer_at(at));
        if (part->kind < UTF8 || part->kind == INLINE_UTF8 || part->kind == INLINE_UTF16) fill_part(part, at);
    }
}

void scribble(const Part* parts, void* value) {
    show(parts, value);
    overwrite(parts, value);
}

int status(void) { return (const int[]){0, 0, 0, 1, (int)0x80070057}[below(5)]; }

void* unexpected_call(void) {
    note("WRONG MODEL: the call was not refused");
    return NULL;
}

void structure_step(int step, const Part* parts, void* value) {
    if (step == 0) show(parts, value);
    if (step == 1) fill(parts, value);
    if (step == 2) release(parts, value);
}
