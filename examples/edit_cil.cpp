// Finds the calls in a method, then builds a body and encodes it.
#include <iostream>
#include <kiln/inspect.hpp>
#include <kiln/sdk.hpp>

int main() {
    using namespace kiln::inspect;

    Assembly hello = Assembly::open(kiln::assembly_for("examples/hello.cs"));
    for (const Instruction& instruction : hello.methods("Program.<Main>$")[0].body()) {
        if (instruction.opcode == "call") std::cout << hello.name_of(std::get<Token>(instruction.operand)) << '\n';
    }

    Body body;
    body.append({"ldarg.0"});
    Instruction& done = body.append({"ret"});
    body.insert_before(done, {"brtrue", &done});
    body.insert_before(done, {"nop"});
    std::cout << text_of(body.encode_code(Branches::shortest));
}
