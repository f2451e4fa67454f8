#pragma once

#include <kiln/value.h>

#include <string>

// The numbers among dynamic values. Their *bits* are a word, with integers extended as their own type would be.

namespace kiln::api {

inline bool is_scalar(kiln_kind kind) { return kind >= KILN_KIND_BOOL && kind <= KILN_KIND_POINTER; }
inline bool is_integer(kiln_kind kind) { return kind >= KILN_KIND_I8 && kind <= KILN_KIND_U64; }
inline bool is_floating(kiln_kind kind) { return kind == KILN_KIND_F32 || kind == KILN_KIND_F64; }
inline bool is_signed(kiln_kind kind) { return is_integer(kind) && (kind - KILN_KIND_I8) % 2 == 0; }
inline bool is_bytes(kiln_kind kind) { return kind == KILN_KIND_BYTES || kind == KILN_KIND_BUFFER; }
size_t scalar_size(kiln_kind kind);

/// Reads only the member that is in use, since the rest of the union may be uninitialised.
uint64_t bits_of(const kiln_value& scalar);
kiln_value scalar_at(kiln_kind kind, const void* address);

/// False if `value` is no number, or the conversion would change it by more than rounding to a floating-point type.
bool convert_scalar(const kiln_value& value, kiln_kind to, uint64_t& bits);

/// C#'s keyword for a scalar: "int".
const char* kind_name(kiln_kind kind);
std::string scalar_text(const kiln_value& scalar);

}  // namespace kiln::api
