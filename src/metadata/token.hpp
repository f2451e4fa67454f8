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

/// Rows of one table, in ascending order. In a file they are consecutive; in a dynamic image they are listed.
class TokenRange {
public:
    struct Iterator {
        const Token* listed;
        uint32_t value;
        Token operator*() const { return listed != nullptr ? listed[value] : Token(value); }
        void operator++() { ++value; }
        friend bool operator==(Iterator a, Iterator b) { return a.value == b.value; }
    };

    constexpr TokenRange() = default;
    constexpr TokenRange(Token first, uint32_t size) : first_(first.value), size_(size) {}
    constexpr TokenRange(const Token* listed, uint32_t size) : listed_(listed), size_(size) {}

    Iterator begin() const { return {listed_, first_}; }
    Iterator end() const { return {listed_, first_ + size_}; }
    uint32_t size() const { return size_; }
    bool empty() const { return size_ == 0; }
    bool contains(Token token) const { return index_of(token) < size_; }
    /// At least `size()` if the token is not in the range.
    uint32_t index_of(Token token) const { return listed_ != nullptr ? search(token) : token.value - first_; }
    Token operator[](uint32_t index) const { return *Iterator{listed_, first_ + index}; }
    /// Nil if the range is empty.
    Token first() const { return size_ ? *begin() : Token(); }

private:
    [[gnu::cold]] uint32_t search(Token token) const;

    const Token* listed_ = nullptr;
    uint32_t first_ = 0;
    uint32_t size_ = 0;
};

}  // namespace kiln::metadata
