#include <cstdio>
#include <set>

#include "cli/input.hpp"
#include "cli/program.hpp"
#include "os/conventions.hpp"
#include "os/files.hpp"
#include "os/packing.hpp"
#include "os/strip.hpp"
#include "os/subprocess.hpp"
#include "support/error.hpp"

namespace kiln::cli {
namespace {

void copy_to(const std::string& from, const std::string& to) {
    files::make_directories(files::parent(to));
    const bool is_in_place = files::is_file(to) && files::real_path(to) == files::real_path(from);
    if (!is_in_place) files::copy(from, to);
}

std::string packed_command(const std::string& output) {
    return fmt::format("{}/kiln{}", output, conventions::executable_suffix);
}

void pack_command_itself(const std::string& output) {
    const std::string self = files::executable_path(), packed = packed_command(output);
    if (files::is_file(packed) && files::real_path(packed) == self) return;
    files::copy(self, packed);  // for its permissions
    files::write(packed, stripped(files::read(self)));
    for (const std::string& library : libraries_to_pack()) copy_to(library, output + '/' + files::name(library));
}

void pack_notices(const std::string& folder) {
    const std::vector<std::string> notices = framework_notices(packed_framework());
    for (const std::string& file : notices) copy_to(file, folder + files::name(file));
    if (notices.empty())
        fmt::print(stderr, "kiln: this .NET has no LICENSE.txt: add its licence and notices to {} yourself\n", folder);
}

/// A cache in the framework's own folder is one that is shipped.
void fill_cache(const std::string& output, const std::string& program, const std::vector<std::string>& words) {
    std::vector<std::string> command{packed_command(output), "run", program};
    command.insert(command.end(), words.begin(), words.end());
    const std::string framework = files::real_path(output + "/framework");
    const ProcessResult run = run_process(command, {"KILN_CACHE=" + framework});
    if (run.status != 0) fail("the run that fills the cache ended with status {}:\n{}", run.status, run.output);
    if (!files::is_directory(framework + "/code")) fail("the run that fills the cache saved none");
}

int pack(Arguments& arguments) {
    std::string program, output;
    std::vector<std::string> further, words;
    bool with_compiler = false, fills_cache = false;
    arguments.add("PROGRAM", &program, program_help);
    arguments.add("-o,--output DIR", &output, "The folder to write").required();
    arguments.add("--include NAME", &further, "Assemblies that the program loads only by reflection");
    arguments.add("--compiler", &with_compiler, "Add the C# compiler and the whole class library; PROGRAM is optional");
    arguments.add("--fill-cache", &fills_cache, "Run the program once, and ship the code that kiln made for it");
    arguments.add("--args ARG", &words, "The program's own arguments, for --fill-cache");
    arguments.parse();
    if (fills_cache && program.empty()) fail("--fill-cache needs a PROGRAM");
    if (!fills_cache && !words.empty()) fail("--args needs --fill-cache");
    if (program.empty() && !with_compiler) fail("PROGRAM is required, unless --compiler is given");

    const std::string assembly = program.empty() ? "" : files::real_path(assembly_from(program));
    const RequiredFiles required =
        program.empty() ? RequiredFiles() : required_files(assembly, packed_framework(), further);
    const CompilerFiles compiler = with_compiler ? compiler_files(packed_framework()) : CompilerFiles();
    std::set<std::string> of_framework(required.of_framework.begin(), required.of_framework.end());
    of_framework.insert(compiler.of_framework.begin(), compiler.of_framework.end());

    const std::string framework = output + "/framework/";
    files::make_directories(output);
    for (const std::string& file : required.of_program)
        copy_to(files::parent(assembly) + '/' + file, output + '/' + file);
    for (const std::string& file : of_framework) copy_to(file, framework + files::name(file));
    for (const std::string& file : compiler.of_compiler) copy_to(file, framework + "compiler/" + files::name(file));
    pack_notices(framework);
    pack_command_itself(output);
    if (fills_cache) fill_cache(output, output + '/' + files::name(assembly), words);
    print(fmt::format("Packed with {} framework files. Run: {} run {}\n", of_framework.size(),
                      shell_word(packed_command(output)),
                      program.empty() ? "PROGRAM" : shell_word(output + '/' + files::name(assembly))));
    return 0;
}

}  // namespace

extern const Command pack_command{"Write a folder that runs a program where .NET is not installed", pack};

}  // namespace kiln::cli
