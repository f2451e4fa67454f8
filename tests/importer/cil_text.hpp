#pragma once

// A small assembler for the importer's text tests, which needs neither ilasm nor an assembly. One case is one static
// method, with an instruction or a directive on each line, and `;` before a comment:
//
//     method int32 (int32[], System.Nullable`1<int64>)
//     locals int32, object
//     try L0 L1 catch System.Exception L1 L2      ; or: finally L1 L2, fault L1 L2, filter L3 L1 L2
//     L0: ldarg.0
//         call System.Math::Max(int32, int32)
//         ldfld System.ValueTuple`2<int32, int64>::Item1
//
// Named types are those of CoreLib. Opcodes are spelt as by ildasm.

#include <string>

#include "vm/calls/stub_builder.hpp"

namespace kiln::importer {

/// `text` must outlive the runtime. The body is assembled when it is first imported. Throws `Error` for bad text.
types::Method* method_from_text(vm::Runtime& runtime, const std::string& text);

}  // namespace kiln::importer
