#include "cli/input.hpp"

#include <cstdio>
#include <kiln/debugger.hpp>
#include <kiln/sdk.hpp>

#include "os/files.hpp"
#include "support/error.hpp"

namespace kiln::cli {

std::string text_from(const std::string& argument) {
    constexpr size_t max_mebibytes = 64;
    if (argument != "-") {
        const bool looks_like_path = argument.find('.') != std::string::npos;
        if (looks_like_path && files::is_file(argument))
            fail("{0} is a file: to read it, give `-` in its place, and `< {0}`", argument);
        return argument;
    }
    std::string text;
    char buffer[4096];
    while (!std::feof(stdin)) {
        text.append(buffer, std::fread(buffer, 1, sizeof buffer, stdin));
        if (std::ferror(stdin)) fail("cannot read standard input");
        if (text.size() > max_mebibytes << 20) fail("the text is longer than {} MiB", max_mebibytes);
    }
    return text;
}

bool is_program(std::string_view argument) {
    return files::has_extension(argument, ".dll") || files::has_extension(argument, ".cs") ||
           files::has_extension(argument, ".csproj");
}

std::string assembly_from(const std::string& program, bool is_for_debugging) {
    const auto build = [&] { return is_for_debugging ? debuggable_assembly_for(program) : assembly_for(program); };
    if (files::is_directory(program)) return build();
    for (const char* suffix : {".sln", ".slnx", ".fs", ".fsx", ".vb"}) {
        if (files::has_extension(program, suffix))
            fail("kiln does not build {} files: give a project file, or the .dll that `dotnet build` writes", suffix);
    }
    if (!is_program(program) && files::is_file(program + ".dll"))
        fail("{0} is not the assembly: give {0}.dll", program);
    return build();
}

}  // namespace kiln::cli
