#pragma once

#include <atomic>
#include <kiln/runtime.hpp>
#include <mutex>

#include "hosting/installation.hpp"
#include "hosting/sources.hpp"
#include "os/mapped_file.hpp"

namespace kiln::api {

struct Compiled {
    std::vector<uint8_t> image;  ///< Empty if there were errors.
    std::vector<uint8_t> pdb;
    std::vector<Diagnostic> diagnostics;
    /// The `Build` of Build.cs, which has Roslyn's compilation. It is of no use once the compiler has been released.
    Object build;
    /// False if the types of unchanged files are only stand-ins; see Stubs.cs.
    bool is_whole = true;
};

/// Roslyn, in a runtime of its own: no script's limits apply to it, and it stays warm while their runtimes come and go.
/// Source is compiled against the framework's own assemblies, so no reference pack is needed.
class Compiler {
public:
    /// The one that the process shares. Asking for other folders replaces it.
    static std::shared_ptr<Compiler> shared(const std::string& framework, const hosting::RoslynFolders& roslyn);

    Compiler(std::string framework, hosting::RoslynFolders roslyn);

    /// Thread-safe; it compiles one project at a time. Given the `build` of the code that is running, it may leave out
    /// what cannot differ from that.
    Compiled compile(const hosting::Sources& sources, const std::vector<std::span<const uint8_t>>& references,
                     const Object& baseline = {});

private:
    Compiled run(const hosting::Sources& sources, const std::vector<std::span<const uint8_t>>& references,
                 const Object& baseline);
    Type start();
    Assembly load_driver(std::string_view name, std::string_view source);

    const std::string framework_;
    const hosting::RoslynFolders roslyn_;
    std::vector<MappedFile> mapped_;  ///< Roslyn reads these in place, so they outlive the runtime.
    Runtime runtime_;
    std::atomic<bool> has_failed_{false};

    std::mutex mutex_;  ///< Guards what follows, and the statics of Build.cs.
    std::optional<Assembly> roslyn_assembly_;
    std::optional<Type> build_type_;
    Object reducer_;  ///< of Stubs.cs
    std::vector<Object> driver_references_;
    std::vector<Object> framework_references_;
};

}  // namespace kiln::api
