#pragma once

#include "importer/emitter.hpp"

// CIL's arithmetic, comparisons and conversions.

namespace kiln::importer {

/// `op` is the IR's counterpart of the opcode; `is_unsigned` matters to the checked ones.
Item arithmetic(Emitter& e, Op op, Item a, Item b, bool is_unsigned = false);
Item shift(Emitter& e, Op op, Item a, Item count);
Item negation(Emitter& e, Op op, Item a);
Value comparison(Emitter& e, Condition condition, Item a, Item b);
/// What `brtrue` tests, as 0 or 1.
Value truth(Emitter& e, Item item);

struct Conversion {
    Kind kind;
    uint8_t bits;
    bool is_signed;
    bool checked = false;
    bool from_unsigned = false;
};

Item convert(Emitter& e, Item item, Conversion to);
Item check_finite(Emitter& e, Item item);

}  // namespace kiln::importer
