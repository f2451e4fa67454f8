#pragma once

#include <string>
#include <vector>

#include "types/loader.hpp"

// Finds types and methods by their C# names. If nothing matches, these throw an `Error` that lists what exists.

namespace kiln::api {

/// "Game.World.Tile", "Outer+Inner", "int[]", "Dictionary<string, Game.Item>". Looks in `scope`, then in the assemblies
/// that it refers to, then in CoreLib. The namespace may be left out where that is unambiguous.
types::Type* find_type(types::Assembly& scope, std::string_view name);

/// Null instead of an error if there is no such type.
types::Type* try_find_type(types::Assembly& scope, std::string_view name);

/// The overloads that `name` ("Add", "Parse<int>") stands for in a type and its bases, most derived first.
std::vector<types::Method*> methods_named(types::Type* type, std::string_view name, bool is_static);
/// The same with type arguments looked up in `scope`. `type` may be null.
std::vector<types::Method*> methods_named(types::Assembly& scope, types::Type* type, std::string_view name,
                                          bool is_static);

/// If the type has no method of this name, searches its interfaces, to find explicit and default implementations.
std::vector<types::Method*> instance_methods_named(types::Type* type, std::string_view name);

/// The static overloads of "Namespace.Type.Method", of which there is at least one.
std::vector<types::Method*> find_functions(types::Assembly& scope, std::string_view name);

/// One indented line for each method, to end a message with.
std::string list_of(const std::vector<types::Method*>& methods);

}  // namespace kiln::api
