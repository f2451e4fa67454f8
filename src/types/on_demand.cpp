#include "types/on_demand.hpp"

#include "types/loader_state.hpp"

namespace kiln::types {

void supply_on_demand(Assembly& assembly, TypeSupplier supplier) {
    LoaderState& state = assembly.loader().state();
    KILN_CHECK(state.on_demand_assembly == nullptr);
    state.on_demand_supplier = std::move(supplier);
    state.on_demand_assembly.store(&assembly, std::memory_order_release);
}

Type* find_on_demand(Assembly& assembly, std::string_view name_space, std::string_view name) {
    const LoaderState& state = assembly.loader().state();
    const bool has_supplier = state.on_demand_assembly.load(std::memory_order_acquire) == &assembly;
    return has_supplier ? state.on_demand_supplier(name_space, name) : nullptr;
}

}  // namespace kiln::types
