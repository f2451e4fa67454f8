#include "api/unhandled.hpp"

#include "types/names.hpp"
#include "vm/console.hpp"
#include "vm/program.hpp"

namespace kiln::api {

void send_unhandled_to(vm::Runtime& runtime, std::function<void(const ScriptError&)> callback) {
    vm::redirect_unhandled(runtime, [callback = std::move(callback)](vm::Thread& thread, vm::Object* exception) {
        const ScriptError error(full_name(exception->type), vm::exception_message(thread, exception),
                                vm::exception_text(thread, exception), detail::Access::wrap(thread, exception));
        try {
            const vm::Blocking blocking(thread);
            callback(error);
        } catch (...) {  // no caller could be told, and the report must not be lost
            vm::print_error(thread, "Unhandled exception. " + error.trace());
        }
    });
}

}  // namespace kiln::api
