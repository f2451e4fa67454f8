#pragma once

// The mode `calls` of the hosts: the cost of one call for each kind of signature, in both directions.

#include <string>

#include "report.hpp"

namespace embedding {

struct Vector {
    float x, y, z;
};

inline const std::string short_text(32, 'a');

/// `run(count)` makes that many calls, and returns how many of them gave the right result.
template <class Run>
void report_loop(const std::string& name, Run run, int count = 20'000) {
    const auto batch = [&](int calls) { require(run(calls) == calls, name.c_str()); };
    report(name.c_str(), 1e9 * quickest(count, batch, 0.3));
}

/// `call()` makes one call, and returns whether its result was right.
template <class Call>
void report_call(const std::string& name, Call call, int count = 20'000) {
    const auto run = [&](int calls) {
        int right = 0;
        for (int index = 0; index < calls; ++index) right += call();
        return right;
    };
    report_loop(name, run, count);
}

/// `to_script(text)` passes a string, and `to_host(text, count)` has the script pass it back that often.
template <class ToScript, class ToHost>
void report_strings(ToScript to_script, ToHost to_host) {
    const std::string long_text(1 << 20, 'a');
    const std::string mixed_text = [] {  // one, two and three bytes to a character
        std::string text;
        while (text.size() < 1 << 20) text += "the kiln is hot, печь горячая, 窯は熱いです。";
        return text;
    }();
    for (const auto& [name, text] : {std::pair{"text", &short_text}, {"long", &long_text}, {"mixed", &mixed_text}}) {
        const int count = text == &short_text ? 20'000 : 5;
        report_call(
            std::string("to_script_") + name, [&, text = text] { return to_script(*text) > 0; }, count);
        report_loop(
            std::string("to_host_") + name, [&, text = text](int calls) { return to_host(*text, calls); }, count);
    }
}

}  // namespace embedding
