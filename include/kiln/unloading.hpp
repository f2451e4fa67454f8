#pragma once

#include <kiln/detail/linkage.hpp>
#include <string>
#include <vector>

namespace kiln {

class Runtime;

/// A collectible `AssemblyLoadContext` that has been told to unload, but is still alive.
struct LingeringContext {
    std::string name;  ///< Empty if it has none.
    std::vector<std::string> assemblies;
    /// A shortest chain of references that keeps it alive: first the root, then each object, in words.
    std::vector<std::string> path;

    /// All of the above, in lines that each end with a newline.
    std::string to_string() const;
};

/// Collects and runs finalizers, and explains each context that should then have gone. It stops the runtime's threads
/// while it searches the heap, once for each such context.
std::vector<LingeringContext> lingering_contexts(const Runtime& runtime);

}  // namespace kiln

#ifdef KILN_SHARED
#include <kiln/detail/bridge/unloading.hpp>
#endif
