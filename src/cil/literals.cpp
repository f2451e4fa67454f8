#include "cil/literals.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <unordered_set>

#include "cil/opcode.hpp"
#include "support/bits.hpp"
#include "support/unicode.hpp"

namespace kiln::cil {
namespace {

constexpr std::string_view reserved_words =
    "abstract aggressiveinlining aggressiveoptimization algorithm alignment ansi any array as assembly assert async at "
    "auto autochar beforefieldinit bestfit blob bool bstr byreflike bytearray byvalstr callconv callmostderived carray "
    "catch cdecl cf char charmaperror cil class clsid compilercontrolled const currency custom date decimal default "
    "demand deny endfault enum error explicit extends extern false famandassem family famorassem fastcall fault field "
    "filetime filter final finally fixed flags float float32 float64 forwarder forwardref fromunmanaged handler "
    "hidebysig hresult idispatch il illegal implements implicitcom implicitres import in inheritcheck init initonly "
    "instance int int16 int32 int64 int8 interface internalcall iunknown lasterr lcid legacy library linkcheck literal "
    "lpstr lpstruct lptstr lpvoid lpwstr managed marshal mdtoken method modopt modreq native nested newslot "
    "noinlining nomangle nometadata noncasdemand noncasinheritance noncaslinkdemand nooptimization notserialized null "
    "nullref object objectref off on opt optil out permitonly pinned pinvokeimpl prejitdeny prejitgrant preservesig "
    "private privatescope property protected public record refany reqmin reqopt reqrefuse reqsecobj request "
    "retainappdomain retargetable rtspecialname runtime safearray sealed sequential serializable specialname static "
    "stdcall storage stream strict string struct synchronized syschar sysstring tbstr thiscall tls to true type "
    "typedref uint uint16 uint32 uint64 uint8 unicode unmanaged unmanagedexp unsigned unused userdefined value "
    "valuetype vararg variant vector virtual void wchar winapi windowsruntime with x86";

bool is_keyword(std::string_view word) {
    if (word[0] < 'a' || word[0] > 'z') return false;
    static const auto keywords = [] {
        std::unordered_set<std::string_view> words;
        for (size_t at = 0, end = 0; at < reserved_words.size(); at = end + 1) {
            end = std::min(reserved_words.find(' ', at), reserved_words.size());
            words.insert(reserved_words.substr(at, end - at));
        }
        return words;
    }();
    return keywords.contains(word) || find_op(word);
}

constexpr auto starts_identifier = [] {
    std::array<bool, 256> table{};
    for (char c = 'a'; c <= 'z'; ++c) table[c] = table[c - 'a' + 'A'] = true;
    for (char c : std::string_view("_$@`?")) table[c] = true;
    return table;
}();

bool is_plain(std::string_view name) {
    bool at_start = true;
    for (uint8_t c : name) {
        if (!starts_identifier[c] && (at_start || (c != '.' && (c < '0' || c > '9')))) return false;
        at_start = c == '.';
    }
    return !at_start && !is_keyword(name);
}

/// C1 controls, invisible and directional marks, line separators, surrogates and non-characters.
bool is_unprintable(char32_t c) {
    constexpr std::pair<char32_t, char32_t> ranges[] = {{0x80, 0xA0},     {0xAD, 0xAD},     {0x61C, 0x61C},
                                                        {0x200B, 0x200F}, {0x2028, 0x202F}, {0x2060, 0x206F},
                                                        {0xD800, 0xDFFF}, {0xFEFF, 0xFEFF}, {0xFFFE, 0xFFFF}};
    return std::any_of(std::begin(ranges), std::end(ranges), [c](auto r) { return r.first <= c && c <= r.second; });
}

void append_octal(std::string& out, unsigned byte) { out += fmt::format("\\{:03o}", byte); }

/// With no `quote`, backslashes are left alone.
void append_escaped(std::string& out, char32_t c, char quote) {
    constexpr std::string_view controls = "\a\b\t\n\v\f\r", letters = "abtnvfr";
    auto ascii = static_cast<char>(c);
    if (c >= 0x80 && is_unprintable(c)) {
        out += fmt::format("\\u{:04X}", uint32_t{c});
    } else if (c >= 0x80) {
        unicode::append_utf8(out, c);
    } else if (c >= ' ' && c != 0x7F) {
        if (quote && (ascii == quote || ascii == '\\')) out += '\\';
        out += ascii;
    } else if (size_t index = controls.find(ascii); index != controls.npos) {
        out += {'\\', letters[index]};
    } else {
        append_octal(out, c);
    }
}

void append_escaped(std::string& out, std::string_view text, char quote) {
    while (!text.empty()) {
        const std::string_view before = text;
        char32_t c = unicode::take_utf8(text);
        if (c == unicode::invalid) {
            for (uint8_t byte : before.substr(0, before.size() - text.size())) append_octal(out, byte);
        } else {
            append_escaped(out, c, quote);
        }
    }
}

template <class Float>
void append_real(std::string& out, Float value) {
    if (!std::isfinite(value)) {
        out += '(';
        append_bytes(out, {reinterpret_cast<const uint8_t*>(&value), sizeof(value)});
        out += ')';
        return;
    }
    char digits[32];
    std::string_view text(digits, std::to_chars(digits, std::end(digits), value).ptr);
    out += text;
    if (text.find_first_of(".e") == text.npos) out += ".0";
}

}  // namespace

void append_identifier(std::string& out, std::string_view name) {
    if (is_plain(name) || name == ".ctor" || name == ".cctor") {
        out += name;
    } else {
        append_quoted(out, name, '\'');
    }
}

void append_quoted(std::string& out, std::string_view text, char quote) {
    out += quote;
    append_escaped(out, text, quote);
    out += quote;
}

void append_plain(std::string& out, std::string_view text) { append_escaped(out, text, '\0'); }

void append_string(std::string& out, metadata::Bytes utf16) {
    std::u16string aligned(utf16.size() / 2, u'\0');
    std::copy_n(utf16.begin(), 2 * aligned.size(), reinterpret_cast<uint8_t*>(aligned.data()));
    out += '"';
    for (std::u16string_view text = aligned; !text.empty();) append_escaped(out, unicode::take_utf16(text), '"');
    out += '"';
}

void append_float(std::string& out, float value) { append_real(out, value); }

void append_float(std::string& out, double value) { append_real(out, value); }

void append_decimal(std::string& out, int64_t value) {
    char digits[20];
    out.append(digits, std::to_chars(digits, std::end(digits), value).ptr);
}

void append_hex(std::string& out, uint32_t value) { out += fmt::format("0x{:08X}", value); }

void append_bytes(std::string& out, metadata::Bytes bytes) {
    constexpr char digits[] = "0123456789ABCDEF";
    for (uint8_t byte : bytes) out += {digits[byte >> 4], digits[byte & 15], ' '};
    if (!bytes.empty()) out.pop_back();
}

void append_label(std::string& out, uint32_t offset) {
    char digits[8];
    size_t size = std::to_chars(digits, std::end(digits), offset, 16).ptr - digits;
    out.append("IL_000", size < 4 ? 7 - size : 3).append(digits, size);
}

}  // namespace kiln::cil
