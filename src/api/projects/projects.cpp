// `Runtime::compile`: gathers a project's source and references for the compiler, and loads the result.

#include "api/projects/projects.hpp"

#include <algorithm>
#include <functional>

#include "api/classes/host_api.hpp"
#include "api/projects/compiler.hpp"
#include "api/runtime_state.hpp"
#include "hosting/built_in_libraries.hpp"
#include "hosting/diagnostics.hpp"
#include "os/files.hpp"
#include "support/ascii.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"
#include "types/owners.hpp"

namespace kiln {
namespace {

using api::Projects;
using detail::Access;

std::string name_of(const Project& project) {
    if (!project.name.empty()) return project.name;
    return project.sources.empty() ? files::stem(project.texts[0].path)
                                   : hosting::assembly_name_for(project.sources[0]);
}

std::vector<hosting::SourceFile> files_of(const Project& project) {
    std::vector<hosting::SourceFile> found = hosting::read_sources(project.sources);
    const size_t saved_count = found.size();
    for (const auto& [name, text] : project.texts) {
        if (name.empty()) fail("a project's text needs a path, for diagnostics to name");
        const std::string path = files::is_file(name) ? files::real_path(name) : name;
        const auto same = std::ranges::find(found, path, &hosting::SourceFile::path);
        if (same == found.end()) {
            found.push_back({path, text});
        } else if (size_t(same - found.begin()) < saved_count) {
            same->bytes = text;
        } else {
            fail("the project has two texts with the path {}", name);
        }
    }
    if (found.empty()) fail("the project {} has no sources", project.name);
    return found;
}

/// The images of the host's assemblies, and of all that they depend on, since their APIs may expose those.
/// With `loaded`, the search starts from its references and these libraries. `builds` keeps reloaded ones alive.
std::vector<std::span<const uint8_t>> visible_images(vm::Runtime& runtime, std::string_view except,
                                                     types::Assembly* loaded,
                                                     const std::vector<std::string_view>& libraries,
                                                     std::vector<std::shared_ptr<const metadata::Image>>& builds) {
    types::Loader& loader = runtime.loader();
    std::vector<types::Assembly*> visible;
    const auto add = [&](types::Assembly* assembly) {
        if (assembly == nullptr || assembly->is_in_framework() || !assembly->culture().empty()) return;
        if (loader.find_loaded(assembly->name()) != assembly) return;  // it is in another load context
        if (api::is_host_api(assembly->name())) return;
        if (!equal_ignoring_ascii_case(assembly->name(), except) && std::ranges::count(visible, assembly) == 0)
            visible.push_back(assembly);
    };
    const auto add_references = [&](types::Assembly& assembly) {
        for (const metadata::Token reference : assembly.image().rows(metadata::Table::assembly_ref)) {
            const std::string_view name = assembly.image().identity_of(reference).name;
            if (!equal_ignoring_ascii_case(name, except)) add(assembly.find_dependency(name));
        }
    };
    if (loaded != nullptr) {
        add_references(*loaded);
        for (const std::string_view library : libraries) add(loader.probe(library));
    } else {
        std::optional<vm::Entered> entered;  // so that no assembly is freed meanwhile
        if (loader.owners().has_collectible()) entered.emplace(runtime);
        for (types::Assembly* assembly : loader.assemblies()) add(assembly);
    }
    std::vector<std::span<const uint8_t>> images;
    for (size_t next = 0; next < visible.size(); ++next) {
        types::Assembly& assembly = *visible[next];
        const std::optional<api::Origin> origin = runtime.part<Projects>().find(assembly);
        const bool is_reloaded = origin && origin->latest_build;
        images.push_back((is_reloaded ? *builds.emplace_back(origin->latest_build) : assembly.image()).pe().file());
        add_references(assembly);
    }
    return images;
}

std::vector<uint8_t> built_in_image(std::string_view library, api::Compiler& compiler) {
    try {
        const std::string cached = files::read(hosting::built_in_library(library));
        return {cached.begin(), cached.end()};
    } catch (const Error&) {  // a host that was shipped has the compiler, but no SDK
        return compiler.compile(hosting::built_in_sources(library), {}).image;
    }
}

}  // namespace

void Projects::set(const types::Assembly& assembly, api::Origin origin) {
    const std::lock_guard lock(mutex_);
    std::swap(origins_[&assembly], origin);
}

std::optional<api::Origin> Projects::find(const types::Assembly& assembly) {
    const std::lock_guard lock(mutex_);
    const auto found = origins_.find(&assembly);
    return found != origins_.end() ? std::optional(found->second) : std::nullopt;
}

size_t Projects::hash_of_inputs(const hosting::Sources& sources, const types::Assembly& assembly) {
    const std::hash<std::string> hash_of;
    uint64_t hash = 0;
    for (const auto& [path, bytes] : sources.files) hash = hash_mix(hash_mix(hash, hash_of(path)), hash_of(bytes));
    const std::lock_guard lock(mutex_);
    for (const auto& [other, origin] : origins_) hash += other != &assembly ? 2 * origin.edits : 0;
    return hash | 1;
}

void api::set_compiler_folder(vm::Runtime& runtime, std::string folder) {
    runtime.part<Projects>().compiler_folder = std::move(folder);
}

void api::note_loaded(vm::Runtime& runtime, types::Assembly& assembly, const std::string& path) {
    Projects& projects = runtime.part<Projects>();
    if (projects.find(assembly)) return;
    if (!files::has_extension(path, ".dll") && !runtime.options().owns_process) assembly.allow_edits();
    projects.set(assembly, {.path = files::real_path(path)});
}

hosting::Sources api::sources_of(vm::Runtime& runtime, const Project& project, bool is_loaded) {
    std::vector<hosting::SourceFile> found = files_of(project);
    hosting::Sources sources(name_of(project), std::move(found));
    sources.debugging = hosting::debugging_for(runtime.options().debuggable, runtime.options().properties);
    if (is_loaded) return sources;
    for (const hosting::Directive& directive : sources.settings.directives) {
        if (directive.needs_project()) refuse(directive, "add the assemblies to the project's `references`");
        if (directive.is_for_runtime) refuse(directive, "the runtime exists already, so use `Options::properties`");
    }
    hosting::refuse_unsupported(sources.settings);
    std::vector<std::string>& options = sources.settings.compiler_options;
    options.insert(options.begin(), {fmt::format("-warn:{}", hosting::major_version), "-nowarn:1701,1702"});
    for (const std::string& symbol : project.defines) options.push_back("-define:" + symbol);
    return sources;
}

api::Compiled api::compile_for(detail::RuntimeState& state, const hosting::Sources& sources, types::Assembly* loaded,
                               const Object& baseline) {
    vm::Runtime& runtime = state.runtime();
    const std::string& framework = runtime.loader().options().framework_directory;
    const auto compiler =
        Compiler::shared(framework, hosting::find_roslyn(framework, runtime.part<Projects>().compiler_folder));
    const std::vector<std::string_view> libraries = hosting::built_in_libraries_named_in(sources);
    for (const std::string_view library : libraries) {
        if (runtime.loader().probe(library) == nullptr) runtime.loader().load_bytes(built_in_image(library, *compiler));
    }
    std::vector<std::shared_ptr<const metadata::Image>> builds;
    std::vector<std::span<const uint8_t>> images = visible_images(runtime, sources.name, loaded, libraries, builds);
    const std::vector<uint8_t> host_api = host_api_image(runtime);
    if (!host_api.empty()) images.emplace_back(host_api);
    Compiled compiled = compiler->compile(sources, images, baseline);
    if (compiled.image.empty()) hosting::fail_to_compile(sources.name, std::move(compiled.diagnostics));
    return compiled;
}

Assembly Runtime::compile(const Project& project) {
    vm::Runtime& runtime = state().runtime();
    const hosting::Sources sources = api::sources_of(runtime, project, false);
    if (files::is_file(runtime.loader().options().framework_directory + '/' + sources.name + ".dll"))
        fail("a project cannot be named {}, as one of the framework's assemblies is", sources.name);
    for (const std::string& path : project.references) load(path);
    api::Compiled compiled = api::compile_for(state(), sources, nullptr, {});

    Assembly assembly = load(compiled.image, compiled.pdb);
    types::Assembly& loaded = *Access::unwrap(assembly);
    Projects& projects = runtime.part<Projects>();
    if (projects.find(loaded)) return assembly;
    loaded.allow_edits();
    api::Origin origin{.project = project,
                       .warnings = std::move(compiled.diagnostics),
                       .build = std::move(compiled.build),
                       .inputs = projects.hash_of_inputs(sources, loaded)};
    // The working directory may change before a reload.
    for (std::string& path : origin.project.sources) path = files::real_path(path);
    projects.set(loaded, std::move(origin));
    return assembly;
}

std::vector<Diagnostic> Assembly::warnings() const {
    const std::optional<api::Origin> origin = state_->runtime().part<Projects>().find(*Access::unwrap(*this));
    return origin ? origin->warnings : std::vector<Diagnostic>();
}

}  // namespace kiln
