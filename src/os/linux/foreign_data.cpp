#include "os/foreign_data.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <new>

#include "support/unicode.hpp"

namespace kiln {
namespace {

/// What comes before the characters of a BSTR, as CoreLib lays it out. Its last four bytes are their size.
constexpr size_t counted_header = sizeof(void*);

}  // namespace

void* allocate_foreign(size_t size) {
    void* memory = std::calloc(std::max<size_t>(size, 1), 1);
    if (memory == nullptr) throw std::bad_alloc();
    return memory;
}

void free_foreign(void* memory) noexcept { std::free(memory); }

void* allocate_counted_text(std::string_view bytes) {
    char* text = static_cast<char*>(allocate_foreign(counted_header + bytes.size() + 3)) + counted_header;
    const auto size = static_cast<uint32_t>(bytes.copy(text, bytes.size()));
    std::memcpy(text - sizeof size, &size, sizeof size);
    return text;
}

void free_counted_text(void* text) noexcept {
    if (text != nullptr) std::free(static_cast<char*>(text) - counted_header);
}

bool ansi_is_utf8() { return true; }
std::string to_ansi(std::u16string_view text) { return unicode::to_utf8(text); }
std::u16string from_ansi(std::string_view text) { return unicode::to_utf16(text); }

}  // namespace kiln
