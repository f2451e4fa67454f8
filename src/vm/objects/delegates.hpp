#pragma once

#include "importer/environment.hpp"
#include "vm/runtime.hpp"

namespace kiln::vm {

/// Decides how a delegate calls `method`. A method with one argument more than `Invoke`, counting `this`, is closed
/// over its first; any other is open. `virtually` makes an open delegate dispatch on its first argument.
importer::DelegateBinding delegate_binding(Runtime& runtime, Type* delegate, Method* method, bool virtually = false);
void bind_delegate(Thread& thread, types::Delegate* delegate, Object* target, Method* method, bool virtually = false);

/// The method that a single-cast delegate was bound to, never an unboxing entry or a thunk.
Method* delegate_method(types::Delegate* delegate);

/// The method that a multicast delegate of this type calls.
Method* multicast_invoke(Runtime& runtime, Type* delegate);

/// The method of a delegate that has no target. It calls the delegate's auxiliary method.
Method* open_thunk(Runtime& runtime, Type* delegate);
bool is_open_thunk(const Method* method);

}  // namespace kiln::vm
