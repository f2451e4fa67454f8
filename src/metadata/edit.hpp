#pragma once

#include <memory>
#include <vector>

#include "metadata/pdb.hpp"
#include "metadata/table_builder.hpp"

namespace kiln::metadata {

/// The generation in the Module row of an image that has been edited, but not by deltas.
inline constexpr uint32_t merged_generation = 0xFFFF;

/// What is left to do for an edit whose rows have been written to an image. Tokens are that image's.
struct Edit {
    struct Body {
        Token method;
        SharedBody encoded;
    };
    struct Symbols {
        Token method;
        Token in_pdb;
    };
    /// A static method that initialises the static fields which its type has gained.
    struct Initializer {
        Token type;
        Token method;
    };

    bool is_empty() const { return bodies.empty() && changed_types.empty(); }

    std::vector<Body> bodies;
    std::shared_ptr<const Pdb> pdb;
    std::vector<Symbols> symbols;
    /// Methods that keep their bodies, but whose code is out of date, or no longer worth keeping.
    std::vector<Token> retired;
    /// Types with a static field that is no longer read-only, or no longer a constant.
    std::vector<Token> unsettled_types;
    /// Types that were added or deleted, or in which any declaration has changed.
    std::vector<Token> changed_types;
    /// Types that have their first class constructor.
    std::vector<Token> newly_initialized_types;
    std::vector<Initializer> initializers;
};

/// The size of a field's initial data.
uint32_t data_size_of(const Image& image, Token field);

}  // namespace kiln::metadata
