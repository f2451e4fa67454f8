#pragma once

#include <string>

#include "metadata/bad_image.hpp"

/// Writes names and values in ILAsm's notation. Text from a file is escaped wherever it could move a terminal's cursor,
/// end a line or reorder it, and the result is always UTF-8.
namespace kiln::cil {

/// In single quotes, unless it is a plain identifier (or several, joined by dots) and no keyword.
void append_identifier(std::string& out, std::string_view name);
/// UTF-8 text in `quote`s.
void append_quoted(std::string& out, std::string_view text, char quote);
/// UTF-8 text that needs no quoting, as in a comment.
void append_plain(std::string& out, std::string_view text);
/// UTF-16 text in double quotes.
void append_string(std::string& out, metadata::Bytes utf16);

/// The shortest decimal that gives back the same bits; an infinity or a NaN as its bytes.
void append_float(std::string& out, float value);
void append_float(std::string& out, double value);
void append_decimal(std::string& out, int64_t value);
/// `0x0A000001`.
void append_hex(std::string& out, uint32_t value);
/// `01 00 FF`.
void append_bytes(std::string& out, metadata::Bytes bytes);
/// `IL_002a`.
void append_label(std::string& out, uint32_t offset);

}  // namespace kiln::cil
