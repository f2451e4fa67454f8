#include "corelib/natives.hpp"
#include "vm/objects/delegates.hpp"

namespace kiln::corelib {

namespace {

Method* multicast_invoke(Thread& thread, TypeHandle delegate) {
    return vm::multicast_invoke(thread.runtime, delegate.type());
}

Method* invoke_method(Thread& /*thread*/, TypeHandle delegate) { return delegate.type()->get_method("Invoke"); }

Bool have_equal_methods(OnStack<types::Delegate> left, OnStack<types::Delegate> right) {
    return vm::delegate_method(*left) == vm::delegate_method(*right) ? 1 : 0;
}

}  // namespace

void add_delegate_natives(Natives& natives) {
    natives.add({
        native<multicast_invoke>("System.Delegate", "GetMulticastInvoke(MethodTable*)"),
        native<invoke_method>("System.Delegate", "GetInvokeMethod(MethodTable*)"),
        leaf("QCall", "Delegate_InternalEqualMethodHandles", have_equal_methods),
    });
}

}  // namespace kiln::corelib
