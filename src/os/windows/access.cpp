#include "os/windows/access.hpp"

#include <vector>

namespace kiln {

namespace {

/// Null if the system does not tell.
PSID own_user() {
    static const PSID user = [] {
        alignas(TOKEN_USER) static std::byte record[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
        HANDLE opened = nullptr;
        OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &opened);
        const OwnedHandle token(opened);
        DWORD size = 0;
        const bool is_known = GetTokenInformation(token.get(), TokenUser, record, sizeof record, &size);
        return is_known ? reinterpret_cast<TOKEN_USER*>(record)->User.Sid : nullptr;
    }();
    return user;
}

bool is_trusted(PSID account) {
    return account != nullptr &&
           ((own_user() != nullptr && EqualSid(account, own_user())) ||
            IsWellKnownSid(account, WinBuiltinAdministratorsSid) || IsWellKnownSid(account, WinLocalSystemSid));
}

bool lets_others_write(ACE_HEADER* entry) {
    constexpr DWORD writing =
        FILE_WRITE_DATA | FILE_APPEND_DATA | WRITE_DAC | WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;
    if (entry->AceType == ACCESS_DENIED_ACE_TYPE || (entry->AceFlags & INHERIT_ONLY_ACE) != 0) return false;
    if (entry->AceType != ACCESS_ALLOWED_ACE_TYPE) return true;
    auto* allowed = reinterpret_cast<ACCESS_ALLOWED_ACE*>(entry);
    return (allowed->Mask & writing) != 0 && !is_trusted(&allowed->SidStart);
}

}  // namespace

UserOnly::UserOnly(DWORD rights_of_others) {
    SID everyone{SID_REVISION, 1, {SECURITY_WORLD_SID_AUTHORITY}, {SECURITY_WORLD_RID}};
    auto* list = reinterpret_cast<ACL*>(list_);
    is_valid_ = own_user() != nullptr && InitializeAcl(list, sizeof list_, ACL_REVISION) &&
                AddAccessAllowedAce(list, ACL_REVISION, FILE_ALL_ACCESS, own_user()) &&
                (rights_of_others == 0 || AddAccessAllowedAce(list, ACL_REVISION, rights_of_others, &everyone)) &&
                InitializeSecurityDescriptor(&descriptor_, SECURITY_DESCRIPTOR_REVISION) &&
                SetSecurityDescriptorDacl(&descriptor_, TRUE, list, FALSE) &&
                SetSecurityDescriptorControl(&descriptor_, SE_DACL_PROTECTED, SE_DACL_PROTECTED);
}

bool has_only_trusted_writers(const OwnedHandle& file) {
    constexpr SECURITY_INFORMATION parts = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
    DWORD size = 0;
    GetKernelObjectSecurity(file.get(), parts, nullptr, 0, &size);
    std::vector<std::byte> descriptor(size);
    PSID owner = nullptr;
    ACL* list = nullptr;  // without one, everyone may do anything
    BOOL has_list = FALSE, is_default = FALSE;
    if (!GetKernelObjectSecurity(file.get(), parts, descriptor.data(), size, &size) ||
        !GetSecurityDescriptorOwner(descriptor.data(), &owner, &is_default) || !is_trusted(owner) ||
        !GetSecurityDescriptorDacl(descriptor.data(), &has_list, &list, &is_default) || !has_list || list == nullptr)
        return false;
    for (DWORD index = 0; index < list->AceCount; ++index) {
        void* entry = nullptr;
        if (!GetAce(list, index, &entry) || lets_others_write(static_cast<ACE_HEADER*>(entry))) return false;
    }
    return true;
}

}  // namespace kiln
