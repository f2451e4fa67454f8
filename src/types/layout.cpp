// Field layout. Sizes and offsets agree with CoreCLR's, since unsafe code and `sizeof` can see them.

#include <bit>
#include <kiln/abi.hpp>

#include "metadata/signature.hpp"
#include "types/loader_state.hpp"
#include "types/names.hpp"
#include "types/object.hpp"
#include "types/validation.hpp"

namespace kiln::types {
namespace {

constexpr uint32_t word = 8;
/// The memory limit for one layout request. A generic struct can contain exponentially many distinct struct types.
constexpr size_t layout_budget = 128 << 20;
constexpr size_t cost_of_type = 1 << 10;
constexpr uint32_t offset_zero[] = {0};
constexpr ValueLayout reference_layout{.references = offset_zero};
constexpr ValueLayout byref_layout{.contains_byrefs = true, .byref_like = true};
constexpr ValueLayout scalar_layouts[] = {{1, 1}, {2, 2}, {4, 4}, {8, 8}};

const ValueLayout& scalar_layout(ElementType storage) {
    switch (storage) {
    case ElementType::object: return reference_layout;
    case ElementType::byref: return byref_layout;
    case ElementType::void_:
    case ElementType::boolean:
    case ElementType::i1:
    case ElementType::u1: return scalar_layouts[0];
    case ElementType::char_:
    case ElementType::i2:
    case ElementType::u2: return scalar_layouts[1];
    case ElementType::i4:
    case ElementType::u4:
    case ElementType::r4: return scalar_layouts[2];
    default: return scalar_layouts[3];
    }
}

/// The layout of a field whose signature alone shows it to be a reference or a pointer; else null.
const ValueLayout* evident_layout(const BlobReader& reader) {
    switch (peek_type_kind(reader)) {
    case ElementType::class_:
    case ElementType::string:
    case ElementType::object:
    case ElementType::sz_array:
    case ElementType::array: return &reference_layout;
    case ElementType::byref: return &byref_layout;
    case ElementType::ptr:
    case ElementType::fn_ptr: return &scalar_layout(ElementType::u);
    default: return nullptr;
    }
}

/// The alignment that the platform's ABI gives a few of CoreLib's structs, whatever their fields; else 0.
uint32_t special_alignment(const Type& type) {
    if (!type.assembly()->is_corelib()) return 0;
    constexpr std::string_view intrinsics = "System.Runtime.Intrinsics";
    if (type.is_corelib("System", "Int128") || type.is_corelib("System", "UInt128")) return 16;
    if (type.is_corelib(intrinsics, "Vector128`1")) return 16;
    if (host_abi == Abi::aarch64) return 0;  // the wider ones are made of those
    if (type.is_corelib(intrinsics, "Vector256`1")) return 32;
    return type.is_corelib(intrinsics, "Vector512`1") ? 64 : 0;
}

}  // namespace

/// Lays out the instance fields, or the static ones, of one type. Offsets run from the first field until `finish`.
class LayoutBuilder {
public:
    /// `spent` counts memory for all the builders that one request starts.
    LayoutBuilder(Type& type, unsigned depth, size_t& spent)
        : type_(type), image_(image_of(&type)), tokens_(type.laid_out_field_tokens()), depth_(depth), spent_(spent) {
        spend(cost_of_type, tokens_.size());
        offsets_ = static_cast<uint32_t*>(owner_of(&type).allocate(tokens_.size() * sizeof(uint32_t)));
    }

    static const FieldLayout& lay_out(Type& type, unsigned depth, size_t& spent) {
        if (const FieldLayout* known = type.field_layout_.load(std::memory_order_acquire)) return *known;
        validate_definition(&type);
        return *publish(type.field_layout_, owner_of(&type).keep(LayoutBuilder(type, depth, spent).instance()));
    }

    FieldLayout instance() {
        if (Type* parent = type_.parent(); parent != nullptr && !type_.is_value_type()) inherit(*parent);
        for (Token token : tokens_) {
            if ((image_.field(token).flags() & metadata::field_flags::static_) == 0)
                members_.push_back(describe(token));
        }
        summarise();
        uint32_t kind = type_.is_defined() ? type_.flags() & metadata::type_flags::layout_mask : 0;
        if (kind != metadata::type_flags::auto_layout && parent_is_automatic_) {
            refuse("it has sequential or explicit layout, but its base class has not");
        }
        if (kind == metadata::type_flags::explicit_layout) {
            if (type_.is_generic()) refuse("a generic type cannot have explicit layout");
            place_explicitly();
        } else if (kind == metadata::type_flags::sequential_layout && !has_references_ && parent_is_ordered_) {
            place_in_order();
        } else {
            place_automatically();
        }
        result_.has_auto_layout |= kind == metadata::type_flags::auto_layout && type_.is_struct();
        return finish();
    }

    StaticLayout statics() {
        std::vector<Member> blocks[2];
        for (Token token : tokens_) {
            namespace flags = metadata::field_flags;
            if ((image_.field(token).flags() & (flags::static_ | flags::literal | flags::has_rva)) != flags::static_) {
                continue;
            }
            Member member = describe(token);
            if (member.layout->byref_like) refuse("a static field is a byref or of a byref-like type");
            blocks[static_cast<bool>(image_.find_attribute(token, "System", "ThreadStaticAttribute"))].push_back(
                member);
        }
        StaticBlock shared = place_block(std::move(blocks[0]));
        return {shared, place_block(std::move(blocks[1])), offsets_};
    }

private:
    struct Member {
        Token token;
        const ValueLayout* layout;
        bool is_struct = false;
        bool placed = false;
        uint32_t offset = 0;

        uint32_t end() const { return offset + layout->size; }
    };

    [[noreturn]] void refuse(std::string_view cause) const {
        fail<TypeLoadError>("Could not load type '{}' from assembly '{}': {}.", full_name(&type_),
                            type_.assembly()->name(), cause);
    }

    uint32_t checked(uint64_t size) const {
        if (size > Type::max_size) refuse(fmt::format("it is larger than {} bytes", Type::max_size));
        return static_cast<uint32_t>(size);
    }

    void spend(size_t bytes, size_t offsets) {
        spent_ += bytes + offsets * sizeof(uint32_t);
        if (spent_ > layout_budget) {
            refuse(fmt::format("its fields expand so far that describing them takes over {} MiB", layout_budget >> 20));
        }
    }

    const FieldLayout& nested(Type& other) {
        if (depth_ > Type::max_depth) {
            refuse(fmt::format("it contains itself, or its fields nest more than {} deep", Type::max_depth));
        }
        return lay_out(other, depth_ + 1, spent_);
    }

    Member describe(Token token) {
        BlobReader reader = at_field_type(image_.reader(image_.field(token).signature()));
        if (const ValueLayout* layout = evident_layout(reader)) return {token, layout};
        reader.skip_modifiers();
        Type* type = type_.assembly()->read_type(reader, type_.context());
        if (!type->is_struct()) return {token, &scalar_layout(type->storage())};
        const ValueLayout& layout = nested(*type).bytes;
        spend(0, layout.references.size());
        return {token, &layout, true};
    }

    void inherit(Type& parent) {
        const ValueLayout& inherited = nested(parent).bytes;
        spend(0, inherited.references.size());
        start_ = end_ = inherited.size - Object::data_offset;
        for (uint32_t offset : inherited.references) references_.push_back(offset - Object::data_offset);
        has_references_ = !references_.empty();
        if (parent.is(Known::object)) return;
        uint32_t kind = parent.flags() & metadata::type_flags::layout_mask;
        parent_is_ordered_ = kind == metadata::type_flags::sequential_layout;
        parent_is_automatic_ = kind == metadata::type_flags::auto_layout;
        result_.alignment = inherited.alignment;
    }

    void summarise() {
        result_.byref_like =
            type_.is_struct() && type_.has_attribute("System.Runtime.CompilerServices", "IsByRefLikeAttribute");
        for (const Member& member : members_) {
            const ValueLayout& layout = *member.layout;
            if (layout.byref_like && !result_.byref_like) refuse("only a ref struct may have a byref-like field");
            has_references_ |= !layout.references.empty();
            result_.contains_byrefs |= layout.contains_byrefs;
            result_.has_overlapping_fields |= layout.has_overlapping_fields;
            result_.has_padding |= layout.has_padding;
            result_.has_auto_layout |= layout.has_auto_layout;
        }
    }

    void place_at(Member& member, uint64_t offset) {
        end_ = std::max(end_, checked(offset + member.layout->size));
        member.offset = static_cast<uint32_t>(offset);
        member.placed = true;
    }

    void append(Member& member, uint32_t alignment) { place_at(member, align_up(end_, alignment)); }

    /// `Pack` and `Size`; 0 where they are not given.
    std::pair<uint32_t, uint32_t> declared_layout() const {
        Token token = image_.class_layout_of(type_.token());
        if (!token) return {0, 0};
        auto row = image_.class_layout(token);
        if (row.packing_size() > 128 || std::popcount(row.packing_size()) > 1) refuse("its packing size is invalid");
        return {row.packing_size(), row.class_size()};
    }

    uint32_t packed_alignment(const Member& member, uint32_t pack) {
        uint32_t alignment = pack != 0 ? std::min(member.layout->alignment, pack) : member.layout->alignment;
        if (member.layout->contains_byrefs) alignment = std::max(alignment, word);
        result_.alignment = std::max(result_.alignment, alignment);
        return alignment;
    }

    void apply_declared_size(uint32_t size) {
        end_ = size != 0 ? std::max(end_, checked(uint64_t{start_} + size)) : align_up(end_, result_.alignment);
    }

    void place_in_order() {
        auto [pack, size] = declared_layout();
        // `Pack` also caps the parent's alignment.
        if (pack != 0) result_.alignment = std::min(result_.alignment, pack);
        for (Member& member : members_) append(member, packed_alignment(member, pack));
        apply_declared_size(size);
    }

    void place_explicitly() {
        auto [pack, size] = declared_layout();
        for (Member& member : members_) {
            Token row = image_.field_layout_of(member.token);
            if (!row) refuse("it has explicit layout, but a field has no offset");
            packed_alignment(member, pack);
            place_at(member, uint64_t{start_} + image_.field_layout(row).offset());
        }
        apply_declared_size(size);
        if (has_references_ || result_.contains_byrefs) {
            result_.alignment = word;
            end_ = align_up(end_, word);
        }
        check_overlaps();
    }

    void check_overlaps() {
        std::vector<Member> sorted = members_;
        std::sort(sorted.begin(), sorted.end(), [](const Member& a, const Member& b) { return a.offset < b.offset; });
        for (size_t i = 1; i < sorted.size(); ++i) {
            result_.has_overlapping_fields |= sorted[i].offset < sorted[i - 1].end();
        }
        std::vector<uint32_t> all;
        add_member_references(all);
        for (const Member& member : members_) check_references_within(member, all);
    }

    /// Checks an explicit layout: where any field has a reference, every overlapping field must have one too, for the
    /// collector.
    void check_references_within(const Member& member, std::span<const uint32_t> all) const {
        std::span<const uint32_t> own = member.layout->references;
        auto ends_before = [&](uint32_t offset) { return offset + word <= member.offset; };
        auto at = std::partition_point(all.begin(), all.end(), ends_before);
        for (size_t i = 0; at != all.end() && *at < member.end(); ++at, ++i) {
            if (*at % word == 0 && i < own.size() && member.offset + own[i] == *at) continue;
            refuse(fmt::format("the object field at offset {} is misaligned or overlapped by a non-object field", *at));
        }
    }

    /// Adds the members' reference offsets to `offsets`, leaving it sorted and without duplicates.
    void add_member_references(std::vector<uint32_t>& offsets) const {
        for (const Member& member : members_) {
            for (uint32_t inner : member.layout->references) offsets.push_back(member.offset + inner);
        }
        if (!std::is_sorted(offsets.begin(), offsets.end())) std::sort(offsets.begin(), offsets.end());
        offsets.erase(std::unique(offsets.begin(), offsets.end()), offsets.end());
    }

    Member* next_scalar(uint32_t size) {
        auto found = std::find_if(members_.begin(), members_.end(), [&](const Member& member) {
            return !member.placed && !member.is_struct && member.layout->size == size;
        });
        return found != members_.end() ? &*found : nullptr;
    }

    /// Uses small fields to fill the parent's last word.
    void fill_gap() {
        for (uint32_t size = 1; size < word; size *= 2) {
            if (end_ % (size * 2) == 0) continue;
            bool larger_follows = false;
            for (uint32_t larger = size * 2; larger <= word; larger *= 2)
                larger_follows |= next_scalar(larger) != nullptr;
            if (!larger_follows) return;
            uint32_t fitting = size;
            while (fitting != 0 && next_scalar(fitting) == nullptr) fitting /= 2;
            if (fitting == 0) return;
            append(*next_scalar(fitting), fitting);
            size = fitting;
        }
    }

    /// References, then the other scalars from large to small, then structs.
    void place_automatically() {
        fill_gap();
        for (Member& member : members_) {
            if (member.layout == &reference_layout) append(member, word);
        }
        for (uint32_t size = word; size != 0; size /= 2) {
            for (Member& member : members_) {
                if (!member.placed && !member.is_struct && member.layout->size == size) append(member, size);
            }
        }
        uint32_t largest = 1;
        for (Member& member : members_) {
            bool word_aligned = !member.is_struct || !member.layout->references.empty();
            uint32_t alignment = word_aligned ? word : member.layout->alignment;
            largest = std::max(largest, alignment);
            if (member.is_struct) append(member, alignment);
        }
        if (!type_.is_value_type()) return;
        result_.alignment = end_ <= word ? std::bit_ceil(end_) : has_references_ ? word : largest;
        end_ = align_up(end_, result_.alignment);
    }

    void record_members(uint32_t base) {
        for (const Member& member : members_) offsets_[tokens_.index_of(member.token)] = base + member.offset;
        add_member_references(references_);
        for (uint32_t& offset : references_) offset += base;
    }

    uint32_t repeat_as_inline_array() {
        Token attribute =
            image_.find_attribute(type_.token(), "System.Runtime.CompilerServices", "InlineArrayAttribute");
        if (!attribute) return 0;
        BlobReader reader = image_.reader(image_.custom_attribute(attribute).value());
        reader.read<uint16_t>();
        auto length = reader.read<int32_t>();
        if (length <= 0) refuse("the length of an inline array must be positive");
        uint32_t stride = members_[0].layout->size;
        end_ = checked(uint64_t{align_up(stride, result_.alignment)} * length);
        size_t added = references_.size() * (length - 1);
        spend(0, added);
        for (size_t i = 0; i < added; ++i) references_.push_back(references_[i] + stride);
        return length;
    }

    FieldLayout finish() {
        uint32_t base = type_.is_value_type() ? 0 : Object::data_offset;
        record_members(base);
        uint32_t length = 0;
        if (type_.is_struct()) {
            if (members_.size() == 1) length = repeat_as_inline_array();
            if (uint32_t alignment = special_alignment(type_)) result_.alignment = alignment;
            if (type_.is_corelib("System.Numerics", "Vector`1")) end_ = type_.loader().options().vector_size;
            end_ = std::max(end_, 1U);
            uint64_t used = 0;
            for (const Member& member : members_) used += uint64_t{member.layout->size} * std::max(length, 1U);
            result_.has_padding |= used < end_;
        }
        result_.size = base + end_;
        result_.references = owner_of(&type_).copy<uint32_t>(references_);
        return {result_, offsets_, length};
    }

    StaticBlock place_block(std::vector<Member> members) {
        constexpr uint32_t max_alignment = 16;
        members_ = std::move(members);
        end_ = 0;
        references_.clear();
        for (uint32_t alignment = max_alignment; alignment != 0; alignment /= 2) {
            for (Member& member : members_) {
                if (!member.placed && member.layout->alignment >= alignment) append(member, alignment);
            }
        }
        record_members(0);
        return {align_up(end_, word), owner_of(&type_).copy<uint32_t>(references_)};
    }

    Type& type_;
    const Image& image_;
    metadata::TokenRange tokens_;
    unsigned depth_;
    size_t& spent_;
    uint32_t* offsets_;
    std::vector<Member> members_;
    std::vector<uint32_t> references_;
    ValueLayout result_{.alignment = 1};
    uint32_t start_ = 0;
    uint32_t end_ = 0;
    bool has_references_ = false;
    bool parent_is_ordered_ = true;
    bool parent_is_automatic_ = false;
};

const FieldLayout& Type::field_layout() {
    size_t spent = 0;
    return LayoutBuilder::lay_out(*this, 0, spent);
}

const ValueLayout& Type::value_layout() { return is_struct() ? field_layout().bytes : scalar_layout(storage_); }

const StaticLayout& Type::static_layout() {
    if (const StaticLayout* known = static_layout_.load(std::memory_order_acquire)) return *known;
    size_t spent = 0;
    return *publish(static_layout_, owner_of(this).keep(LayoutBuilder(*this, 0, spent).statics()));
}

}  // namespace kiln::types
