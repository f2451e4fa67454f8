#pragma once

#include "corelib/reflection/reflection.hpp"
#include "types/dynamic_assembly.hpp"

// What the natives of System.Reflection.Emit share.

namespace kiln::corelib {

/// The `QCallModule` of a `ModuleBuilder`.
struct QCallBuilder : QCallAssembly {
    types::DynamicAssembly& dynamic() const { return *assembly->dynamic(); }
    metadata::TableBuilder& tables() const { return dynamic().tables(); }
    const metadata::Image& image() const { return assembly->image(); }
};

/// Splits a full name at its last dot, as CoreCLR does: "a..b" is ".b" in "a".
inline metadata::TypeName split_type_name(std::string_view name) {
    size_t dot = name.rfind('.');
    if (dot == std::string_view::npos || dot == 0) return {"", name};
    if (name[dot - 1] == '.') --dot;
    return {name.substr(0, dot), name.substr(dot + 1)};
}

/// Makes a method a P/Invoke import. `flags` are `metadata::pinvoke_flags`.
void set_import(QCallBuilder module, Token method, std::string_view library, std::string_view entry_point,
                uint32_t flags);

/// Some attributes, such as `[Serializable]` and `[MarshalAs]`, stand for flags or for rows of other tables. If this is
/// one of them, sets those. Returns whether the attribute itself is still to be stored.
bool apply_pseudo_attribute(Thread& thread, QCallBuilder module, Token target, Token constructor,
                            metadata::Bytes value);

}  // namespace kiln::corelib
