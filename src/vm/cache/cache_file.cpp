#include "vm/cache/cache_file.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "os/files.hpp"
#include "support/text_hash.hpp"

namespace kiln::vm::cache {

namespace {

constexpr uint64_t largest_file = uint64_t{256} << 20;
constexpr uint64_t largest_folder = uint64_t{1} << 30;
constexpr size_t most_files = 256;
constexpr size_t window_size = 16 << 10;
constexpr size_t buffer_size = 64 << 10;

struct Footer {
    uint64_t records_size;
    uint64_t tables_size;
    uint64_t checksum;  ///< of the tables, the index and the two sizes
};

/// In four lanes, which the processor overlaps. Each step is one to one, so a change to one word always shows.
uint64_t checksum_of(std::span<const std::byte> bytes) {
    uint64_t lanes[4] = {};
    for (; bytes.size() >= sizeof lanes; bytes = bytes.subspan(sizeof lanes)) {
#pragma GCC unroll 4
        for (size_t i = 0; i < std::size(lanes); ++i)
            lanes[i] = hash_mix(lanes[i] + 1, load_unaligned<uint64_t>(&bytes[8 * i]));
    }
    uint64_t sum = hash_text({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
    for (const uint64_t lane : lanes) sum = hash_mix(sum, lane);
    return sum;
}

void trim_folder(const std::string& newest, uint64_t newest_size) {
    const std::string folder = files::parent(newest);
    std::vector<std::pair<FileStamp, std::string>> others;
    for (const std::string& name : files::list(folder)) {
        if (!name.ends_with(file_extension) || name == files::name(newest)) continue;
        std::string path = fmt::format("{}/{}", folder, name);
        if (const std::optional<FileStamp> stamp = stamp_of(path)) others.emplace_back(*stamp, std::move(path));
    }
    std::ranges::sort(others, [](const auto& a, const auto& b) { return a.first.time > b.first.time; });
    uint64_t total = newest_size;
    size_t count = 1;
    for (const auto& [stamp, path] : others) {
        if (count == most_files || total + stamp.size > largest_folder) {
            files::remove_all(path);
        } else {
            total += stamp.size;
            ++count;
        }
    }
}

}  // namespace

std::shared_ptr<const StoredFile> StoredFile::open(const std::string& path, FileUse use) {
    struct OpenFiles {
        std::mutex mutex;
        std::map<std::string, std::weak_ptr<const StoredFile>> by_path;
    };
    static OpenFiles all;
    const std::lock_guard lock(all.mutex);
    std::erase_if(all.by_path, [](const auto& each) { return each.second.expired(); });
    std::weak_ptr<const StoredFile>& known = all.by_path[path];
    std::shared_ptr<const StoredFile> file = known.lock();
    if (file == nullptr || file->file_->stamp() != stamp_of(path)) known = file = load(path, use);
    return file;
}

std::shared_ptr<const StoredFile> StoredFile::load(const std::string& path, FileUse use) {
    auto stored = std::make_shared<StoredFile>();
    stored->file_ = files::PrivateFile::open(path, use);
    if (stored->file_ == nullptr || stored->size() < sizeof(Footer) || stored->size() > 2 * largest_file)
        return nullptr;
    const uint64_t index_end = stored->size() - sizeof(Footer);
    Footer footer{};
    if (!stored->file_->read(index_end, std::as_writable_bytes(std::span(&footer, 1)))) return nullptr;
    if (footer.records_size > index_end) return nullptr;
    Bytes& tail = stored->tail_;
    tail.resize(index_end + offsetof(Footer, checksum) - footer.records_size);
    if (!stored->file_->read(footer.records_size, tail) || checksum_of(tail) != footer.checksum) return nullptr;
    stored->records_size_ = footer.records_size;
    stored->tables_ = std::span(tail).first(footer.tables_size);
    stored->index_ = {reinterpret_cast<const IndexEntry*>(tail.data() + footer.tables_size),
                      (index_end - footer.records_size - footer.tables_size) / sizeof(IndexEntry)};
    return stored;
}

/// The keys are hashes, so a key's size tells where it is. That touches a few cache lines, where bisecting touches 15.
const IndexEntry* StoredFile::find(uint64_t key) const {
    if (index_.empty()) return nullptr;
    const auto share_of = [&](uint64_t part) { return static_cast<int64_t>((part >> 32) * index_.size() >> 32); };
    int64_t at = share_of(key);
    for (int guess = 0; guess < 2; ++guess)
        at = std::clamp<int64_t>(at + share_of(key) - share_of(index_[at].key), 0, std::ssize(index_) - 1);
    while (at > 0 && index_[at].key > key) --at;
    while (at + 1 < std::ssize(index_) && index_[at].key < key) ++at;
    return index_[at].key == key ? &index_[at] : nullptr;
}

bool StoredFile::read(const IndexEntry& entry, Bytes& record) const {
    if (entry.size > window_size / 2) {
        record.resize(entry.size);
        return file_->read(entry.offset, record) && checksum_of(record) == entry.checksum;
    }
    const std::lock_guard lock(mutex_);
    if (entry.offset < window_start_ || entry.offset + entry.size > window_start_ + window_.size()) {
        window_start_ = entry.offset;
        window_.resize(std::min<uint64_t>(window_size, records_size_ - entry.offset));
        file_->read(window_start_, window_);  // if that fails, so does the checksum
    }
    const auto bytes = std::span(window_).subspan(entry.offset - window_start_, entry.size);
    record.assign(bytes.begin(), bytes.end());
    return checksum_of(record) == entry.checksum;
}

bool FileWriter::has_room() const { return !has_failed_ && size() < largest_file; }

void FileWriter::add(uint64_t key, std::span<const std::byte> record) {
    if (!has_room()) return;
    index_.push_back({key, checksum_of(record), static_cast<uint32_t>(size()), static_cast<uint32_t>(record.size())});
    append(record);
}

void FileWriter::keep(const StoredFile& old, const std::function<bool(std::span<const std::byte>)>& is_wanted) {
    sort_index();
    std::vector<IndexEntry> others;
    std::ranges::set_difference(old.index(), index_, std::back_inserter(others), {}, &IndexEntry::key,
                                &IndexEntry::key);
    std::ranges::sort(others, {}, &IndexEntry::offset);
    Bytes record;
    for (const IndexEntry& entry : others) {
        if (has_room() && old.read(entry, record) && is_wanted(record)) add(entry.key, record);
    }
}

void FileWriter::finish(std::span<const std::byte> tables) {
    sort_index();
    Bytes tail(tables.begin(), tables.end());
    tail.resize(align_up(tail.size(), alignof(IndexEntry)));
    const uint64_t sizes[] = {size(), tail.size()};
    const auto add_to_tail = [&](std::span<const std::byte> bytes) {
        tail.insert(tail.end(), bytes.begin(), bytes.end());
    };
    add_to_tail(std::as_bytes(std::span(index_)));
    add_to_tail(std::as_bytes(std::span(sizes)));
    const uint64_t checksum = checksum_of(tail);
    append(tail);
    append(std::as_bytes(std::span(&checksum, 1)));
    flush();
    if (!has_failed_ && file_->publish(path_)) trim_folder(path_, written_);
}

void FileWriter::append(std::span<const std::byte> bytes) {
    if (buffer_.size() + bytes.size() > buffer_size) flush();
    buffer_.reserve(buffer_size);
    buffer_.insert(buffer_.end(), bytes.begin(), bytes.end());
}

void FileWriter::flush() {
    if (file_ == nullptr && !has_failed_) file_ = files::PrivateFile::create_for(path_, use_);
    has_failed_ = has_failed_ || file_ == nullptr || !file_->write(written_, buffer_);
    written_ += buffer_.size();
    buffer_.clear();
    if (has_failed_) file_ = nullptr;  // the program may need the space
}

void FileWriter::sort_index() {
    std::ranges::stable_sort(index_, {}, &IndexEntry::key);
    const auto have_one_key = [](const IndexEntry& a, const IndexEntry& b) { return a.key == b.key; };
    index_.erase(std::unique(index_.begin(), index_.end(), have_one_key), index_.end());
}

}  // namespace kiln::vm::cache
