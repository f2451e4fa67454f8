#include "vm/cache/code_cache.hpp"

#include <algorithm>
#include <utility>

#include "gc/heap.hpp"
#include "os/build_identity.hpp"
#include "support/error.hpp"
#include "support/text_hash.hpp"
#include "types/owners.hpp"
#include "vm/cache/profiles.hpp"
#include "vm/objects/statics.hpp"
#include "vm/threads/thread.hpp"
#include "vm/tiering/engine.hpp"

namespace kiln::vm::cache {

namespace {

/// A file is written again once this share of it would be new.
constexpr uint64_t worthwhile_share = 32;

bool is_bypassed(const Options& options) {
    const DebugOptions& debug = options.debug;
    return options.debuggable || debug.verify || debug.log_methods || !debug.dump_method.empty() ||
           debug.first_compiled != 0 || debug.last_compiled != UINT32_MAX;
}

/// Of all that affects every entry.
uint64_t settings_of(Runtime& runtime, Purpose purpose) {
    if (purpose == Purpose::framework) return hash_text(build_identity());
    const Options& options = runtime.options();
    return hash_text(fmt::format("{} {} {} {} {} {} {}", build_identity(), options.code_cache_name,
                                 static_cast<int>(options.tier), runtime.heap().cards().card_mask,
                                 options.debug.eager_tiers, options.debug.few_registers, options.debug.skip_pass));
}

bool has_key(Method* method) {
    const types::Assembly& assembly = *method->assembly();
    return method->kind() != types::MethodKind::stub && assembly.load_context() == nullptr && !assembly.is_editable() &&
           assembly.dynamic() == nullptr && !owner_of(method).is_collectible();
}

/// A method's entries are neighbours in the index.
uint64_t key_of(Method* method, Section section) {
    return hash_mix(stable_hash(method), 0) ^ static_cast<uint64_t>(section);
}

/// The rows and symbols of entries that have been dropped stay behind, until it is time to start again.
bool is_cluttered(const StoredFile& file) {
    constexpr size_t usual_bytes = 256 << 10, usual_bytes_per_entry = 512;
    return file.tables().size() > usual_bytes + usual_bytes_per_entry * file.index().size();
}

/// Keeps the thread from loading an assembly where the program would notice.
class Unnoticed {
public:
    explicit Unnoticed(Thread& thread) : thread_(thread), outer_(std::exchange(thread.speculates, true)) {}
    Unnoticed(const Unnoticed&) = delete;
    Unnoticed& operator=(const Unnoticed&) = delete;
    ~Unnoticed() { thread_.speculates = outer_; }

private:
    Thread& thread_;
    bool outer_;
};

std::string shipped_folder(Runtime& runtime) { return runtime.loader().options().framework_directory + "/code"; }

FileUse use_for(Purpose purpose) { return purpose == Purpose::personal ? FileUse::personal : FileUse::shipped; }

/// The file of the same name in the framework's own folder serves until there is one in `Options::code_cache`.
std::unique_ptr<CodeCache> open_for_program(Runtime& runtime) {
    const std::string& folder = runtime.options().code_cache;
    const Purpose purpose = folder == shipped_folder(runtime) ? Purpose::shipped : Purpose::personal;
    const std::string name = fmt::format("/{:016x}{}", settings_of(runtime, purpose), file_extension);
    std::shared_ptr<const StoredFile> stored = StoredFile::open(folder + name, use_for(purpose));
    if (stored == nullptr) stored = StoredFile::open(shipped_folder(runtime) + name, FileUse::shipped);
    if (stored != nullptr && is_cluttered(*stored)) stored = nullptr;
    return std::make_unique<CodeCache>(runtime, purpose, std::move(stored), folder + name);
}

std::unique_ptr<CodeCache> open_for_framework(Runtime& runtime) {
    const std::string& path = runtime.options().framework_cache;
    std::shared_ptr<const StoredFile> stored = path.empty() ? nullptr : StoredFile::open(path, FileUse::personal);
    return stored != nullptr ? std::make_unique<CodeCache>(runtime, Purpose::framework, std::move(stored), "")
                             : nullptr;
}

}  // namespace

std::unique_ptr<CodeCache> CodeCache::open(Runtime& runtime) {
    const Options& options = runtime.options();
    if (options.code_cache.empty() && options.framework_cache.empty()) return nullptr;
    if (is_bypassed(options) || build_identity().empty()) {
        if (!options.fills_framework_cache) return nullptr;
        fail("cannot fill the framework cache: {}", is_bypassed(options)
                                                        ? "a runtime that is being debugged uses no cache"
                                                        : "this build of kiln has no cache");
    }
    if (options.fills_framework_cache)
        return std::make_unique<CodeCache>(runtime, Purpose::framework, nullptr, options.framework_cache);
    if (options.code_cache == shipped_folder(runtime)) return open_for_program(runtime);
    // This order lets the program's numbering of thread statics, which grew from the framework's, replace that.
    std::unique_ptr<CodeCache> framework = open_for_framework(runtime);
    if (options.code_cache.empty()) return framework;
    std::unique_ptr<CodeCache> cache = open_for_program(runtime);
    cache->framework_ = std::move(framework);
    return cache;
}

CodeCache::CodeCache(Runtime& runtime, Purpose purpose, std::shared_ptr<const StoredFile> stored,
                     const std::string& output)
    : runtime_(runtime), purpose_(purpose), is_storing_(!output.empty()), assemblies_(runtime, purpose) {
    if (!output.empty()) writer_.emplace(output, use_for(purpose));
    if (stored == nullptr) return;
    RecordReader in(stored->tables());
    if (in.get<uint64_t>() != settings_of(runtime, purpose)) return;
    stored_ = std::move(stored);
    assemblies_.read(in);
    symbols_.read(in);
    reserve_thread_statics(runtime, in.get_all<uint64_t>());
    resolver_.emplace(symbols_, [this](uint32_t row) {
        const std::lock_guard lock(mutex_);
        return assemblies_.loaded(row);
    });
}

const IndexEntry* CodeCache::locate(Method* method, Section section) const {
    return stored_ != nullptr && has_key(method) ? stored_->find(key_of(method, section)) : nullptr;
}

std::optional<Entry> CodeCache::find(Thread& thread, Method* method, Section section) {
    std::optional<Entry> entry = find_in_own_file(thread, method, section);
    if (entry || framework_ == nullptr || section != Section::prepared) return entry;
    return framework_->find_in_own_file(thread, method, section);
}

std::optional<Entry> CodeCache::find_in_own_file(Thread& thread, Method* method, Section section) {
    const IndexEntry* place = locate(method, section);
    Bytes record;
    if (place == nullptr || !resolver_ || !stored_->read(*place, record)) return std::nullopt;
    Entry entry(std::move(record));
    if (const std::lock_guard lock(mutex_); !assemblies_.are_unchanged(entry.dependencies)) return std::nullopt;
    try {
        const Unnoticed unnoticed(thread);
        if (entry.resolve(thread, *resolver_, method)) return entry;
    } catch (const Error&) {  // importing the method reports it, if it matters
    }
    return std::nullopt;
}

bool CodeCache::would_store(Method* method) const {
    return is_storing_.load(std::memory_order_relaxed) && has_key(method);
}

void CodeCache::store(Method* method, Section section, const std::function<void(EntryWriter&)>& write) {
    const std::lock_guard lock(mutex_);
    // Machine code and profiles would fit only the program that made them.
    if (!writer_ || (purpose_ == Purpose::framework && section != Section::prepared)) return;
    EntryWriter entry(runtime_, symbols_, assemblies_, method);
    write(entry);
    if (const std::optional<Bytes> record = entry.finish()) writer_->add(key_of(method, section), *record);
    if (!writer_->has_room()) is_storing_ = false;
}

void CodeCache::watch(Method* method, const interp::Code& code) {
    const std::lock_guard lock(mutex_);
    watched_.emplace_back(method, &code);
}

uint32_t CodeCache::stub_at(uint64_t address) const {
    const std::vector<code::Symbol>& stubs = runtime_.engine().backend().stubs();
    const auto found = std::ranges::find(stubs, reinterpret_cast<const void*>(address), &code::Symbol::start);
    return found != stubs.end() ? static_cast<uint32_t>(found - stubs.begin()) : no_symbol;
}

bool CodeCache::is_worth_saving() {
    const std::lock_guard lock(mutex_);
    return writer_ && (assemblies_.has_new_stamps() ||
                       writer_->size() * worthwhile_share > (stored_ != nullptr ? stored_->size() : 0));
}

void CodeCache::save() noexcept {
    is_storing_ = false;
    try {
        if (is_worth_saving()) finish();
    } catch (const std::exception&) {  // out of memory; the old file stays
    }
    const std::lock_guard lock(mutex_);
    writer_.reset();
}

void CodeCache::finish() {
    std::unique_lock lock(mutex_);
    const auto watched = std::move(watched_);
    lock.unlock();
    for (const auto& [method, code] : watched) store_profile(*this, method, *code);
    const std::vector<uint64_t> thread_statics = thread_statics_by_index(runtime_);
    lock.lock();
    if (!writer_) return;
    if (stored_ != nullptr) {
        writer_->keep(*stored_, [&](std::span<const std::byte> record) {
            RecordReader in(record);
            return !assemblies_.has_changed(Dependencies::read(in));
        });
    }
    RecordWriter tables;
    tables.put(settings_of(runtime_, purpose_));
    assemblies_.write(tables);
    symbols_.write(tables);
    tables.put_all(thread_statics);
    writer_->finish(tables.bytes);
}

}  // namespace kiln::vm::cache
