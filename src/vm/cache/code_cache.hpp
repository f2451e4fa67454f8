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

    /// The file of this name in the framework's own folder serves until there is one in `Options::code_cache`.
    CodeCache(Runtime& runtime, const std::string& file_name, FileUse use);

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
    const IndexEntry* locate(Method* method, Section section) const;
    bool is_worth_saving();
    void finish();

    Runtime& runtime_;
    std::shared_ptr<const StoredFile> stored_;
    std::optional<Resolver> resolver_;
    std::atomic<bool> is_storing_{true};

    std::mutex mutex_;  ///< Guards what follows. Its holder never reaches a safepoint.
    AssemblyTable assemblies_;
    SymbolTable symbols_;
    std::optional<FileWriter> writer_;
    std::vector<std::pair<Method*, const interp::Code*>> watched_;
};

}  // namespace kiln::vm::cache
