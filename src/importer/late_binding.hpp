#pragma once

#include "cil/decoder.hpp"
#include "importer/environment.hpp"
#include "importer/item.hpp"

namespace kiln::importer {

/// On `dotnet`, ReadyToRun code loads a class only when it reaches an instruction that needs it. So it may name a class
/// of a missing assembly, or of one that it makes available itself. In such a method, a reference to a class that is
/// not loaded is held as an `Object`, and an instruction that needs the class is moved to a stub of its own.
class LateBinding {
public:
    LateBinding(Environment& environment, Method* source) : environment_(environment), source_(source) {}

    /// The method whose CIL `method` runs, if that is ReadyToRun code which may name other assemblies; else null.
    static Method* source_of(Environment& environment, Method* method);

    const types::Signature& signature() const;
    std::span<const types::Local> locals(Arena& arena) const;
    Type* type_of(Field* field) const;

    /// A static method that does what `instruction` does to `stack`. Null if all that it names is loaded, or if it
    /// needs the layout of a type, which `dotnet` also loads before the method starts.
    Method* stub_for(const cil::Instruction& instruction, std::span<const Item> stack) const;

private:
    Environment& environment_;
    Method* source_;
};

}  // namespace kiln::importer
