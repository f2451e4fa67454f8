using System;
using System.Reflection;

namespace Kiln;

/// <summary>What a listing shows beside the instructions, as the options of <c>kiln jit</c> do.</summary>
[Flags]
public enum JitDetails { None = 0, Bytes = 1, Source = 2, Cil = 4, Inlining = 8 }

/// <summary>kiln's compiler, for a program that runs on kiln.</summary>
public static class Jit
{
    /// <summary>The machine code that the method would get now, with the profile of what has run so far.</summary>
    /// <exception cref="PlatformNotSupportedException">Another runtime is running the program.</exception>
    public static unsafe string Listing(MethodBase method, JitDetails details = JitDetails.None)
    {
        ArgumentNullException.ThrowIfNull(method);
        if (method.ContainsGenericParameters)
            throw new KilnException($"{method.Name} is generic, and has code only once it has type arguments");
        try
        {
            bool failed = false;
            string text = Native.kiln_list_method(method.MethodHandle.Value, (uint)details, &failed);
            return failed ? throw new KilnException(text) : text;
        }
        catch (Exception cause) when (cause is DllNotFoundException or System.Runtime.InteropServices.MarshalDirectiveException)
        {
            throw new PlatformNotSupportedException("Only kiln can list a method: start the program with `kiln run`.");
        }
    }
}
