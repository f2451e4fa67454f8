#pragma once

#include "cil/method_text.hpp"
#include "cil/page.hpp"
#include "metadata/source_files.hpp"

namespace kiln::cil {

struct BodyStyle {
    bool show_bytes = false;
    /// Source lines to interleave, with the files that they are in.
    std::span<const metadata::SequencePoint> points;
    metadata::SourceFiles* sources = nullptr;
};

/// `.maxstack` and `.locals`.
void list_frame(Page& page, const MethodText& method);
/// The instructions, with the exception regions as blocks around them or, failing that, as directives after them.
void list_code(Page& page, const MethodText& method, const BodyStyle& style);

}  // namespace kiln::cil
