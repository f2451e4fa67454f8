#pragma once

#include <unistd.h>

namespace kiln {

/// Closes a file descriptor at the end of a scope. A negative one, from a call that failed, is left alone.
class OwnedDescriptor {
public:
    explicit OwnedDescriptor(int descriptor) : number(descriptor) {}
    OwnedDescriptor(const OwnedDescriptor&) = delete;
    OwnedDescriptor& operator=(const OwnedDescriptor&) = delete;
    ~OwnedDescriptor() {
        if (number >= 0) close(number);
    }

    const int number;
};

}  // namespace kiln
