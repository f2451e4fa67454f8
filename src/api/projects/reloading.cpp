// `Assembly::reload`: builds an assembly again, and merges the result into the running one.

#include <algorithm>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "api/classes/host_api.hpp"
#include "api/projects/projects.hpp"
#include "api/reload/merge.hpp"
#include "api/runtime_state.hpp"
#include "hosting/diagnostics.hpp"
#include "hosting/source_cache.hpp"
#include "os/files.hpp"
#include "support/error.hpp"
#include "vm/editing/editing.hpp"

namespace kiln {
namespace {

using api::Origin;
using api::Projects;

struct Rebuilt {
    std::shared_ptr<const metadata::Image> image;
    std::shared_ptr<const metadata::Pdb> pdb;
    bool is_whole = true;
};

bool is_source(const std::string& path) {
    return files::is_directory(path) ? hosting::project_files_in(path).empty() : files::has_extension(path, ".cs");
}

void replace_texts(Project& project, const std::vector<SourceText>& texts) {
    for (const SourceText& text : texts) {
        const auto same = std::ranges::find(project.texts, text.path, &SourceText::path);
        if (same == project.texts.end()) {
            project.texts.push_back(text);
        } else {
            same->text = text.text;
        }
    }
}

/// For a `.dll`, and for what only the SDK can build.
Rebuilt read_again(vm::Runtime& runtime, const std::string& path) {
    const hosting::Debugging debugging =
        hosting::debugging_for(runtime.options().debuggable, runtime.options().properties);
    const std::string file = hosting::assembly_for(path, api::host_api_image(runtime), debugging);
    const std::string bytes = files::read(file);
    Rebuilt rebuilt{metadata::Image::from_bytes({bytes.begin(), bytes.end()}, file)};
    rebuilt.pdb = metadata::Pdb::open_for(*rebuilt.image);
    return rebuilt;
}

/// Updates `origin` to describe the build. Nothing if it would be the same as the last.
std::optional<Rebuilt> build_again(detail::RuntimeState& state, types::Assembly& assembly, Origin& origin) {
    vm::Runtime& runtime = state.runtime();
    Project& project = origin.project;
    const bool is_loaded = !origin.path.empty();
    std::optional<hosting::Sources> sources;
    if (!is_loaded || is_source(origin.path)) {
        if (is_loaded) project.sources = {origin.path};
        project.name = assembly.name();
        sources = api::sources_of(runtime, project, is_loaded);
    }
    if (!sources || sources->settings.needs_project()) {
        if (!project.texts.empty())
            fail("{} cannot be reloaded from texts, since kiln does not compile it", origin.path);
        return read_again(runtime, origin.path);
    }
    const size_t inputs = runtime.part<Projects>().hash_of_inputs(*sources, assembly);
    if (std::exchange(origin.inputs, inputs) == inputs) return std::nullopt;
    api::Compiled compiled = api::compile_for(state, *sources, is_loaded ? &assembly : nullptr, origin.build);
    origin.warnings = std::move(compiled.diagnostics);
    origin.build = std::move(compiled.build);
    return Rebuilt{metadata::Image::from_bytes(std::move(compiled.image), project.name),
                   metadata::Pdb::from_bytes(std::move(compiled.pdb), project.name), compiled.is_whole};
}

[[noreturn]] void refuse(std::string_view name, std::vector<Diagnostic> refusals) {
    std::string message = fmt::format("{} cannot be reloaded in place:", name);
    for (const Diagnostic& refusal : refusals) message += '\n' + refusal.text();
    throw CompileError(message, std::move(refusals));
}

Origin origin_to_reload(Projects& projects, types::Assembly& assembly) {
    std::optional<Origin> origin = projects.find(assembly);
    if (assembly.image().pe().is_ready_to_run()) fail("{} cannot be reloaded: it is ReadyToRun", assembly.name());
    if (!assembly.is_editable() || !origin) {
        fail("{} cannot be reloaded: {}", assembly.name(),
             !origin ? "it was neither compiled nor loaded from a path by the host"
                     : "set the property System.Reflection.Metadata.MetadataUpdater.IsSupported to true");
    }
    const uint32_t generation = assembly.image().module(1).generation();
    if (generation != 0 && generation != metadata::merged_generation)
        fail("{} cannot be reloaded, because MetadataUpdater has changed it", assembly.name());
    return std::move(*origin);
}

}  // namespace

bool Assembly::reload(const std::vector<SourceText>& texts) const {
    types::Assembly& assembly = *detail::Access::unwrap(*this);
    Projects& projects = state_->runtime().part<Projects>();
    std::unique_lock lock(projects.reloading);
    Origin origin = origin_to_reload(projects, assembly);
    const bool knew_sources = origin.inputs != 0;
    replace_texts(origin.project, texts);
    const std::optional<Rebuilt> rebuilt = build_again(*state_, assembly, origin);
    if (!rebuilt) {
        projects.set(assembly, std::move(origin));
        return false;
    }
    if (rebuilt->image->identity().name != assembly.name())
        fail("{} cannot be reloaded, because it is now named {}", assembly.name(), rebuilt->image->identity().name);

    if (!origin.history) origin.history = std::make_shared<api::MergeHistory>(assembly.original_image());
    api::Merge merge(*origin.history, assembly.image(), *rebuilt->image, rebuilt->pdb, rebuilt->is_whole);
    if (std::vector<Diagnostic> refusals = merge.refusals(); !refusals.empty())
        refuse(assembly.name(), std::move(refusals));
    return api::inside(*state_, [&](vm::Thread& thread) {
        const vm::AppliedEdit applied =
            vm::apply_edit(thread, assembly, [&](const metadata::Image& image) { return merge.apply_to(image); });
        origin.latest_build = rebuilt->image;
        origin.edits += applied.edit.is_empty() ? 0 : 1;
        projects.set(assembly, std::move(origin));
        lock.unlock();  // a handler may reload too
        vm::announce_edit(thread, assembly, applied);
        return knew_sources || !applied.edit.is_empty();
    });
}

}  // namespace kiln
