#pragma once

#include "importer/body.hpp"
#include "importer/emitter.hpp"
#include "importer/lifetimes.hpp"

namespace kiln::importer {

/// The arguments and locals of one method or inlinee, numbered as in `Body::variables`.
///
/// Most get a slot. One that is set once, at the start, is simply its value. Those that a filter uses lie together in
/// one exposed slot, whose address the filter receives.
class Variables {
public:
    Variables(Emitter& emitter, Method* method, const Body& body);

    /// Gives variable n slot n, and the next three to the result's address, the filters' block and `hand_back`. A
    /// `Replacement` relies on this, so it comes before any other slot is made.
    void reserve_frame();

    // One of these starts the method. `result_address` is where a struct result goes, if it does not fit registers.
    void start(std::span<Item> arguments, Value result_address);
    void start_filter(Value context);
    void start_replacement(Value frame, const Replacement& replacement);

    /// See `Replacement::may_hand_back`.
    void hand_back(uint32_t il_offset);

    Item load(uint32_t index);
    /// `dominates` says that this point is passed once, before all the rest of the method.
    void store(uint32_t index, Item item, bool dominates);
    Item address(uint32_t index);
    /// Records that `item`, if it is a variable's address, has been used without being kept.
    void note_passing_use(const Item& item);

    Value result_address();
    /// See `Outcome`.
    std::span<const uint8_t> stays_in_frame() const;

private:
    struct Variable {
        Type* type = nullptr;
        Value base = ir::no_value;
        uint32_t offset = 0;
        bool indirect = false;  ///< `base` is a slot that holds the real base, since no value may be live into a pad
        bool pinned = false;
        Item known;  ///< the variable itself if it has a `value`; else what holds for every object stored in it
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
    const Lifetimes* lifetimes_ = nullptr;  ///< of a replacement
    Value frame_holder_ = ir::no_value;
    Value filter_block_ = ir::no_value;
    bool keeps_references_ = false;  ///< in their slots, where they outlive their last use
    bool has_frame_ = false;
    bool has_result_address_ = false;
};

}  // namespace kiln::importer
