#include "backend/target.hpp"

#include "backend/x64/emit/emitter.hpp"
#include "backend/x64/select/selector.hpp"

namespace kiln::backend::target {

const Convention& convention() { return x64::convention; }

void select_instructions(Selection& selection) { x64::Selector(selection).run(); }

CompiledCode emit_code(Selection& selection) { return x64::Emitter(selection).run(); }

}  // namespace kiln::backend::target
