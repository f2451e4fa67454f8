// `Runtime::compile`: gathers a project's source and references for the compiler, and loads the result.

#include "api/projects/projects.hpp"

#include <algorithm>
#include <map>

#include "api/classes/host_api.hpp"
#include "api/projects/compiler.hpp"
#include "api/runtime_state.hpp"
#include "hosting/built_in_libraries.hpp"
#include "hosting/diagnostics.hpp"
#include "os/files.hpp"
#include "support/ascii.hpp"
#include "support/error.hpp"
#include "types/owners.hpp"

namespace kiln {
namespace {

using detail::Access;

/// The assemblies that a runtime has compiled, with what it takes to compile each again.
class Projects final : public vm::Part {
public:
    struct Entry {
        Project project;
        std::vector<Diagnostic> warnings;
        Object build;  ///< See `Compiled::build`.
    };

    explicit Projects(vm::Runtime& /*runtime*/) {}

    void add(const types::Assembly* assembly, Entry entry) {
        const std::lock_guard lock(mutex_);
        entries_[assembly] = std::move(entry);
    }

    std::vector<Diagnostic> warnings_of(const types::Assembly* assembly) {
        const std::lock_guard lock(mutex_);
        const auto found = entries_.find(assembly);
        return found != entries_.end() ? found->second.warnings : std::vector<Diagnostic>();
    }

    std::string compiler_folder;

private:
    std::mutex mutex_;
    std::map<const types::Assembly*, Entry> entries_;
};

std::string name_of(const Project& project) {
    if (!project.name.empty()) return project.name;
    return project.sources.empty() ? files::stem(project.texts[0].path)
                                   : hosting::assembly_name_for(project.sources[0]);
}

hosting::Sources sources_of(const Project& project) {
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

    hosting::Sources sources(name_of(project), std::move(found));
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

/// The images of the host's assemblies, and of all that they depend on, since their APIs may expose those.
std::vector<std::span<const uint8_t>> visible_images(vm::Runtime& runtime, std::string_view except) {
    types::Loader& loader = runtime.loader();
    std::vector<types::Assembly*> visible;
    const auto add = [&](types::Assembly* assembly) {
        if (assembly == nullptr || assembly->is_in_framework() || !assembly->culture().empty()) return;
        if (loader.find_loaded(assembly->name()) != assembly) return;  // it is in another load context
        if (api::is_host_api(assembly->name())) return;
        if (!equal_ignoring_ascii_case(assembly->name(), except) && std::ranges::count(visible, assembly) == 0)
            visible.push_back(assembly);
    };
    {
        std::optional<vm::Entered> entered;  // so that no assembly is freed meanwhile
        if (loader.owners().has_collectible()) entered.emplace(runtime);
        for (types::Assembly* assembly : loader.assemblies()) add(assembly);
    }
    std::vector<std::span<const uint8_t>> images;
    for (size_t next = 0; next < visible.size(); ++next) {
        types::Assembly& assembly = *visible[next];
        images.push_back(assembly.image().pe().file());
        for (const metadata::Token reference : assembly.image().rows(metadata::Table::assembly_ref)) {
            const std::string_view name = assembly.image().identity_of(reference).name;
            if (!equal_ignoring_ascii_case(name, except)) add(assembly.find_dependency(name));
        }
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

void api::set_compiler_folder(vm::Runtime& runtime, std::string folder) {
    runtime.part<Projects>().compiler_folder = std::move(folder);
}

Assembly Runtime::compile(const Project& project) {
    vm::Runtime& runtime = state().runtime();
    const hosting::Sources sources = sources_of(project);
    const std::string& framework = runtime.loader().options().framework_directory;
    if (files::is_file(framework + '/' + sources.name + ".dll"))
        fail("a project cannot be named {}, as one of the framework's assemblies is", sources.name);
    for (const std::string& path : project.references) load(path);

    Projects& projects = runtime.part<Projects>();
    const auto compiler = api::Compiler::shared(framework, hosting::find_roslyn(framework, projects.compiler_folder));
    for (const std::string_view library : hosting::built_in_libraries_named_in(sources)) {
        if (runtime.loader().probe(library) == nullptr) load(built_in_image(library, *compiler));
    }
    std::vector<std::span<const uint8_t>> images = visible_images(runtime, sources.name);
    const std::vector<uint8_t> host_api = api_assembly();
    if (!host_api.empty()) images.emplace_back(host_api);
    api::Compiled compiled = compiler->compile(sources, images);
    if (compiled.image.empty()) hosting::fail_to_compile(sources.name, std::move(compiled.diagnostics));

    Assembly assembly = load(compiled.image, compiled.pdb);
    projects.add(Access::unwrap(assembly), {project, std::move(compiled.diagnostics), std::move(compiled.build)});
    return assembly;
}

bool Assembly::reload(const std::vector<SourceText>& /*texts*/) const {
    fail("reloading {} in place is not supported", name());
}

std::vector<Diagnostic> Assembly::warnings() const {
    return state_->runtime().part<Projects>().warnings_of(Access::unwrap(*this));
}

}  // namespace kiln
