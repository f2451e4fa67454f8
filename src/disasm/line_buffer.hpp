#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace kiln::disasm {

/// Builds one line of a listing. There is always room for an instruction, so only names check for space.
class LineBuffer {
public:
    LineBuffer() = default;
    LineBuffer(const LineBuffer&) = delete;
    LineBuffer& operator=(const LineBuffer&) = delete;

    void clear() { end_ = storage_.data(); }
    size_t size() const { return static_cast<size_t>(end_ - storage_.data()); }
    std::string_view view() const { return {storage_.data(), size()}; }

    void put(char c) { *end_++ = c; }
    void put(std::string_view text) {
        std::memcpy(end_, text.data(), text.size());
        end_ += text.size();
    }

    /// Text of any length. Control characters, which a damaged file may hold, become `?`.
    void put_name(std::string_view name) {
        size_t used = size();
        storage_.resize(std::max(storage_.size(), used + name.size() + room));
        end_ = storage_.data() + used;
        for (char c : name) put(static_cast<unsigned char>(c) < ' ' ? '?' : c);
    }

    void put_hex(uint64_t value, int least_digits) {
        int digits = std::max(least_digits, (static_cast<int>(std::bit_width(value)) + 3) / 4);
        for (int i = digits - 1; i >= 0; --i, value >>= 4) end_[i] = "0123456789abcdef"[value & 15];
        end_ += digits;
    }

    /// Hexadecimal, unless one decimal digit says the same.
    void put_number(uint64_t value) {
        if (value > 9) put("0x");
        put_hex(value, 1);
    }

    void put_signed(int64_t value) {
        if (value < 0) put('-');
        put_number(value < 0 ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value));
    }

    void pad_to(size_t column) {
        while (size() < column) put(' ');
    }

private:
    static constexpr size_t room = 512;

    std::vector<char> storage_ = std::vector<char>(room);
    char* end_ = storage_.data();
};

}  // namespace kiln::disasm
