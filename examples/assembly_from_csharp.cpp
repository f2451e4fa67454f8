// Gives C# an assembler: the script calls the machine code directly, as a `delegate* unmanaged`.

#include <kiln/assembler.hpp>
#include <kiln/runtime.hpp>

int main() {
    std::vector<kiln::x86::Function<void()>> functions;  // they own their code
    kiln::Runtime runtime;
    runtime.bind("Assemble",
                 [&](std::string_view text) { return functions.emplace_back(kiln::assemble<void()>(text)).get(); });
    return runtime.load("examples/assembly_from_csharp.cs").run();
}
