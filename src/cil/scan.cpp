#include "cil/scan.hpp"

namespace kiln::cil {
namespace {

/// Where decoding resumes: after an unknown opcode, or at the end if a known one was cut short.
uint32_t skip_damage(Bytes code, uint32_t offset) {
    unsigned number = code[offset++];
    if (number == two_byte_lead && offset < code.size()) number = 0x100 + code[offset++];
    return number < op_limit && op_table[number].size > 0 ? static_cast<uint32_t>(code.size()) : offset;
}

Scan::Line read_line(Bytes code, uint32_t offset) {
    try {
        return {decode(code, offset, false)};
    } catch (const InvalidProgram& error) {
        return {{.offset = offset, .next = skip_damage(code, offset)}, false, std::string(error.cause())};
    }
}

template <class Check>
void record_fault(std::string& fault, Check check) {
    try {
        check();
    } catch (const InvalidProgram& error) {
        fault = error.cause();
    }
}

}  // namespace

Scan scan(Bytes code, std::span<const ExceptionClause> clauses) {
    Scan result;
    std::vector<uint32_t> index_at(code.size() + 1, Body::no_instruction);
    result.lines.reserve(code.size() / 2);
    for (uint32_t offset = 0; offset < code.size(); offset = result.lines.back().instruction.next) {
        index_at[offset] = static_cast<uint32_t>(result.lines.size());
        result.lines.push_back(read_line(code, offset));
    }
    index_at.back() = static_cast<uint32_t>(result.lines.size());
    for (Scan::Line& line : result.lines) record_fault(line.fault, [&] { check_targets(line.instruction, index_at); });
    for (const ExceptionClause& clause : clauses) {
        record_fault(result.clause_faults.emplace_back(), [&] { resolve_clause(clause, index_at); });
    }
    return result;
}

}  // namespace kiln::cil
