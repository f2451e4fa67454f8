#pragma once

// How values cross the bridge. A message is an array of words, which may point into the values that were written, so
// it is read while those still exist. The reader builds objects of its own standard library. Not for direct use.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <kiln/detail/aggregates.hpp>
#include <kiln/detail/linkage.hpp>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace kiln::detail {

using Word = uint64_t;

class Writer {
public:
    Writer() {}  // leaves the words uninitialised
    Writer(const Writer&) = delete;

    template <class... Types>
    void write(const Types&... values) {
        (Bridge<Types>::write(*this, values), ...);
    }
    void put(Word word) {
        if (count_ < capacity) {
            first_[count_++] = word;
        } else {
            if (all_.empty()) all_.assign(first_, first_ + capacity);
            all_.push_back(word);
        }
    }
    const Word* data() const { return all_.empty() ? first_ : all_.data(); }

private:
    static constexpr size_t capacity = 24;

    Word first_[capacity];
    size_t count_ = 0;
    std::vector<Word> all_;
};

class Reader {
public:
    explicit Reader(const Word* words) : next_(words) {}

    template <class T>
    decltype(auto) read() {
        return Bridge<std::remove_cvref_t<T>>::read(*this);
    }
    template <class... Types>
    void read_into(Types&... values) {
        ((values = read<Types>()), ...);
    }
    Word take() { return *next_++; }

    /// Holds what a view or a pointer refers to, for as long as the reader. `source` is its address on the other side.
    template <class T>
    const std::shared_ptr<const void>& keep(T value, const void* source = nullptr) {
        for (const auto& kept : kept_) {
            if (source != nullptr && kept.first == source) return kept.second;
        }
        return kept_.emplace_back(source, std::make_shared<T>(std::move(value))).second;
    }

private:
    const Word* next_;
    std::vector<std::pair<const void*, std::shared_ptr<const void>>> kept_;
};

/// `write` and `read` carry a `T`. This is for scalars, and for aggregates, which go member by member.
template <class T>
struct Bridge {
    static void write(Writer& writer, const T& value) {
        if constexpr (std::is_scalar_v<T>) {
            Word word = 0;
            std::memcpy(&word, &value, sizeof(T[1]));
            writer.put(word);
        } else {
            auto visitor = [&](const auto&... members) { writer.write(members...); };
            Members<member_count<T>()>::visit(value, visitor);
        }
    }
    static T read(Reader& reader) {
        T value{};
        if constexpr (std::is_scalar_v<T>) {
            const Word word = reader.take();
            std::memcpy(&value, &word, sizeof(T[1]));
        } else {
            auto visitor = [&]<class... Types>(const Types&... members) {
                reader.read_into(const_cast<Types&>(members)...);
            };
            Members<member_count<T>()>::visit(value, visitor);
        }
        return value;
    }
};

/// For a type that is laid out as a C struct, so that both sides can read the same bytes.
template <class T>
struct InPlace {
    static void write(Writer& writer, const T& value) { writer.write(std::addressof(value)); }
    static const T& read(Reader& reader) { return *reader.read<const T*>(); }
};

/// For a class with private members. `Bridge<T>` makes a `blank` one, and ties its `parts`.
template <class T>
struct ByParts {
    static void write(Writer& writer, const T& value) {
        std::apply([&](const auto&... parts) { writer.write(parts...); }, Bridge<T>::parts(value));
    }
    static T read(Reader& reader) {
        T value = Bridge<T>::blank();
        std::apply([&](auto&... parts) { reader.read_into(parts...); }, Bridge<T>::parts(value));
        return value;
    }
};

/// An object that the other side cannot read, but may keep a copy of.
struct Lent {
    template <class T>
    static Lent of(const T& value) {
        return {std::addressof(value),
                [](const void* original) noexcept -> void* {
                    try {
                        return new T(*static_cast<const T*>(original));
                    } catch (...) {
                        return nullptr;
                    }
                },
                [](void* made) noexcept { delete static_cast<T*>(made); }};
    }

    std::shared_ptr<void> keep() const {
        void* made = copy(object);
        if (made == nullptr) throw std::bad_alloc();
        return {made, destroy};
    }

    const void* object;
    void* (*copy)(const void* object) noexcept;
    void (*destroy)(void* copy) noexcept;
};

/// A pointer to the library's private state. What the host's one points to is a copy of the library's `shared_ptr`.
template <class T>
struct Bridge<std::shared_ptr<T>> {
#ifdef KILN_SHARED
    static void write(Writer& writer, const std::shared_ptr<T>& pointer) { writer.write(pointer.get()); }
    static std::shared_ptr<T> read(Reader& reader) { return std::static_pointer_cast<T>(reader.read<Lent>().keep()); }
#else
    static void write(Writer& writer, const std::shared_ptr<T>& pointer) { writer.write(Lent::of(pointer)); }
    static std::shared_ptr<T> read(Reader& reader) {
        const auto* copy = reader.read<const std::shared_ptr<T>*>();
        return copy != nullptr ? *copy : nullptr;
    }
#endif
};

template <class Rep, class Period>
struct Bridge<std::chrono::duration<Rep, Period>> {
    using Duration = std::chrono::duration<Rep, Period>;
    static void write(Writer& writer, Duration time) { writer.write(time.count()); }
    static Duration read(Reader& reader) { return Duration(reader.read<Rep>()); }
};

template <class T>
struct Bridge<std::type_identity<T>> {
    static void write(Writer&, std::type_identity<T>) {}
    static std::type_identity<T> read(Reader&) { return {}; }
};

template <class First, class Second>
struct Bridge<std::pair<First, Second>> : ByParts<std::pair<First, Second>> {
    static std::pair<First, Second> blank() { return {}; }
    static auto parts(auto& pair) { return std::tie(pair.first, pair.second); }
};

template <class T>
struct Bridge<std::optional<T>> {
    static void write(Writer& writer, const std::optional<T>& value) {
        writer.write(value.has_value());
        if (value) writer.write(*value);
    }
    static std::optional<T> read(Reader& reader) {
        if (!reader.read<bool>()) return std::nullopt;
        return std::optional<T>(std::in_place, reader.read<T>());
    }
};

template <class T>
concept ReadInPlace = std::is_scalar_v<T> || std::is_base_of_v<InPlace<T>, Bridge<T>>;

template <class T>
struct Bridge<std::vector<T>> {
    static void write(Writer& writer, std::span<const T> items) {
        writer.write(items.size());
        if constexpr (ReadInPlace<T>) {
            writer.write(items.data());
        } else {
            for (const T& item : items) writer.write(item);
        }
    }
    static std::vector<T> read(Reader& reader) {
        const size_t count = reader.read<size_t>();
        std::vector<T> items;
        if constexpr (ReadInPlace<T>) {
            const T* first = reader.read<const T*>();
            items.assign(first, first + count);
        } else {
            items.reserve(count);
            while (items.size() != count) items.push_back(reader.read<T>());
        }
        return items;
    }
};

template <class T>
struct Bridge<std::span<const T>> {
    static void write(Writer& writer, std::span<const T> items) { Bridge<std::vector<T>>::write(writer, items); }
    static std::span<const T> read(Reader& reader) {
        if constexpr (ReadInPlace<T>) {
            const size_t count = reader.read<size_t>();
            return {reader.read<const T*>(), count};
        } else {
            return *static_cast<const std::vector<T>*>(reader.keep(reader.read<std::vector<T>>()).get());
        }
    }
};

template <>
struct Bridge<std::string_view> {
    static void write(Writer& writer, std::string_view text) { writer.write(text.size(), text.data()); }
    static std::string_view read(Reader& reader) {
        const size_t size = reader.read<size_t>();
        return {reader.read<const char*>(), size};
    }
};

template <>
struct Bridge<std::string> : Bridge<std::string_view> {
    static std::string read(Reader& reader) { return std::string(reader.read<std::string_view>()); }
};

}  // namespace kiln::detail
