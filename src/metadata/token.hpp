#pragma once

#include <cstdint>

#include "metadata/schema.hpp"

namespace kiln::metadata {

enum class Table : uint8_t {
#define KILN_TABLE(Row, name, number, columns) name = (number),
    KILN_METADATA_TABLES(KILN_TABLE, )
#undef KILN_TABLE
        none = 0x3F,     ///< Has no rows: an unused tag of a coded index.
    user_string = 0x70,  ///< Not a table: the token of `ldstr`, whose row is an offset in a heap.
};

constexpr unsigned table_count = 64;

/// A table and a row in it. Rows count from 1; row 0 is nil, and tests false.
struct Token {
    uint32_t value = 0;

    constexpr Token() = default;
    constexpr explicit Token(uint32_t raw) : value(raw) {}
    constexpr Token(Table table, uint32_t row) : value(static_cast<uint32_t>(table) << 24 | row) {}

    constexpr Table table() const { return static_cast<Table>(value >> 24); }
    constexpr uint32_t row() const { return value & max_row; }
    constexpr explicit operator bool() const { return row() != 0; }
    friend constexpr bool operator==(Token, Token) = default;

    static constexpr uint32_t max_row = 0xFFFFFF;
};

/// Consecutive rows of one table.
class TokenRange {
public:
    struct Iterator {
        uint32_t value;
        Token operator*() const { return Token(value); }
        void operator++() { ++value; }
        friend bool operator==(Iterator, Iterator) = default;
    };

    constexpr TokenRange() = default;
    constexpr TokenRange(Token first, uint32_t size) : first_(first.value), size_(size) {}

    Iterator begin() const { return {first_}; }
    Iterator end() const { return {first_ + size_}; }
    uint32_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    bool contains(Token token) const { return token.value - first_ < size_; }
    uint32_t index_of(Token token) const { return token.value - first_; }
    Token operator[](uint32_t index) const { return Token(first_ + index); }
    /// Nil if the range is empty.
    Token first() const { return size_ ? Token(first_) : Token(); }

private:
    uint32_t first_ = 0;
    uint32_t size_ = 0;
};

}  // namespace kiln::metadata
