#pragma once

#include <kiln/runtime.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "api/projects/compiler.hpp"
#include "vm/runtime.hpp"

namespace kiln::api {

struct MergeHistory;

/// What it takes to build an assembly again.
struct Origin {
    Project project;
    std::string path;  ///< As `Runtime::load` was given it, but absolute. Empty if the assembly was compiled.
    std::vector<Diagnostic> warnings;
    Object build;       ///< See `Compiled::build`.
    size_t inputs = 0;  ///< See `Projects::hash_of_inputs`; 0 if they are unknown.
    size_t edits = 0;
    /// These two are null until the first reload.
    std::shared_ptr<MergeHistory> history;
    std::shared_ptr<const metadata::Image> latest_build;
};

/// The origins of the assemblies that the host has compiled, or loaded by path. Thread-safe.
class Projects final : public vm::Part {
public:
    explicit Projects(vm::Runtime& /*runtime*/) {}

    void set(const types::Assembly& assembly, Origin origin);
    std::optional<Origin> find(const types::Assembly& assembly);
    /// It changes with the text of the sources, and when any other assembly is reloaded.
    size_t hash_of_inputs(const hosting::Sources& sources, const types::Assembly& assembly);

    std::string compiler_folder;
    std::mutex reloading;  ///< held from reading the sources until the edit has been applied

private:
    std::mutex mutex_;
    std::map<const types::Assembly*, Origin> origins_;
};

/// Implements `Options::compiler`.
void set_compiler_folder(vm::Runtime& runtime, std::string folder);

/// Lets `Assembly::reload` find the path again.
void note_loaded(vm::Runtime& runtime, types::Assembly& assembly, const std::string& path);

/// Reads a project's files. With `is_loaded`, the options are those that `Runtime::load` compiles with.
hosting::Sources sources_of(vm::Runtime& runtime, const Project& project, bool is_loaded);

/// Compiles against all that the runtime has loaded, or else against what `loaded` refers to. `baseline` is as for
/// `Compiler::compile`. Throws `CompileError`.
Compiled compile_for(detail::RuntimeState& state, const hosting::Sources& sources, types::Assembly* loaded,
                     const Object& baseline);

}  // namespace kiln::api
