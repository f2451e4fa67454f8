# unpack_packages ARCHITECTURE FOLDER PACKAGE...: unpacks Debian's packages for another architecture into a new folder.
# It uses package lists of its own, so the system's are left as they are.
unpack_packages() {
    local architecture=$1 sysroot=$2 apt=$2.apt package link
    local options=(-qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
        -o "Dir::State=$apt" -o "Dir::State::status=$apt/status" -o "Dir::Cache=$apt" -o "APT::Sandbox::User=$(id -un)")
    rm -rf "$apt"
    mkdir -p "$apt/lists/partial"
    touch "$apt/status"
    apt-get "${options[@]}" update
    (cd "$apt" && apt-get "${options[@]}" download "${@:3}")
    for package in "$apt"/*.deb; do dpkg -x "$package" "$apt/unpacked"; done
    # Some links are absolute, and would lead out of the sysroot.
    find "$apt/unpacked" -type l -lname '/*' | while read -r link; do
        ln -sfr "$apt/unpacked$(readlink "$link")" "$link"
    done
    mv "$apt/unpacked" "$sysroot"
    rm -rf "$apt"
}
