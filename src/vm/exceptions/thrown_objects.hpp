#pragma once

#include "vm/runtime.hpp"

// CIL can throw any object. One that is not an `Exception` is wrapped in a `RuntimeWrappedException`. It is unwrapped
// for the handlers and filters of an assembly whose `RuntimeCompatibilityAttribute` does not ask for wrapping.

namespace kiln::vm {

/// `thrown` itself, if it is an `Exception`.
Object* wrap_thrown(Thread& thread, Object* thrown);
/// `exception` itself, unless it is a `RuntimeWrappedException`.
Object* unwrap_thrown(Thread& thread, Object* exception);

bool catches_unwrapped(Method* method);
/// The object that the handlers and filters of `method` see: `exception`, unwrapped if its assembly wants that.
Object* exception_seen_by(Thread& thread, Method* method, Object* exception);

}  // namespace kiln::vm
