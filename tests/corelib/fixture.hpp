#pragma once

#include <gtest/gtest.h>

#include <kiln/sdk.hpp>

#include "corelib/library.hpp"
#include "vm/runtime.hpp"

namespace kiln::corelib {

/// An embedded runtime on the installed framework, or on the one in DOTNET_ROOT.
class FrameworkTest : public testing::Test {
protected:
    static std::vector<vm::Method*> methods_of(types::Assembly* assembly) {
        std::vector<vm::Method*> methods;
        for (types::Token row : assembly->image().rows(metadata::Table::type_def)) {
            vm::Type* type = assembly->resolve_type(row);
            for (types::Token method : type->method_tokens()) methods.push_back(type->method(method));
        }
        return methods;
    }

    vm::Runtime runtime{{.framework_directory = find_framework()}, library};
    types::Loader& loader = runtime.loader();
};

}  // namespace kiln::corelib
