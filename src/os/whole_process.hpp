#pragma once

// What only the owner of the process may do.

namespace kiln {

/// Allows as many open files as the hard limit does.
void raise_descriptor_limit();

/// `malloc` reserves addresses for each thread that calls it. Under `ulimit -v`, this keeps that to a small share.
void fit_malloc_to_address_space();

/// Ends the process as C's `exit` does: exit handlers run and streams are flushed. Any number of threads may call it;
/// the first decides the status, and the others wait. Threads run on meanwhile, so no static object that they use may
/// have a destructor.
[[noreturn]] void exit_process(int status);

/// Whether `exit_process` has been called.
bool is_process_exiting();

}  // namespace kiln
