#include <algorithm>
#include <cctype>
#include <cstring>

#include "cli/input.hpp"
#include "cli/program.hpp"
#include "os/files.hpp"
#include "os/loaded_code.hpp"
#include "support/error.hpp"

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

/// The path as it must be typed into a shell.
std::string shell_word(const std::string& path) {
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) || c >= 0x80 || std::strchr("/._-+", c); };
    if (std::ranges::all_of(path, is_plain)) return path;
    std::string quoted = "'";
    for (const char c : path) quoted += c == '\'' ? "'\\''" : std::string(1, c);
    return quoted + '\'';
}

int pack(Arguments& arguments) {
    std::string program, output;
    std::vector<std::string> further;
    arguments.add("PROGRAM", &program, "A .dll, or a .cs file").required();
    arguments.add("-o,--output DIR", &output, "The folder to write").required();
    arguments.add("--include NAME", &further, "Assemblies that the program loads only by reflection");
    arguments.parse();

    const std::string assembly = files::real_path(assembly_from(program));
    const RequiredFiles required = required_files(assembly, packed_framework(), further);
    files::make_directories(output);
    for (const std::string& file : required.of_program)
        copy_to(files::parent(assembly) + '/' + file, output + '/' + file);
    for (const std::string& file : required.of_framework) copy_to(file, output + "/framework/" + files::name(file));
    copy_to(files::executable_path(), output + "/kiln");
    for (const std::string& library : loaded_libraries()) {
        if (!is_part_of_libc(files::name(library))) copy_to(library, output + '/' + files::name(library));
    }
    print(fmt::format("Packed with {} framework files. Run: {} run {}\n", required.of_framework.size(),
                      shell_word(output + "/kiln"), shell_word(output + '/' + files::name(assembly))));
    return 0;
}

}  // namespace

extern const Command pack_command{"Write a folder that runs a program where .NET is not installed", pack};

}  // namespace kiln::cli
