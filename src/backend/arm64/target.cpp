#include "backend/target.hpp"

#include <optional>
#include <utility>

#include "backend/arm64/emit/emitter.hpp"
#include "backend/arm64/select/selector.hpp"

namespace kiln::backend::target {

const Convention& convention() { return arm64::convention; }

void select_instructions(Selection& selection) {
    arm64::hoist_displacements(selection);
    arm64::Selector(selection).run();
}

CompiledCode emit_code(Selection& selection) {
    const bool is_stressed = selection.options.few_registers;
    arm64::Reach reach{is_stressed, is_stressed, is_stressed};
    for (;;) {
        arm64::Emitter emitter(selection, reach);
        if (std::optional<CompiledCode> code = emitter.run()) return std::move(*code);
        reach = emitter.reach();
    }
}

}  // namespace kiln::backend::target
