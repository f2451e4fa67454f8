#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/function.hpp"

namespace kiln::opt {

/// What the passes may ask of the runtime.
class Oracle {
public:
    /// What `lookup` gives for these constants. False if finding out would throw.
    virtual bool lookup(void* type, void* key, uintptr_t& value) = 0;
    /// The instance fields of a class or box, at their offsets in the object, for replacing it with scalars.
    virtual const ir::Layout* object_layout(void* type) = 0;
    /// Called after each pass. It may end the optimisation by throwing.
    virtual void checkpoint() {}

protected:
    ~Oracle() = default;
};

struct Options {
    Oracle* oracle = nullptr;
    bool verify = false;          // after every pass
    std::string_view skip;        // the name of an optional pass to leave out
    std::string_view dump_after;  // the name of a pass, or "all"
    std::string* dump = nullptr;  // where those listings go
    bool minimal = false;         // runs only what the backend needs
};

/// Takes the importer's output and leaves what `backend::compile` takes: no unreachable block, and weights set.
void optimize(ir::Function& function, const Options& options);

/// What `Options::dump_after` takes, in order of first use: "import", then the passes.
std::vector<std::string_view> stage_names();

/// Runs only the first pass of that name, with its follow-ups. Throws `Error` if there is none.
void run_pass(ir::Function& function, std::string_view name, const Options& options);

}  // namespace kiln::opt
