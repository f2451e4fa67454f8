// The one C function of the bridge that its list does not define.

#include <kiln/detail/bridge.hpp>

#include "api/guarded_call.hpp"

namespace kiln::detail {

KILN_API Registers KILN_SYMBOL(call_in_registers)(uint64_t a, uint64_t b, uint64_t c, uint64_t d,
                                                  const Binding* binding, double w, double x, double y, double z,
                                                  kiln_error** error) noexcept {
    return api::guarded_call_in_registers(a, b, c, d, binding, w, x, y, z, error);
}

}  // namespace kiln::detail
