using System;
using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Kiln
{
    /// <summary>A calling convention of x86-64. Either can be called on Linux and on Windows.</summary>
    public enum Abi
    {
        /// <summary>Linux: integers in rdi, rsi, rdx, rcx, r8 and r9.</summary>
        SysV = 1,
        /// <summary>Windows: the first four arguments in rcx, rdx, r8 and r9.</summary>
        Win64,
    }
}

namespace Kiln.X86
{
    /// <summary>How an <see cref="Assembler"/> checks and publishes a function.</summary>
    public sealed record FunctionOptions
    {
        /// <summary>Saves and restores the callee-saved registers that the code writes.</summary>
        public bool PreserveRegisters { get; init; } = true;
        /// <summary>Rejects instructions that this processor lacks.</summary>
        public bool CheckProcessor { get; init; } = true;
        /// <summary>The function's name in listings.</summary>
        public string? Name { get; init; }
        /// <summary>The label at which calls start. Needed only if the parsed text has several functions.</summary>
        public string? Entry { get; init; }
    }

    /// <summary>
    /// Callable machine code. <see cref="Dispose"/> frees it, and so does the collector unless an address was taken.
    /// Any thread may call it, but none while it is being disposed.
    /// </summary>
    public abstract unsafe class NativeFunction : IDisposable
    {
        sealed class Handle() : SafeHandle(0, ownsHandle: true)
        {
            public override bool IsInvalid => handle == 0;

            protected override bool ReleaseHandle()
            {
                Native.kiln_x86_function_free((Native.Function*)handle);
                return true;
            }
        }

        readonly Handle handle = new();
        readonly Native.Function facts;
        nint entry;

        private protected NativeFunction(Native.Function* function)
        {
            Marshal.InitHandle(handle, (nint)function);
            facts = *function;
            entry = facts.HostAddress;
        }

        /// <summary>The convention that the code is written for.</summary>
        public Abi Abi => (Abi)facts.Abi;

        /// <summary>Where other machine code calls it, in its own convention. Valid until <see cref="Dispose"/>.</summary>
        public nint Address => Lend() != null ? facts.Address : 0;

        /// <summary>A copy of the code, to list or scan.</summary>
        public Code Code
        {
            get
            {
                if (entry == 0) ThrowDisposed();
                Code code = Code.At(facts.Address, (int)facts.CodeSize);
                GC.KeepAlive(this);
                return code;
            }
        }

        public void Dispose()
        {
            entry = 0;
            handle.Dispose();
        }

        private protected void* Entry
        {
            get
            {
                nint address = entry;
                if (address == 0) ThrowDisposed();
                return (void*)address;
            }
        }

        /// <summary>The entry, for a caller that may outlive this object.</summary>
        private protected void* Lend()
        {
            void* address = Entry;
            GC.SuppressFinalize(handle);
            return address;
        }

        /// <summary>Times <c>Invoke</c> against the same call of a lone <c>ret</c>, so that only the code counts.</summary>
        private protected Measurement MeasureWith(object?[] arguments, BenchOptions? options)
        {
            using var assembler = new Assembler("ret");
            using Procedure empty = assembler.ToProcedure();
            var twin = (NativeFunction)MemberwiseClone();
            twin.entry = empty.entry;
            var invoke = GetType().GetMethod("Invoke")!;
            return Bench.Compare(CallLoop.Of(invoke, this, arguments), CallLoop.Of(invoke, twin, arguments), options);
        }

        [DoesNotReturn]
        void ThrowDisposed() => throw new ObjectDisposedException(GetType().Name);
    }

    internal static unsafe class ShapeOf<T> where T : unmanaged
    {
        public static readonly Native.Shape Value = Shapes.Of(typeof(T), sizeof(T));
    }

    internal static class Shapes
    {
        const uint Integer = 0, Floating = 1, Structure = 2;

        public static Native.Shape Of(Type type, int size)
        {
            bool isFloating = type == typeof(float) || type == typeof(double);
            return new(isFloating ? Floating : type.IsPrimitive || type.IsEnum ? Integer : Structure, (uint)size);
        }

        /// <summary>Whether the type would meet C#'s <c>unmanaged</c> constraint.</summary>
        public static bool CanPass(Type type) => type.IsValueType && !(bool)typeof(RuntimeHelpers)
            .GetMethod(nameof(RuntimeHelpers.IsReferenceOrContainsReferences))!.MakeGenericMethod(type).Invoke(null, null)!;

        /// <summary>The register that holds a scalar argument on entry, as wide as its type.</summary>
        public static Register RegisterOf(int index, Native.Shape[] parameters, Native.Shape result, Abi abi)
        {
            if (index >= parameters.Length)
                throw new KilnException($"there is no argument {index}: the function has {parameters.Length}");
            if (result.Kind == Structure || Array.Exists(parameters[..(index + 1)], shape => shape.Kind == Structure))
                throw new KilnException($"a structure decides where argument {index} is: name its register instead");
            Native.Shape own = parameters[index];
            int position = abi == Abi.Win64 ? index : Array.FindAll(parameters[..index], shape => shape.Kind == own.Kind).Length;
            ReadOnlySpan<byte> integers = abi == Abi.Win64 ? [1, 2, 8, 9] : [7, 6, 2, 1, 8, 9];
            if (position >= (own.Kind == Floating && abi == Abi.SysV ? 8 : integers.Length))
                throw new KilnException($"argument {index} is on the stack, not in a register");
            if (own.Kind == Floating) return new(Register.Class.Xmm, (byte)position);
            var kind = own.Bytes switch { 1 => Register.Class.Gp8, 2 => Register.Class.Gp16, 4 => Register.Class.Gp32, _ => Register.Class.Gp64 };
            return new(kind, integers[position]);
        }
    }
}
