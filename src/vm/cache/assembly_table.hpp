#pragma once

#include <array>
#include <bit>
#include <deque>
#include <optional>
#include <unordered_map>

#include "vm/cache/record.hpp"
#include "vm/runtime.hpp"

namespace kiln::vm::cache {

/// A set of rows of the `AssemblyTable`.
class Dependencies {
public:
    static constexpr uint32_t most_rows = 512;

    void add(uint32_t row) { words_[row / 64] |= uint64_t{1} << row % 64; }
    void add(const Dependencies& other) {
        for (size_t i = 0; i < words_.size(); ++i) words_[i] |= other.words_[i];
    }
    bool contains(uint32_t row) const { return (words_[row / 64] >> row % 64 & 1) != 0; }

    /// Whether `test(row)` holds for each row that is not in `skipped`.
    template <class Test>
    bool all_but(const Dependencies& skipped, const Test& test) const {
        for (uint32_t i = 0; i < words_.size(); ++i) {
            for (uint64_t rest = words_[i] & ~skipped.words_[i]; rest != 0; rest &= rest - 1) {
                if (!test(64 * i + static_cast<uint32_t>(std::countr_zero(rest)))) return false;
            }
        }
        return true;
    }

    void write(RecordWriter& out) const;
    static Dependencies read(RecordReader& in);

private:
    std::array<uint64_t, most_rows / 64> words_{};
};

enum class Purpose : uint8_t {
    personal,   ///< one program's code, for one user
    shipped,    ///< the same, for copies of the program on other machines
    framework,  ///< the framework's prepared code, for every program
};

/// The assemblies that cached code depends on, with the content that each had. Only files in the default load context
/// that cannot be edited get a row. Not thread-safe.
class AssemblyTable {
public:
    AssemblyTable(Runtime& runtime, Purpose purpose);

    void read(RecordReader& in);
    void write(RecordWriter& out) const;

    // For stored records.

    /// Whether each is loaded with its stored content, or is certain to be if it is needed.
    bool are_unchanged(const Dependencies& rows);
    /// Whether one has been found to have other content now.
    bool has_changed(const Dependencies& rows) const;
    /// Null unless it is loaded, with its stored content.
    types::Assembly* loaded(uint32_t row);

    /// Whether a file had to be hashed that the next run could know by its stamp, if the table is written.
    bool has_new_stamps() const { return has_new_stamps_; }

    // For new records.

    std::optional<uint32_t> row_of(types::Assembly* assembly);
    /// Adds all that these have been seen to refer to, directly or not. False if one of those can have no row.
    bool add_references(Dependencies& rows);
    /// The `<Module>` types of those whose initialisers have run.
    std::vector<Type*> initialized_modules(const Dependencies& rows) const;

private:
    struct Row {
        std::string name;
        uint64_t stored = 0;   ///< the content for which the stored records were made
        uint64_t current = 0;  ///< 0 until it is known
        bool is_located = false;
        types::Assembly* assembly = nullptr;
        std::optional<bool> has_initializer;

        uint32_t references_seen = UINT32_MAX;  ///< `Loader::bound_references` when the next two were found
        Dependencies references;
        bool refers_outside = false;
    };

    uint64_t find_content(Row& row, const std::string& path, std::span<const uint8_t> loaded_bytes = {});
    bool is_unchanged(uint32_t index);
    void find_references(Row& row);

    Runtime& runtime_;
    const Purpose purpose_;
    bool has_new_stamps_ = false;
    int64_t start_time_;
    std::deque<Row> rows_;
    std::unordered_map<types::Assembly*, std::optional<uint32_t>> by_assembly_;
    Dependencies unchanged_;
    Dependencies with_initializers_;
};

}  // namespace kiln::vm::cache
