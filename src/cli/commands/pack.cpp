#include "cli/program.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/loaded_code.hpp"

namespace kiln::cli {
namespace {

/// Every Linux system has its own C library, and it must match the system's loader.
bool is_part_of_libc(const std::string& name) {
    for (const char* prefix : {"ld-", "libc.", "libm.", "libdl.", "libpthread.", "librt."}) {
        if (name.starts_with(prefix)) return true;
    }
    return false;
}

void copy_to(const std::string& from, const std::string& to) {
    files::make_directories(files::parent(to));
    const bool is_in_place = files::is_file(to) && files::real_path(to) == files::real_path(from);
    if (!is_in_place) files::copy(from, to);
}

int pack(Arguments& arguments) {
    std::string program, output;
    std::vector<std::string> further;
    arguments.add("PROGRAM", &program, "A .dll, or a .cs file").required();
    arguments.add("-o,--output", &output, "The folder to write").required();
    arguments.add("--include", &further, "Assemblies that the program loads only by reflection");
    arguments.parse();

    const std::string assembly = files::real_path(assembly_for(program));
    const RequiredFiles required = required_files(assembly, find_framework(packed_framework()), further);
    files::make_directories(output);
    for (const std::string& file : required.of_program)
        copy_to(files::parent(assembly) + '/' + file, output + '/' + file);
    for (const std::string& file : required.of_framework) copy_to(file, output + "/framework/" + files::name(file));
    copy_to(files::executable_path(), output + "/kiln");
    for (const std::string& library : loaded_libraries()) {
        if (!is_part_of_libc(files::name(library))) copy_to(library, output + '/' + files::name(library));
    }
    print(fmt::format("Packed with {} framework files. Run: {}/kiln run {}/{}\n", required.of_framework.size(), output,
                      output, files::name(assembly)));
    return 0;
}

}  // namespace

extern const Command pack_command{"Write a folder that runs a program where .NET is not installed", pack};

}  // namespace kiln::cli
