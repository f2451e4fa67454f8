// Compiling C#, and its diagnostics.

#include "c_runtime/handles.hpp"

using namespace kiln;
using namespace kiln::c;

namespace {

std::vector<SourceText> texts_at(const char* const* pairs) {
    std::vector<SourceText> texts;
    for (auto& [path, text] : pairs_at(pairs, "texts")) texts.push_back({std::move(path), std::move(text)});
    return texts;
}

Project project_from(const kiln_project& given) {
    return {.name = given.name != nullptr ? given.name : "",
            .sources = strings_at(given.sources),
            .references = strings_at(given.references),
            .texts = texts_at(given.texts),
            .defines = strings_at(given.defines)};
}

bool write_diagnostic(const std::vector<Diagnostic>& diagnostics, size_t index, kiln_diagnostic* to) {
    if (index >= diagnostics.size()) return false;
    const Diagnostic& found = diagnostics[index];
    write_struct(to,
                 {0, found.id.c_str(), found.message.c_str(), found.file.c_str(), found.line, found.column,
                  found.end_line, found.end_column, found.severity == Diagnostic::Severity::error},
                 "kiln_diagnostic");
    return true;
}

}  // namespace

kiln_assembly* kiln_compile(kiln_runtime* runtime, const kiln_project* project, kiln_error** error) {
    return guard(error, [&] {
        Runtime& into = required(runtime, "runtime").runtime;
        return intern(into.compile(project_from(read_struct(&required(project, "project"), "kiln_project"))));
    });
}

bool kiln_assembly_reload(kiln_assembly* assembly, const char* const* texts, bool* changed, kiln_error** error) {
    return guard(error, [&] {
        bool has_changed = false;
        try {
            has_changed = required(assembly, "assembly").assembly.reload(texts_at(texts));
        } catch (const ScriptError&) {  // from code that ran after the edit was applied
            ++reload_count;
            throw;
        }
        reload_count += has_changed ? 1 : 0;
        if (changed != nullptr) *changed = has_changed;
        return true;
    });
}

bool kiln_error_diagnostic(const kiln_error* error, size_t index, kiln_diagnostic* diagnostic) {
    const auto* failure = error != nullptr ? dynamic_cast<const CompileError*>(error->thrown) : nullptr;
    return failure != nullptr &&
           guard(nullptr, [&] { return write_diagnostic(failure->diagnostics(), index, diagnostic); });
}

bool kiln_assembly_warning(kiln_assembly* assembly, size_t index, kiln_diagnostic* diagnostic) {
    return guard(nullptr, [&] {
        const auto& warnings =
            required(assembly, "assembly").warnings.get([&] { return assembly->assembly.warnings(); });
        return write_diagnostic(warnings, index, diagnostic);
    });
}

void kiln_release_compiler(void) { guard(nullptr, release_compiler); }
