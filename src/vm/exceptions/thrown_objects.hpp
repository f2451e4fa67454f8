#pragma once

#include "vm/runtime.hpp"

// CIL can throw any object. One that is no `Exception` travels inside a `RuntimeWrappedException`, and is taken out
// again for the handlers and filters of an assembly whose `RuntimeCompatibilityAttribute` does not ask for that.

namespace kiln::vm {

/// `thrown` itself, if it is an `Exception`.
Object* wrap_thrown(Thread& thread, Object* thrown);
/// `exception` itself, unless it is a `RuntimeWrappedException`.
Object* unwrap_thrown(Thread& thread, Object* exception);

bool catches_unwrapped(Method* method);
/// What the handlers and filters of `method` take `exception` for.
Object* exception_seen_by(Thread& thread, Method* method, Object* exception);

}  // namespace kiln::vm
