#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "os/private_file.hpp"
#include "vm/cache/record.hpp"

// A file of records that are found by a key, with one block of tables that they share:
//
//     | records | tables | index | footer |
//
// It gets its name once it is whole, and never changes afterwards. Each part has a checksum.

namespace kiln::vm::cache {

using FileUse = files::PrivateFile::Use;

struct IndexEntry {
    uint64_t key;
    uint64_t checksum;
    uint32_t offset;
    uint32_t size;
};

/// Thread-safe, and shared by the runtimes of a process.
class StoredFile {
public:
    /// Null if it is missing, damaged or not to be trusted.
    static std::shared_ptr<const StoredFile> open(const std::string& path, FileUse use);

    std::span<const std::byte> tables() const { return tables_; }
    /// Sorted by key.
    std::span<const IndexEntry> index() const { return index_; }
    uint64_t size() const { return file_->stamp().size; }

    const IndexEntry* find(uint64_t key) const;
    /// False if the record is damaged.
    bool read(const IndexEntry& entry, Bytes& record) const;

private:
    static std::shared_ptr<const StoredFile> load(const std::string& path, FileUse use);

    std::unique_ptr<files::PrivateFile> file_;
    Bytes tail_;
    std::span<const std::byte> tables_;
    std::span<const IndexEntry> index_;
    uint64_t records_size_ = 0;

    // Records are mostly read in the order in which they were written. Mapping the file would cost resident memory,
    // and a crash if it were cut short.
    mutable std::mutex mutex_;
    mutable Bytes window_;
    mutable uint64_t window_start_ = 0;
};

/// Once anything has failed, as on a full disk, it does nothing more.
class FileWriter {
public:
    FileWriter(std::string path, FileUse use) : path_(std::move(path)), use_(use) {}

    /// Of several records with one key, the first is found.
    void add(uint64_t key, std::span<const std::byte> record);
    /// Adds those of `old` whose keys are not here yet.
    void keep(const StoredFile& old, const std::function<bool(std::span<const std::byte>)>& is_wanted);
    /// Replaces the file, and removes the oldest others until its folder is within bounds.
    void finish(std::span<const std::byte> tables);

    uint64_t size() const { return written_ + buffer_.size(); }
    bool has_room() const;

private:
    void append(std::span<const std::byte> bytes);
    void flush();
    void sort_index();

    std::string path_;
    FileUse use_;
    std::unique_ptr<files::PrivateFile> file_;
    Bytes buffer_;
    uint64_t written_ = 0;
    std::vector<IndexEntry> index_;
    bool has_failed_ = false;
};

/// The ending of every file that a cache makes, and may remove.
inline constexpr std::string_view file_extension = ".kiln-code";

}  // namespace kiln::vm::cache
