#include "vm/interop/native_text.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

#include "os/foreign_data.hpp"
#include "support/unicode.hpp"
#include "vm/calls/invoke.hpp"
#include "vm/exceptions/exceptions.hpp"
#include "vm/objects/objects.hpp"

namespace kiln::vm::marshal {

namespace {

bool is_counted(TextFormat format) { return format == TextFormat::bstr || format == TextFormat::ansi_bstr; }
bool is_wide(TextFormat format) { return format == TextFormat::utf16 || format == TextFormat::bstr; }
size_t room_for(size_t length, TextFormat format) {
    return is_wide(format) ? 2 * (length + 1) : max_narrow_size(length);
}

/// Stops at the first character that is not ASCII, and returns how many it has copied.
size_t copy_ascii(std::u16string_view text, char* to) {
    size_t done = 0;
    for (; done + 4 <= text.size(); done += 4) {
        const auto four = load_unaligned<uint64_t>(&text[done]);
        if ((four & 0xFF80'FF80'FF80'FF80) != 0) break;
        const uint64_t pairs = four | four >> 8;
        store_unaligned(to + done, static_cast<uint32_t>((pairs & 0xFFFF) | (pairs >> 16 & 0xFFFF'0000)));
    }
    for (; done < text.size() && text[done] < 0x80; ++done) to[done] = static_cast<char>(text[done]);
    return done;
}

/// Adds a NUL.
void write_text(std::u16string_view text, char* to, TextFormat format) {
    if (!is_wide(format)) return write_narrow(text, to, format);
    std::memcpy(to, text.data(), 2 * text.size());
    store_unaligned(to + 2 * text.size(), u'\0');
}

/// In units, up to a NUL or `limit`.
size_t length_of(const void* text, TextFormat format, size_t limit = String::max_length) {
    const auto* bytes = static_cast<const char*>(text);
    if (!is_wide(format)) return strnlen(bytes, limit);
    size_t length = 0;
    while (length < limit && load_unaligned<char16_t>(bytes + 2 * length) != 0) ++length;
    return length;
}

String* string_from(Thread& thread, const void* text, size_t length, TextFormat format) {
    if (!is_wide(format)) {
        const std::string_view bytes(static_cast<const char*>(text), length);
        if (format == TextFormat::utf8 || ansi_is_utf8()) return new_string(thread, bytes);
        const std::u16string wide = from_ansi(bytes);
        return string_from(thread, wide.data(), wide.size(), TextFormat::utf16);
    }
    String* string = new_string(thread, length);
    std::memcpy(string->chars(), text, 2 * length);
    return string;
}

}  // namespace

void* new_text(std::u16string_view text, TextFormat format) {
    if (format == TextFormat::ansi_bstr) return allocate_counted_text(to_ansi(text));
    if (format == TextFormat::bstr)
        return allocate_counted_text({reinterpret_cast<const char*>(text.data()), 2 * text.size()});
    std::unique_ptr<void, decltype(&free_foreign)> memory(allocate_foreign(room_for(text.size(), format)),
                                                          free_foreign);
    write_text(text, static_cast<char*>(memory.get()), format);
    return memory.release();
}

String* read_text(Thread& thread, const void* text, TextFormat format) {
    size_t length = format == TextFormat::bstr
                        ? load_unaligned<uint32_t>(static_cast<const char*>(text) - sizeof(uint32_t)) / 2
                        : length_of(text, format);
    return string_from(thread, text, length, format);
}

void free_text(void* text, TextFormat format) noexcept {
    is_counted(format) ? free_counted_text(text) : free_foreign(text);
}

int32_t copy_short_ascii(String* text, char* to) {
    if (text == nullptr || text->length >= short_ascii_size) return 0;
    to[text->length] = '\0';
    return copy_ascii(text->view(), to) == text->length ? 1 : 0;
}

void write_narrow(std::u16string_view text, char* to, TextFormat format) {
    size_t done = copy_ascii(text, to);
    if (done < text.size()) {
        const auto convert = format == TextFormat::utf8 ? unicode::to_utf8 : to_ansi;
        done += convert(text.substr(done)).copy(to + done, std::string::npos);
    }
    to[done] = '\0';
}

void read_ansi_characters(std::string_view bytes, char16_t* to) {
    for (size_t count = 1; ansi_is_utf8() && count <= std::min<size_t>(bytes.size(), 3); ++count) {
        const int leading_ones = std::countl_one(static_cast<uint8_t>(bytes[bytes.size() - count]));
        if (leading_ones == 1) continue;  // not the first byte of its sequence
        if (leading_ones <= 4 && static_cast<size_t>(leading_ones) > count) bytes.remove_suffix(count);
        break;
    }
    from_ansi(bytes).copy(to, std::u16string::npos);
}

void write_inline_text(Thread& thread, std::u16string_view text, void* to, size_t length, TextFormat format) {
    text = text.substr(0, length - 1);
    if (is_wide(format)) {
        write_text(text, static_cast<char*>(to), format);
        return;
    }
    // .NET cuts the text by characters, not by bytes.
    std::string bytes = to_ansi(text);
    if (bytes.size() > length) {
        raise(thread, "System.ArgumentException", "A string takes more bytes than the SizeConst of its field.");
    }
    bytes.copy(static_cast<char*>(to), length - 1);
}

String* read_inline_text(Thread& thread, const void* text, size_t length, TextFormat format) {
    return string_from(thread, text, length_of(text, format, length), format);
}

void* new_builder_buffer(Thread& thread, Object* builder, TextFormat format) {
    auto capacity = static_cast<size_t>(call<int32_t>(thread, builder->type->get_method("get_Capacity"), builder));
    return allocate_foreign(room_for(capacity + 1, format));
}

void write_builder(Thread& thread, Object* builder, void* buffer, TextFormat format) {
    auto* text = call<String*>(thread, builder->type->get_method("ToString", 0), builder);
    write_text(text->view(), static_cast<char*>(buffer), format);
}

void read_builder(Thread& thread, const void* buffer, Object* builder, TextFormat format) {
    struct {
        const void* start;
        int32_t length;
    } const span{buffer, static_cast<int32_t>(length_of(buffer, format))};
    types::Loader& loader = builder->type->loader();
    if (format == TextFormat::utf8)
        return call(thread, resolve(loader, CoreMethod::string_builder_replace_utf8), builder, span);
    const CoreMethod replace =
        is_wide(format) ? CoreMethod::string_builder_replace_wide : CoreMethod::string_builder_replace_ansi;
    call(thread, resolve(loader, replace), builder, span.start, span.length);
}

Object* new_builder(Thread& thread, Type* type, const void* buffer, TextFormat format) {
    Type* const parameters[] = {type->loader().known(Known::i32)};
    Object* builder = new_object(thread, type);
    call(thread, type->find_method(".ctor", parameters), builder,
         static_cast<int32_t>(buffer != nullptr ? length_of(buffer, format) : 0));
    return builder;
}

}  // namespace kiln::vm::marshal
