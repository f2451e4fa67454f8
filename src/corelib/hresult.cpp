// Maps an HRESULT to its exception.

#include <fmt/core.h>

#include <algorithm>

#include "corelib/natives.hpp"

namespace kiln::corelib {

namespace {

struct Meaning {
    std::string_view exception;
    uint32_t statuses[16];
};

constexpr Meaning meanings[] = {
    {"System.ApplicationException", {0x80131600}},
    {"System.ArgumentException", {0x80070057, 0x800A01C1, 0x800A01C2}},
    {"System.ArgumentOutOfRangeException", {0x80070459, 0x80131502}},
    {"System.ArithmeticException", {0x80070216}},
    {"System.ArrayTypeMismatchException", {0x80131503}},
    {"System.BadImageFormatException",
     {0x8007000B, 0x800700B6, 0x800700C0, 0x800700C1, 0x800703E6, 0x80070482, 0x80070570, 0x80131018, 0x8013101B,
      0x80131058, 0x80131107, 0x8013110E, 0x80131124, 0x80131192, 0x8013141D}},
    {"System.DataMisalignedException", {0x80131541}},
    {"System.Diagnostics.Contracts.ContractException", {0x80131542}},
    {"System.DivideByZeroException", {0x80020012, 0x800A000B}},
    {"System.DllNotFoundException", {0x80131524}},
    {"System.DuplicateWaitObjectException", {0x80131529}},
    {"System.EntryPointNotFoundException", {0x80131523}},
    {"System.Exception", {0x80131500}},
    {"System.ExecutionEngineException", {0x80131506}},
    {"System.FieldAccessException", {0x80131507}},
    {"System.FormatException", {0x80131537}},
    {"System.IO.DirectoryNotFoundException", {0x80030003, 0x80070003, 0x800A004C}},
    {"System.IO.EndOfStreamException", {0x80070026, 0x800A003E}},
    {"System.IO.FileLoadException",
     {0x80070004, 0x80070020, 0x80070021, 0x8007006E, 0x800703ED, 0x800703EE, 0x8007045A, 0x80070571, 0x80131016,
      0x80131040, 0x80131047, 0x80131621}},
    {"System.IO.FileNotFoundException",
     {0x80070002, 0x80070015, 0x80070035, 0x80070043, 0x8007007B, 0x8007007E, 0x80070485, 0x80070574, 0x800A0035,
      0x800C0004, 0x800C0005, 0x800C0006, 0x800C0007, 0x800C0008, 0x800C000B, 0x800C000D}},
    {"System.IO.IOException", {0x80131620, 0x800A0039, 0x800A793C, 0x800A793D}},
    {"System.IO.PathTooLongException", {0x800700CE}},
    {"System.IndexOutOfRangeException", {0x80131508, 0x800A0009}},
    {"System.InsufficientExecutionStackException", {0x80131578}},
    {"System.InvalidCastException", {0x80004002}},
    {"System.InvalidOperationException", {0x80131509}},
    {"System.InvalidProgramException", {0x8013153A}},
    {"System.MemberAccessException", {0x8013151A}},
    {"System.MethodAccessException", {0x801311E6, 0x80131510}},
    {"System.MissingFieldException", {0x80131511}},
    {"System.MissingMemberException", {0x80131512, 0x800A01CD}},
    {"System.MissingMethodException", {0x80131513}},
    {"System.MulticastNotSupportedException", {0x80131514}},
    {"System.NotFiniteNumberException", {0x80131528}},
    {"System.NotImplementedException", {0x80004001}},
    {"System.NotSupportedException", {0x80131515, 0x800A01B6, 0x800A01BD, 0x800A01CA, 0x800A01CB}},
    {"System.NullReferenceException", {0x80004003}},
    {"System.ObjectDisposedException", {0x80131622}},
    {"System.OperationCanceledException", {0x8013153B}},
    {"System.OutOfMemoryException", {0x8007000E, 0x800A0007, 0x800A7919}},
    {"System.OverflowException", {0x80131516, 0x800A0006}},
    {"System.PlatformNotSupportedException", {0x80131539}},
    {"System.RankException", {0x80131517}},
    {"System.Reflection.AmbiguousMatchException", {0x8000211D}},
    {"System.Reflection.CustomAttributeFormatException", {0x80131605}},
    {"System.Reflection.InvalidFilterCriteriaException", {0x80131601}},
    {"System.Reflection.TargetException", {0x80131603}},
    {"System.Reflection.TargetParameterCountException", {0x8002000E}},
    {"System.Resources.MissingManifestResourceException", {0x80131532}},
    {"System.Runtime.AmbiguousImplementationException", {0x8013106A}},
    {"System.Runtime.InteropServices.InvalidOleVariantTypeException", {0x80131531}},
    {"System.Runtime.InteropServices.MarshalDirectiveException", {0x80131535}},
    {"System.Runtime.Serialization.SerializationException", {0x8013150C}},
    {"System.Security.Cryptography.CryptographicException", {0x80131430}},
    {"System.Security.SecurityException", {0x8013141A, 0x8013141E, 0x80131420, 0x8013150A, 0x800A0046, 0x800A01A3}},
    {"System.Security.VerificationException", {0x8013150D}},
    {"System.StackOverflowException", {0x800703E9, 0x800A001C}},
    {"System.SystemException", {0x80131501}},
    {"System.Threading.SynchronizationLockException", {0x80131518}},
    {"System.Threading.ThreadAbortException", {0x80131530}},
    {"System.Threading.ThreadInterruptedException", {0x80131519}},
    {"System.Threading.ThreadStartException", {0x80131525}},
    {"System.Threading.ThreadStateException", {0x80131520}},
    {"System.TypeAccessException", {0x80131543}},
    {"System.TypeInitializationException", {0x80131534}},
    {"System.TypeLoadException", {0x80131522}},
    {"System.TypeUnloadedException", {0x80131013}},
    {"System.UnauthorizedAccessException", {0x80070005, 0x800A004B, 0x800A014F}},
};

void exception_for_status(Thread& thread, uint32_t status, void* /*error_info*/, OnStack<> result) {
    const auto has_status = [&](const Meaning& meaning) {
        return std::count(std::begin(meaning.statuses), std::end(meaning.statuses), status) != 0;
    };
    const Meaning* found = std::find_if(std::begin(meanings), std::end(meanings), has_status);
    *result = found != std::end(meanings) ? vm::new_exception(thread, found->exception)
                                          : vm::new_exception(thread, "System.Runtime.InteropServices.COMException",
                                                              fmt::format("0x{:08X}", status));
    vm::field_of<uint32_t>(*result, CoreField::exception_hresult) = status;
}

}  // namespace

void add_hresult_natives(Natives& natives) {
    natives.add({qcall<exception_for_status>("MarshalNative_GetExceptionForHR")});
}

}  // namespace kiln::corelib
