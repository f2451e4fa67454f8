// Finds the files that a program needs. It follows type references rather than assembly references: a facade such as
// netstandard.dll refers to the whole framework, but only the assemblies whose types are used are needed.

#include <algorithm>
#include <kiln/sdk.hpp>
#include <set>

#include "hosting/application.hpp"
#include "hosting/host_policy.hpp"
#include "hosting/installation.hpp"
#include "hosting/sources.hpp"
#include "os/conventions.hpp"
#include "os/files.hpp"
#include "os/shared_library.hpp"
#include "support/error.hpp"
#include "types/loader.hpp"

namespace kiln {
namespace {

using metadata::Table;

void load_referenced_types(types::Assembly& assembly, bool must_resolve) {
    for (const metadata::Token reference : assembly.image().rows(Table::type_ref)) {
        try {
            assembly.resolve_type(reference);
        } catch (const Error&) {
            if (must_resolve) throw;  // libraries often refer to optional or Windows-only assemblies
        }
    }
}

void add_if_present(std::set<std::string>& paths, const std::string& path) {
    if (files::is_file(path)) paths.insert(conventions::native_path(path));
}

void add_satellites(std::set<std::string>& paths, const std::string& root, const std::string& name) {
    for (const std::string& culture : files::list(root))
        add_if_present(paths, fmt::format("{}/{}/{}.resources.dll", root, culture, name));
}

bool is_in_framework(const std::string& path, const hosting::Application& application) {
    return std::ranges::count(application.frameworks, files::parent(path)) != 0;
}

void add_with_companions(std::set<std::string>& paths, const types::Assembly& assembly) {
    const std::string folder = files::parent(assembly.path()) + '/';
    const std::string stem = files::stem(assembly.path());
    paths.insert(assembly.path());
    for (const char* suffix : {".pdb", ".deps.json", ".runtimeconfig.json"})
        add_if_present(paths, folder + stem + suffix);
    if (assembly.is_corelib()) {
        for (const std::string& file : files_with_linked_functions()) add_if_present(paths, folder + file);
    }
    for (const metadata::Token reference : assembly.image().rows(Table::module_ref)) {
        const std::string name = files::name(assembly.image().module_ref(reference).name());
        if (hosting::is_host_policy(name)) continue;  // part of dotnet's own host, whose place kiln takes
        for (const std::string& file : library_file_names(name)) add_if_present(paths, folder + file);
    }
}

/// Whether a file of the framework is an assembly or a native library that one uses, and not part of CoreCLR.
bool is_library_file(const std::string& name) {
    for (const char* prefix :
         {"System.", "libSystem.", "Microsoft.CSharp.", "Microsoft.VisualBasic.", "Microsoft.Win32."}) {
        if (name.starts_with(prefix)) return true;
    }
    return name == "mscorlib.dll" || name == "netstandard.dll" || name == "WindowsBase.dll";
}

}  // namespace

RequiredFiles required_files(const std::string& assembly, const std::string& framework,
                             const std::vector<std::string>& further) {
    const std::string path = files::real_path(assembly);
    const hosting::Application application(path, find_framework(framework));
    types::Loader loader({.framework_directory = application.frameworks[0]});
    const types::Assembly* program = loader.load_file(path);
    application.add_to(loader);
    for (const std::string& listed : application.assemblies) loader.probe(files::stem(listed));
    for (const std::string& name : further) {
        if (loader.probe(name) == nullptr) fail("there is no assembly named {}", name);
    }

    std::set<std::string> paths;
    for (size_t next = 0; next < loader.assemblies().size(); ++next) {
        types::Assembly* loaded = loader.assemblies()[next];
        load_referenced_types(*loaded, loaded == program);
        add_with_companions(paths, *loaded);
        if (is_in_framework(loaded->path(), application)) continue;
        for (const std::string& root : {files::parent(loaded->path()), application.folder})
            add_satellites(paths, root, files::stem(loaded->path()));
    }
    for (const std::string& library : application.native_libraries) add_if_present(paths, library);
    for (const std::string& folder : application.frameworks) {
        for (const std::string& manifest : hosting::manifests_in(folder)) paths.insert(manifest);
    }

    RequiredFiles required;
    for (const std::string& file : paths) {
        if (is_in_framework(file, application)) {
            required.of_framework.push_back(file);
        } else {
            required.of_program.push_back(file.substr(application.folder.size() + 1));
        }
    }
    return required;
}

CompilerFiles compiler_files(const std::string& framework) {
    const std::string folder = find_framework(framework);
    const hosting::RoslynFolders roslyn = hosting::find_roslyn(folder);
    std::set<std::string> compiler;
    for (const char* name : hosting::roslyn_assemblies) compiler.insert(roslyn.assemblies + '/' + name);
    for (const std::string& name : hosting::all_generators()) add_if_present(compiler, roslyn.generators + '/' + name);

    CompilerFiles needed{{compiler.begin(), compiler.end()}, hosting::manifests_in(folder)};
    for (const std::string& name : files::list(folder)) {
        if (is_library_file(name)) needed.of_framework.push_back(folder + '/' + name);
    }
    return needed;
}

}  // namespace kiln
