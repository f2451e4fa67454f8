#pragma once

// Child processes that something else has started.

namespace kiln {

/// A descriptor that becomes readable when the process ends, or -1.
int open_process_descriptor(int process_id);

/// Does not reap it. Also true if something else has.
bool child_has_ended(int process_id);

/// Takes the descriptor, which unlike an id can never name another process.
void kill_and_reap(int process_descriptor);

/// The same by id, for kernels without such descriptors. Does nothing if something else has reaped the child.
void kill_child(int process_id);

}  // namespace kiln
