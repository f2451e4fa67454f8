// Follows type references rather than assembly references: a facade such as netstandard.dll refers to the whole
// framework, but leads only to the assemblies whose types are used.

#include <kiln/sdk.hpp>
#include <set>

#include "api/application.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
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
    if (files::is_file(path)) paths.insert(path);
}

void add_with_companions(std::set<std::string>& paths, const types::Assembly& assembly) {
    const std::string folder = files::parent(assembly.path()) + '/';
    const std::string stem = files::stem(assembly.path());
    paths.insert(assembly.path());
    for (const char* suffix : {".pdb", ".deps.json", ".runtimeconfig.json"})
        add_if_present(paths, folder + stem + suffix);
    for (const std::string& culture : files::list(folder)) {
        if (culture.find('.') == std::string::npos)
            add_if_present(paths, folder + culture + '/' + stem + ".resources.dll");
    }
    for (const metadata::Token reference : assembly.image().rows(Table::module_ref)) {
        const std::string name = files::name(assembly.image().module_ref(reference).name());
        if (name == "libhostpolicy") continue;  // part of dotnet's own host, whose place kiln takes
        for (const std::string& file : {name, name + ".so", "lib" + name + ".so"}) add_if_present(paths, folder + file);
    }
}

}  // namespace

RequiredFiles required_files(const std::string& assembly, const std::string& framework,
                             const std::vector<std::string>& further) {
    const std::string path = files::real_path(assembly);
    const std::string folder = files::parent(path) + '/';
    types::Loader loader({.framework_directory = framework});
    const types::Assembly* program = loader.load_file(path);
    api::add_dependencies(loader, path);
    for (const std::string& name : further) {
        if (loader.probe(name) == nullptr) fail("there is no assembly named {}", name);
    }

    std::set<std::string> paths;
    for (size_t next = 0; next < loader.assemblies().size(); ++next) {
        types::Assembly* loaded = loader.assemblies()[next];
        load_referenced_types(*loaded, loaded == program);
        add_with_companions(paths, *loaded);
    }
    for (const std::string& library : api::dependencies_of(path).native) add_if_present(paths, folder + library);
    std::set<std::string> frameworks = {framework};
    for (const std::string& other : api::further_frameworks(path, framework)) {
        frameworks.insert(other);
        add_if_present(paths, other + '/' + files::name(files::parent(other)) + ".deps.json");
    }

    RequiredFiles required;
    for (const std::string& file : paths) {
        if (file.starts_with(folder) && !frameworks.contains(files::parent(file))) {
            required.of_program.push_back(file.substr(folder.size()));
        } else {
            required.of_framework.push_back(file);
        }
    }
    return required;
}

}  // namespace kiln
