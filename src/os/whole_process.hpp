#pragma once

// What only the owner of the process may do.

namespace kiln {

/// Changes the process's settings to what .NET programs expect: writing to a broken pipe fails instead of ending the
/// process, as many files may be open as the system permits, and `malloc` takes little of a limited address space.
void configure_process();

/// Asks that the next megabytes that `malloc` takes from the system come in large pages. A runtime's types, methods and
/// bytecode lie there, and one large page costs far less than a fault for each small one. Call it once, early.
void prefer_large_pages_for_malloc();

/// Uses up the first 8 GiB of addresses if the system would hand those out first, as wine does. Code that holds one
/// cannot be cached: see `ir::Addresses::lowest`.
void avoid_low_addresses();

/// Ends the process as C's `exit` does: streams are flushed, and libraries' exit handlers run. Any number of threads
/// may call it; the first decides the status, and the others wait. Threads run on meanwhile, so no static object that
/// they use may have a destructor.
[[noreturn]] void exit_process(int status);

/// As C's `quick_exit`, which not every C library has.
[[noreturn]] void exit_at_once(int status);

/// The handler runs in `exit_process` or `exit_at_once`, and not when `main` returns.
void before_exit(void (*handler)());

/// Whether `exit_process` has been called.
bool is_process_exiting();

}  // namespace kiln
