#include <fmt/core.h>

#include <kiln/inspect.hpp>

#include "cli/input.hpp"
#include "cli/program.hpp"
#include "os/files.hpp"

namespace kiln::cli {
namespace {

struct Request {
    std::string program;
    std::string pattern = "*";
    bool run = false;
    std::vector<std::string> arguments;
    double timeout = 0;
    inspect::CompileOptions compile;
    inspect::CompilationTextOptions text;
    bool json = false;
    std::optional<std::string> html;
};

void print_aside(std::string_view text) { fmt::print(stderr, "{}", text); }

/// Runs the program to collect a profile, which is useful even if the program fails.
void warm_up(const Assembly& assembly, const Request& request) {
    try {
        assembly.run(request.arguments);
    } catch (const ScriptError& error) {
        print_aside("Unhandled exception. " + error.trace() + '\n');
    } catch (const Interrupted&) {
        print_aside(fmt::format("kiln: stopped the program after {} s\n", request.timeout));
    } catch (const Exited& exited) {
        if (exited.code() != 0) print_aside(fmt::format("kiln: the program exited with {}\n", exited.code()));
    }
}

void show(const std::vector<inspect::Compilation>& methods, const Request& request) {
    if (request.html) files::write(*request.html, inspect::html_of(methods, files::name(request.program)));
    if (request.json) print(inspect::json_of(methods));
    if (request.html || request.json) return;
    for (const inspect::Compilation& method : methods) {
        print((&method == methods.data() ? "" : "\n") + inspect::text_of(method, request.text));
    }
}

int jit(Arguments& arguments) {
    Request request;
    arguments.add("PROGRAM", &request.program, "A .dll, or a .cs file").required();
    arguments.add("PATTERN", &request.pattern,
                  "A glob over Namespace.Type.Method, or a name such as 'List<int>.Add' or 'Math.Max(int, int)'");
    arguments.add("--run", &request.run,
                  "Run the program first, with its output on standard error, and use its profile");
    arguments.add("--args ARG", &request.arguments, "The program's own arguments, for --run");
    arguments.add("--timeout SECONDS", &request.timeout, "Stop the program after this many seconds, for --run");
    arguments.add("--source", &request.text.show_source, "Interleave source lines from the portable PDB");
    arguments.add("--il", &request.text.show_cil, "Interleave CIL");
    arguments.add("--bytes", &request.text.show_bytes, "Show each instruction's encoding");
    arguments.add("--inlining", &request.text.show_inlining, "List what was inlined, and why other calls were not");
    arguments.add("--ir PASS", &request.compile.ir_after, "Print the IR after this pass: import, simplify, ... or all");
    arguments.add("--json", &request.json, "Print one JSON document");
    arguments.add("--html FILE", &request.html, "Write one page with source, CIL and machine code side by side");
    arguments.parse();
    if (!request.run && (!request.arguments.empty() || request.timeout > 0))
        throw Error("--args and --timeout need --run");

    Runtime runtime({
        .framework = packed_framework(),
        .call_timeout = std::chrono::duration<double>(request.timeout),
        .output = print_aside,
        .properties = properties_of(assembly_from(request.program), packed_framework()),
    });
    const Assembly assembly = runtime.load(request.program);
    if (request.run) warm_up(assembly, request);
    const std::vector<inspect::Compilation> methods = inspect::compile(assembly, request.pattern, request.compile);
    if (methods.size() == 1 && !methods[0].error.empty()) throw Error(methods[0].error);
    show(methods, request);
    return 0;
}

}  // namespace

extern const Command jit_command{"List the machine code that the JIT makes of some methods", jit};

}  // namespace kiln::cli
