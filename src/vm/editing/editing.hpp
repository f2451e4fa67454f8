#pragma once

#include <functional>
#include <vector>

#include "metadata/edit.hpp"
#include "vm/runtime.hpp"

namespace kiln::vm {

struct AppliedEdit {
    metadata::Edit edit;
    std::vector<Method*> initializers;  ///< those of the edit, for each class whose statics are in use
};

/// Edits an editable assembly. With the world stopped, `write` adds to the image and says what else must change. This
/// then installs the new bodies and retires all code that had the old ones. Frames that are running finish on theirs.
AppliedEdit apply_edit(Thread& thread, types::Assembly& assembly,
                       const std::function<metadata::Edit(const metadata::Image&)>& write);

/// What follows a reload, all of it managed code: clears the caches of reflection, initialises the new static fields,
/// and calls the `MetadataUpdateHandler`s.
void announce_edit(Thread& thread, types::Assembly& assembly, const AppliedEdit& applied);

/// Calls `types::allow_all_edits` if the options or the environment ask for it.
void allow_requested_edits(types::Loader& loader, const Options& options);

}  // namespace kiln::vm
