#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "support/bits.hpp"
#include "support/error.hpp"

// Values as they lie in memory, each at its own alignment. Only the build that wrote a record ever reads it.

namespace kiln::vm::cache {

using Bytes = std::vector<std::byte>;

class RecordWriter {
public:
    template <class T>
    void put(const T& value) {
        append(std::span(&value, 1));
    }
    /// Any contiguous range, with its length.
    template <class Range>
    void put_all(const Range& items) {
        put(static_cast<uint32_t>(std::size(items)));
        append(std::span(std::data(items), std::size(items)));
    }
    /// What another writer wrote, so that reading goes on into it after `RecordReader::enter`.
    void put_rest(const RecordWriter& rest) {
        bytes.resize(align_up(bytes.size(), sizeof(uint64_t)));
        append(std::span(rest.bytes));
    }

    Bytes bytes;

private:
    template <class T>
    void append(std::span<T> items) {
        bytes.resize(align_up(bytes.size(), alignof(T)));
        const auto raw = std::as_bytes(items);
        bytes.insert(bytes.end(), raw.begin(), raw.end());
    }
};

/// Of bytes that are aligned to a word, and whose checksum has been found right.
class RecordReader {
public:
    explicit RecordReader(std::span<const std::byte> bytes = {}) : bytes_(bytes) {}

    template <class T>
    T get() {
        return take<T>(1)[0];
    }
    template <class T>
    std::span<const T> get_all() {
        return take<T>(get<uint32_t>());
    }
    template <class T>
    std::vector<T> get_vector() {
        const std::span<const T> items = get_all<T>();
        return {items.begin(), items.end()};
    }
    std::string_view get_text() {
        const std::span<const char> letters = get_all<char>();
        return {letters.data(), letters.size()};
    }
    void enter() { next_ = align_up(next_, sizeof(uint64_t)); }

private:
    template <class T>
    std::span<const T> take(size_t count) {
        const size_t start = align_up(next_, alignof(T));
        next_ = start + count * sizeof(T);
        KILN_CHECK(next_ <= bytes_.size());
        return {reinterpret_cast<const T*>(bytes_.data() + start), count};
    }

    std::span<const std::byte> bytes_;
    size_t next_ = 0;
};

}  // namespace kiln::vm::cache
