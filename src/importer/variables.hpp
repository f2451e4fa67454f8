#pragma once

#include "importer/body.hpp"
#include "importer/emitter.hpp"
#include "importer/lifetimes.hpp"

namespace kiln::importer {

/// The arguments and locals of one method or inlinee, numbered as in `Body::variables`.
///
/// Most get a frame slot. One that is assigned once, on entry, is used directly as an SSA value. Those that a filter
/// uses share one address-exposed slot, whose address the filter receives.
class Variables {
public:
    Variables(Emitter& emitter, Method* method, const Body& body);

    /// Fixes the frame layout that OSR relies on: variable n gets slot n, and the next three slots hold the result's
    /// address, the filters' block and the `hand_back` offset. Call it before any other slot is made.
    void reserve_frame();

    // One of these starts the method. `result_address` is where a struct result goes, if it does not fit registers.
    void start(std::span<Item> arguments, Value result_address);
    void start_filter(Value context);
    void start_replacement(Value frame, const Replacement& replacement);

    /// Deoptimises to the interpreter at this loop; see `Replacement::may_hand_back`.
    void hand_back(uint32_t il_offset);
    /// Its steps: copying a variable to the interpreter's frame, and saying where to go on.
    void write_back(uint32_t index);
    void leave_mark(uint32_t il_offset);

    Type* type_of(uint32_t index) const { return variables_[index].type; }
    Item load(uint32_t index);
    /// `dominates` says that this store runs once, and dominates the rest of the method.
    void store(uint32_t index, Item item, bool dominates);
    Item address(uint32_t index);
    /// If `item` is a variable's address, records that this use does not let it escape.
    void note_passing_use(const Item& item);

    Value result_address();
    /// See `Outcome`.
    std::span<const uint8_t> stays_in_frame() const;
    std::span<const VariableHome> homes() const;

private:
    struct Variable {
        Type* type = nullptr;
        Value base = ir::no_value;
        uint32_t offset = 0;
        /// `base` is a slot that holds the real base, since no value may be live into a landing pad.
        bool indirect = false;
        bool pinned = false;
        Item known;  ///< the variable's value, if it has `value`; else facts about every object stored in it
        uint32_t kept_addresses = 0;
    };

    Place place(const Variable& variable);
    const ir::Layout* lay_out_filter_block();
    Value hold(Value address);
    void publish_filter_context(Value address);
    void start_argument(uint32_t index, Item argument);
    void give_slot(Variable& variable);
    bool may_stay_out_of_slot(uint32_t index) const;

    Emitter& e_;
    const Body& body_;
    std::span<Variable> variables_;
    Value result_holder_ = ir::no_value;
    const ir::Layout* filter_layout_ = nullptr;
    const Lifetimes* lifetimes_ = nullptr;  ///< only for OSR
    Value frame_holder_ = ir::no_value;
    Value filter_block_ = ir::no_value;
    bool keeps_references_ = false;  ///< references stay in their slots, and so outlive their last use
    bool has_frame_ = false;
    bool has_result_address_ = false;
};

}  // namespace kiln::importer
