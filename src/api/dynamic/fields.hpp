#pragma once

#include "api/dynamic/handles.hpp"

// Fields as dynamic values. `target` is null for a static field.

namespace kiln::api {

Value read_field(vm::Thread& thread, vm::Field* field, vm::Object* target);
void write_field(vm::Thread& thread, vm::Field* field, vm::Object* target, const Value& value);

}  // namespace kiln::api
