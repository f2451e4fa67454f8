// Vector operations. Each runs a short machine-code routine that the host generates on first use, so that the
// interpreter needs no implementation of its own.

#include <kiln/x86/function.hpp>

#include "abi/scalar_placer.hpp"
#include "interp/step.hpp"
#include "interp/translator.hpp"

namespace kiln::interp {

namespace {

[[gnu::noinline]] ir::VectorRoutine find_routine(VectorSite& site, std::byte* base) {
    ir::VectorRoutine routine = activation(base).host->vector_routine(site.operation);
    site.routine.store(routine, std::memory_order_release);
    return routine;
}

}  // namespace

Ip handlers::vector(Ip ip, std::byte* base) {
    VectorSite& site = *ip->wide<VectorSite*>();
    ir::VectorRoutine routine = site.routine.load(std::memory_order_acquire);
    if (routine == nullptr) routine = find_routine(site, base);
    // It is compiled like a managed method.
    using Routine = x86::detail::FunctionPointer<abi::managed_abi, void, void*, const void*, const void*, const void*>;
    reinterpret_cast<Routine::Type>(reinterpret_cast<void*>(routine))(base + ip->to, base + site.operands[0],
                                                                      base + site.operands[1], base + site.operands[2]);
    return go(ip + 1, base);
}

void Translator::emit_vector(ir::Value value, const ir::Inst& inst) {
    VectorSite* site = arena_.make<VectorSite>(ir::VectorOperation{inst.imm, inst.aux, inst.type});
    std::span<const ir::Value> operands = function_.operands(value);
    for (size_t i = 0; i < operands.size(); ++i) {
        site->operation.operands[i] = function_[operands[i]].type;
        site->operands[i] = use(operands[i]);
    }
    define(value, Instruction{handlers::vector}.with_wide(site));
}

}  // namespace kiln::interp
