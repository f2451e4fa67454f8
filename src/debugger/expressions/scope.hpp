#pragma once

#include <string>
#include <vector>

#include "debugger/expressions/syntax.hpp"
#include "debugger/values/value.hpp"

namespace kiln::debugger {

/// What the names in an expression stand for.
struct Scope {
    struct Variable {
        std::string name;
        Value value;
    };

    /// Hides any variable of that name.
    void add(std::string_view name, const Value& value);
    const Value* find(std::string_view name) const;

    /// Null if there is none. It looks in the types and namespaces around `type`, in the implicit usings, and then in
    /// every namespace of the program.
    Type* find_type(Workspace& workspace, const Syntax& name) const;

    std::vector<Variable> variables;  ///< with `this`
    Type* type = nullptr;             ///< whose members need no qualifier
    Method* method = nullptr;
};

}  // namespace kiln::debugger
