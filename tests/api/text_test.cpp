// Strings of every length and alignment, as they cross between C++ and C#. ICU's macros are the reference.

#include <algorithm>
#include <random>

#include "api/fixture.hpp"
#include "support/unicode.hpp"

namespace kiln {
namespace {

/// Runs of ASCII, with these pieces between them.
template <class Text>
Text random_text(std::mt19937& random, std::span<const Text> pieces) {
    Text text;
    for (size_t runs = random() % 6; runs != 0; --runs) {
        text.append(random() % 3 == 0 ? random() % 300 : random() % 4, 'a' + random() % 26);
        const Text& piece = pieces[random() % pieces.size()];
        for (size_t count = random() % 50 == 0 ? 1500 : random() % 3; count != 0; --count) text += piece;
    }
    return text;
}

TEST(Text, DecodesUtf8AsDotNetDoes) {
    const std::string pieces[] = {
        "\x7F",
        "\u0080",
        "\u07FF",
        "\u0800",
        "\uD7FF",
        "\uE000",
        "\uFFFF",
        "\U00010000",
        "\U0010FFFF",
        {'\0'},  // well-formed
        "\x80",
        "\xC1\xBF",
        "\xC3",
        "\xE0\x9F\xBF",
        "\xED\xA0\x80",
        "\xE2\x82",
        "\xF0\x8F\xBF\xBF",
        "\xF4\x90\x80\x80",
        "\xF0\x9F\x98",
        "\xF8\x88\x80\x80",
        "\xFF",
    };
    const Script script;
    const auto same = script.game.function<Object(std::string_view, std::string_view)>("System.String.Concat");
    std::mt19937 random(1);
    for (int round = 0; round < 3000; ++round) {
        const std::string text =
            random_text<std::string>(random, std::span(pieces).first(round % 2 == 0 ? 10 : std::size(pieces)));
        const std::u16string expected = unicode::to_utf16(text);
        std::vector<char16_t> units(unicode::utf16_length(text));
        const bool is_well_formed = unicode::write_utf16(text, units.data());
        ASSERT_EQ(is_well_formed, expected.find(u'\uFFFD') == std::u16string::npos) << round;
        ASSERT_TRUE(!is_well_formed || std::ranges::equal(units, expected)) << round;
        if (round % 25 == 0) {
            ASSERT_TRUE(std::ranges::equal(same(text, "").method<std::vector<char16_t>()>("ToCharArray")(), expected));
        }
    }
}

TEST(Text, EncodesUtf16AsDotNetDoes) {
    const std::u16string pieces[] = {u"\x7F",       u"\u0080",     u"\u07FF", u"\u0800", u"\uFFFF",
                                     u"\U00010000", u"\U0010FFFF", {0xD800},  {0xDFFF},  {0xDC00, 0xDBFF}};
    std::mt19937 random(2);
    for (int round = 0; round < 3000; ++round) {
        const std::u16string text = random_text<std::u16string>(random, pieces);
        std::string expected;
        for (std::u16string_view rest = text; !rest.empty();) {
            const char32_t c = unicode::take_utf16(rest);
            unicode::append_utf8(expected, c >= 0xD800 && c <= 0xDFFF ? 0xFFFD : c);
        }
        ASSERT_EQ(unicode::to_utf8(text), expected) << round;
    }
}

TEST(Text, ReachesAHostFunctionAtAnyLength) {
    const Script script;
    const Object list = script.game.create("System.Collections.Generic.List<string>");
    std::vector<std::string> texts, seen;
    for (const size_t size : {0, 1, 255, 256, 257, 70'000}) texts.push_back(std::string(size, 'x'));
    list.method<void(const Object&)>("AddRange")(
        script.game.function<Object(decltype(texts))>("Game.Rules.Sorted")(texts));
    list.method<void(std::function<void(std::string_view)>)>("ForEach")(
        [&](std::string_view text) { seen.emplace_back(text); });
    EXPECT_EQ(seen, texts);
    seen.clear();
    list.method<void(std::function<void(const char*)>)>("ForEach")([&](const char* text) { seen.emplace_back(text); });
    EXPECT_EQ(seen, texts);
}

}  // namespace
}  // namespace kiln
