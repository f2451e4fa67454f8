#include "abi/scalar_placer.hpp"
#include "backend/backend.hpp"

namespace kiln::backend {

namespace {

/// Calls `visit` with the index of each value and the word of `registers` that holds it. Returns the stack words used.
template <class AnyRegisters, class Visit>
uint64_t for_each_word(std::span<const ir::Type> types, AnyRegisters& registers, Visit visit) {
    constexpr size_t integer_limit = abi::ScalarPlacer(abi::managed_abi).registers_left(abi::Bank::integer);
    constexpr size_t float_limit = abi::ScalarPlacer(abi::managed_abi).registers_left(abi::Bank::floating);
    size_t integers = 0;
    size_t floats = 0;
    size_t stacked = 0;
    for (size_t i = 0; i < types.size(); ++i) {
        if (ir::is_integer(types[i])) {
            visit(i, integers < integer_limit ? registers.integers[integers++] : registers.stack[stacked++]);
        } else {
            visit(i, floats < float_limit ? registers.floats[floats++] : registers.stack[stacked++]);
        }
    }
    return stacked;
}

}  // namespace

void pack_arguments(const ir::Signature& signature, const uint64_t* arguments, Registers& registers) {
    registers.stack_count =
        for_each_word(signature.parameters, registers, [&](size_t i, uint64_t& word) { word = arguments[i]; });
}

void unpack_arguments(const ir::Signature& signature, const Registers& registers, uint64_t* arguments) {
    for_each_word(signature.parameters, registers, [&](size_t i, uint64_t word) { arguments[i] = word; });
}

void pack_results(const ir::Signature& signature, const uint64_t* results, Registers& registers) {
    for_each_word(signature.results, registers, [&](size_t i, uint64_t& word) { word = results[i]; });
}

void unpack_results(const ir::Signature& signature, const Registers& registers, uint64_t* results) {
    for_each_word(signature.results, registers, [&](size_t i, uint64_t word) { results[i] = word; });
}

}  // namespace kiln::backend
