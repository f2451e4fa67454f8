#pragma once

#include "api/fixture.hpp"

namespace kiln {

struct Editor {
    explicit Editor(const Options& options = {}) : runtime(options), game(runtime.load(path())) {}

    static const std::string& path() {
        static const std::string compiled = assembly_for("tests/api/reflection.cs");
        return compiled;
    }

    Runtime runtime;
    Assembly game;
    Type player = game.type("Player"), calls = game.type("Calls"), waits = game.type("Waits");
};

inline void PrintTo(const Value& value, std::ostream* out) { *out << value.to_string(); }

}  // namespace kiln
