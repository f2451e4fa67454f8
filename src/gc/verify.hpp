#pragma once

namespace kiln::gc {

class FinalizationQueue;
class HandleTable;
class Space;

// These throw `InternalError` at the first fault.

/// Before a collection: every reference from an old object to a young one lies under a dirty card.
void verify_barriers(const Space& space);

/// After a collection: old objects refer only to the starts of old objects, and the blocks' totals are right.
void verify_marks(const Space& space);

/// After a collection: handles and the finalization queue refer only to the starts of old objects.
void verify_roots(const Space& space, HandleTable& handles, FinalizationQueue& finalization);

}  // namespace kiln::gc
