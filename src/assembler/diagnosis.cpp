// Zydis reports only that an instruction cannot be encoded. To find the cause, this changes one thing at a time and
// tries again.

#include <algorithm>
#include <string>

#include "assembler/encoder.hpp"
#include "assembler/registers.hpp"
#include "disasm/decoder.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace kiln::assembler {
namespace {

using x86::Operand;
using x86::RegisterKind;

std::string form_of(const Operand& operand) {
    if (operand.kind == Kind::reg) return std::string(class_name(operand.reg));
    if (operand.kind != Kind::memory) return operand.kind == Kind::label ? "label" : "imm";
    return operand.size == 0 ? "m" : fmt::format("m{}", 8 * operand.size);
}

std::string form_of(const Statement& statement) {
    std::string form;
    for (const Operand& operand : statement.list()) form += (form.empty() ? "" : ", ") + form_of(operand);
    return form;
}

/// True if the statement has an encoding once `change` has been applied to each operand.
template <class Change>
bool works_after(Statement statement, Change change) {
    for (Operand& operand : statement.list()) change(operand);
    const Operand* memory = statement.find(Kind::memory);
    return memory && memory->size == 0 ? possible_sizes(statement).count != 0 : try_encode(statement).has_value();
}

void blame_prefixes(Statement statement, std::string_view name) {
    statement.prefixes = {};
    if (works_after(statement, [](Operand&) {})) fail("`{}` cannot take that prefix with these operands", name);
}

void blame_decorations(Statement statement, std::string_view name) {
    statement.rounding.reset();
    if (works_after(statement, [](Operand&) {})) fail("`{}` has no such rounding mode with these operands", name);
    auto undecorate = [](Operand& operand) {
        if (operand.broadcasts) operand.size = 0;
        operand.write_mask = {};
        operand.zeroes = operand.broadcasts = false;
    };
    if (works_after(statement, undecorate)) fail("`{}` cannot take that mask or broadcast with these operands", name);
}

void blame_immediate(const Statement& statement, std::string_view name) {
    const Operand* immediate = statement.find(Kind::immediate);
    auto shrink = [](Operand& operand) { operand = operand.kind == Kind::immediate ? Operand(1) : operand; };
    if (!immediate || !works_after(statement, shrink)) return;
    fail("{:#x} does not fit the immediate of `{} {}`", statement.list().back().address.displacement, name,
         form_of(statement));
}

void blame_memory(const Statement& statement, std::string_view name) {
    const Operand* memory = statement.find(Kind::memory);
    if (!memory) return;
    if (MemorySizes possible = possible_sizes(statement); possible.count != 0) {
        fail("`{}` takes {} bytes of memory here, not {}", name, possible.sizes[0], memory->size);
    }
    auto simplify = [](Operand& operand) {
        operand.address = operand.kind == Kind::memory ? x86::rax : operand.address;
    };
    if (!works_after(statement, simplify)) return;
    if (!fits_i32(memory->address.displacement)) fail("a 64-bit address has to be loaded into a register first");
    fail("`{}` cannot address memory through those registers", name);
}

void blame_high_byte(const Statement& statement) {
    auto lower = [](Operand& operand) {
        operand.reg = operand.reg.kind == RegisterKind::gp8_high ? x86::al : operand.reg;
    };
    if (works_after(statement, lower)) fail("ah, bh, ch and dh cannot be used with a register that needs a REX prefix");
}

void blame_register_sizes(const Statement& statement, std::string_view name) {
    const Operand* first = statement.find(Kind::reg);
    if (!first) return;
    auto match = [&](Operand& operand) {
        bool alike = is_general(first->reg) ? is_general(operand.reg) : is_vector(first->reg) && is_vector(operand.reg);
        if (alike && size_of(operand.reg) != size_of(first->reg)) operand.reg = first->reg;
    };
    if (works_after(statement, match)) fail("the operands of `{} {}` differ in size", name, form_of(statement));
}

}  // namespace

void fail_to_encode(const Statement& statement) {
    std::string_view name = disasm::mnemonic_name(statement.mnemonic());
    blame_immediate(statement, name);
    blame_high_byte(statement);
    blame_prefixes(statement, name);
    blame_decorations(statement, name);
    blame_memory(statement, name);
    blame_register_sizes(statement, name);
    if (statement.count == 0) fail("x86-64 has no `{}` without operands", name);
    fail("x86-64 has no `{} {}`", name, form_of(statement));
}

}  // namespace kiln::assembler
