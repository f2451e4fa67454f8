#pragma once

#include <Zydis/MetaInfo.h>

#include <string_view>

namespace kiln::assembler {

/// The name of a feature that instructions of `set` need and that this processor, or its system, lacks; else empty.
std::string_view missing_feature(ZydisISASet set);

}  // namespace kiln::assembler
