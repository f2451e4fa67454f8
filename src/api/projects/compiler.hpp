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
};

/// Roslyn, in a runtime of its own: no script's limits apply to it, and it stays warm while their runtimes come and go.
/// Source is compiled against the framework's own assemblies, so no reference pack is needed.
class Compiler {
public:
    /// The one that the process shares. Asking for other folders replaces it.
    static std::shared_ptr<Compiler> shared(const std::string& framework, const hosting::RoslynFolders& roslyn);

    Compiler(std::string framework, hosting::RoslynFolders roslyn);

    /// Thread-safe; it compiles one project at a time.
    Compiled compile(const hosting::Sources& sources, const std::vector<std::span<const uint8_t>>& references);

private:
    Compiled run(const hosting::Sources& sources, const std::vector<std::span<const uint8_t>>& references);
    Type start();

    const std::string framework_;
    const hosting::RoslynFolders roslyn_;
    std::vector<MappedFile> mapped_;  ///< Roslyn reads these in place, so they outlive the runtime.
    Runtime runtime_;
    std::atomic<bool> has_failed_{false};

    std::mutex mutex_;  ///< Guards what follows, and the statics of Build.cs.
    std::optional<Type> build_type_;
    std::vector<Object> framework_references_;
};

}  // namespace kiln::api
