#pragma once

#include "vm/cache/cache_file.hpp"
#include "vm/cache/entry.hpp"

namespace kiln::vm::cache {

enum class Section : uint8_t { prepared, quick, compiled, profile };

/// A runtime's view of its cache file; see docs/internals/code-cache.md. It reads what earlier runtimes stored, and
/// writes a new file as it goes. Thread-safe.
class CodeCache {
public:
    /// Null if the options ask for none, or for something that cached code would bypass.
    static std::unique_ptr<CodeCache> open(Runtime& runtime);

    /// `stored` may be null, and is ignored if it was made with other settings. With no `output`, it stores nothing.
    CodeCache(Runtime& runtime, Purpose purpose, std::shared_ptr<const StoredFile> stored, const std::string& output);

    Purpose purpose() const { return purpose_; }

    /// Whether there is an entry, which may yet turn out to be unusable.
    bool has(Method* method, Section section) const { return locate(method, section) != nullptr; }
    bool has_machine_code(Method* method) const {
        return has(method, Section::quick) || has(method, Section::compiled);
    }
    /// An entry that holds in this runtime now. May reach a safepoint.
    std::optional<Entry> find(Thread& thread, Method* method, Section section);

    /// A quick test; `store` may still find that the method has no name.
    bool would_store(Method* method) const;
    /// `write` must not reach a safepoint.
    void store(Method* method, Section section, const std::function<void(EntryWriter&)>& write);
    /// Has the method's profile stored at the end.
    void watch(Method* method, const interp::Code& code);
    /// The index of a backend's stub, or `no_symbol`.
    uint32_t stub_at(uint64_t address) const;

    /// Replaces the file if enough is new, and stores nothing afterwards. No collection may run meanwhile.
    void save() noexcept;

private:
    std::optional<Entry> find_in_own_file(Thread& thread, Method* method, Section section);
    const IndexEntry* locate(Method* method, Section section) const;
    bool is_worth_saving();
    void finish();

    Runtime& runtime_;
    const Purpose purpose_;
    std::shared_ptr<const StoredFile> stored_;
    std::optional<Resolver> resolver_;
    std::unique_ptr<CodeCache> framework_;  ///< has the prepared code that `stored_` lacks
    std::atomic<bool> is_storing_;

    std::mutex mutex_;  ///< Guards what follows. Its holder never reaches a safepoint.
    AssemblyTable assemblies_;
    SymbolTable symbols_;
    std::optional<FileWriter> writer_;
    std::vector<std::pair<Method*, const interp::Code*>> watched_;
};

}  // namespace kiln::vm::cache
