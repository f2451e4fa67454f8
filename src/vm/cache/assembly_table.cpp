#include "vm/cache/assembly_table.hpp"

#include <algorithm>
#include <ctime>
#include <utility>

#include "os/file_stamp.hpp"
#include "os/files.hpp"
#include "support/text_hash.hpp"
#include "vm/objects/statics.hpp"

namespace kiln::vm::cache {

namespace {

/// Reading more would cost more than the cache saves.
constexpr uint64_t largest_hashed_file = 4 << 20;
/// The precision of the coarsest file systems' times.
constexpr int64_t settling_seconds = 2;

constexpr uint64_t unknown_content = 0;
/// Equals no stored content.
constexpr uint64_t unusable_content = 2;

// The low bits of a usable content tell what it was made from.
constexpr uint64_t from_stamp = 1;
constexpr uint64_t from_bytes = 3;

uint64_t content_from(uint64_t source, uint64_t hash) { return (hash & ~from_bytes) | source; }

uint64_t hash_of_file(const std::string& path, std::span<const uint8_t> loaded_bytes) try {
    const std::string_view loaded(reinterpret_cast<const char*>(loaded_bytes.data()), loaded_bytes.size());
    return content_from(from_bytes, loaded.empty() ? hash_text(files::read(path)) : hash_text(loaded));
} catch (const Error&) {
    return unusable_content;
}

}  // namespace

void Dependencies::write(RecordWriter& out) const {
    size_t used = words_.size();
    while (used != 0 && words_[used - 1] == 0) --used;
    out.put_all(std::span(words_).first(used));
}

Dependencies Dependencies::read(RecordReader& in) {
    Dependencies rows;
    std::ranges::copy(in.get_all<uint64_t>(), rows.words_.begin());
    return rows;
}

AssemblyTable::AssemblyTable(Runtime& runtime, Purpose purpose)
    : runtime_(runtime), purpose_(purpose), start_time_(std::time(nullptr)) {}

void AssemblyTable::read(RecordReader& in) {
    rows_.resize(in.get<uint32_t>());
    for (Row& row : rows_) {
        row.name = in.get_text();
        row.stored = in.get<uint64_t>();
    }
}

void AssemblyTable::write(RecordWriter& out) const {
    out.put(static_cast<uint32_t>(rows_.size()));
    for (const Row& row : rows_) {
        out.put_all(row.name);
        out.put(row.current == unknown_content || row.current == unusable_content ? row.stored : row.current);
    }
}

/// A program's own assemblies are hashed. The framework's, and large ones, are known by their stamps instead, which
/// tell what was loaded only if the file is older than the runtime. A stored hash that holds is replaced by the stamp.
uint64_t AssemblyTable::find_content(Row& row, const std::string& path, std::span<const uint8_t> loaded_bytes) {
    const bool is_in_framework = runtime_.loader().options().is_in_framework(path);
    if (purpose_ == Purpose::framework && !is_in_framework) return unusable_content;
    const std::optional<FileStamp> stamp = stamp_of(path);
    if (!stamp) return unusable_content;
    const uint64_t size = loaded_bytes.empty() ? stamp->size : loaded_bytes.size();
    if (purpose_ == Purpose::shipped || (size <= largest_hashed_file && !is_in_framework))
        return hash_of_file(path, loaded_bytes);
    const bool is_settled = stamp->time / 1'000'000'000 < start_time_ - settling_seconds;
    const uint64_t stamped =
        content_from(from_stamp, hash_mix(hash_mix(stamp->identity, static_cast<uint64_t>(stamp->time)), size));
    if ((row.stored & from_bytes) != from_bytes || hash_of_file(path, loaded_bytes) != row.stored)
        return is_settled ? stamped : unusable_content;
    has_new_stamps_ |= is_settled;
    return is_settled ? row.stored = stamped : row.stored;
}

std::optional<uint32_t> AssemblyTable::row_of(types::Assembly* assembly) {
    // This test comes first because a collectible assembly's address may be used again.
    if (assembly->load_context() != nullptr || assembly->dynamic() != nullptr || !assembly->culture().empty())
        return std::nullopt;
    const auto [known, is_new] = by_assembly_.try_emplace(assembly);
    if (!is_new) return known->second;
    const auto index = static_cast<uint32_t>(std::ranges::find(rows_, assembly->name(), &Row::name) - rows_.begin());
    if (index == Dependencies::most_rows) return std::nullopt;
    if (index == rows_.size()) rows_.push_back({.name = std::string(assembly->name())});
    Row& row = rows_[index];
    row.assembly = assembly;
    row.current = assembly->is_editable() || assembly->path().empty()
                      ? unusable_content
                      : find_content(row, assembly->path(), assembly->image().pe().file());
    if (row.current != row.stored) unchanged_ = {};  // it may have been judged by its file
    return known->second = row.current != unusable_content ? std::optional(index) : std::nullopt;
}

bool AssemblyTable::is_unchanged(uint32_t index) {
    Row& row = rows_[index];
    if (row.assembly == nullptr) {
        if (types::Assembly* assembly = runtime_.loader().find_loaded(row.name)) {
            row_of(assembly);
        } else if (!std::exchange(row.is_located, true) && !types::allows_all_edits(runtime_.loader())) {
            const std::string path = runtime_.loader().locate(row.name);
            if (!path.empty()) row.current = find_content(row, path);
        }
    }
    if (row.current == unknown_content || row.current != row.stored) return false;
    unchanged_.add(index);
    return true;
}

bool AssemblyTable::are_unchanged(const Dependencies& rows) {
    return rows.all_but(unchanged_, [&](uint32_t index) { return is_unchanged(index); });
}

bool AssemblyTable::has_changed(const Dependencies& rows) const {
    return !rows.all_but(unchanged_, [&](uint32_t index) {
        const Row& row = rows_[index];
        return row.current == unknown_content || row.current == unusable_content || row.current == row.stored;
    });
}

types::Assembly* AssemblyTable::loaded(uint32_t index) {
    const Row& row = rows_[index];
    return (row.assembly != nullptr && unchanged_.contains(index)) || is_unchanged(index) ? row.assembly : nullptr;
}

void AssemblyTable::find_references(Row& row) {
    types::Assembly& assembly = *row.assembly;
    for (const types::Token token : assembly.image().rows(metadata::Table::assembly_ref)) {
        types::Assembly* bound = assembly.bound_reference(token);
        if (bound == nullptr) continue;
        const std::optional<uint32_t> index = row_of(bound);
        if (index && row.references.contains(*index)) continue;
        // A handler may have answered with an assembly of another name.
        if (index && runtime_.loader().find_loaded(assembly.image().identity_of(token).name) == bound) {
            row.references.add(*index);
        } else {
            row.refers_outside = true;
        }
    }
}

bool AssemblyTable::add_references(Dependencies& rows) {
    const uint32_t bound_so_far = runtime_.loader().bound_references();
    Dependencies visited;
    bool has_grown = true;
    const auto visit = [&](uint32_t index) {
        Row& row = rows_[index];
        if (std::exchange(row.references_seen, bound_so_far) != bound_so_far) find_references(row);
        if (!row.has_initializer) row.has_initializer = row.assembly->global_type()->class_constructor() != nullptr;
        if (*row.has_initializer) with_initializers_.add(index);
        visited.add(index);
        rows.add(row.references);
        has_grown = true;
        return !row.refers_outside;
    };
    while (std::exchange(has_grown, false)) {
        if (!rows.all_but(visited, visit)) return false;
    }
    return true;
}

std::vector<Type*> AssemblyTable::initialized_modules(const Dependencies& rows) const {
    std::vector<Type*> modules;
    with_initializers_.all_but({}, [&](uint32_t index) {
        types::Assembly* assembly = rows_[index].assembly;
        if (rows.contains(index) && is_module_initialized(runtime_, assembly))
            modules.push_back(assembly->global_type());
        return true;
    });
    return modules;
}

}  // namespace kiln::vm::cache
