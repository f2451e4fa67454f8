// CIL may mix int32 with native int, and float32 with float64, where C# always converts first.
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;

public static class Program {
    public static nint Signed;
    public static nuint Unsigned;
    public static nuint Identity(nuint value) => value;

    const long Big = 1L << 32;

    /// The method's arguments are `small` and `wide`.
    static string Run<T>(Action<ILGenerator> body, int small = 0, long wide = 0) {
        var method = new DynamicMethod("Run", typeof(T), [typeof(int), typeof(nint)], typeof(Program));
        ILGenerator il = method.GetILGenerator();
        body(il);
        il.Emit(Ret);
        try {
            T result = method.CreateDelegate<Func<int, nint, T>>()(small, (nint)wide);
            return result is nint or nuint ? $"{result:x}" : $"{result}";
        } catch (ArithmeticException e) {
            return e.GetType().Name;
        }
    }

    static void Emit(this ILGenerator il, params OpCode[] ops) {
        foreach (OpCode op in ops) il.Emit(op);
    }

    static void OneIfTaken(ILGenerator il, Action<Label> branch) {
        Label taken = il.DefineLabel();
        branch(taken);
        il.Emit(Ldc_I4_0, Ret);
        il.MarkLabel(taken);
        il.Emit(Ldc_I4_1);
    }

    static void ShowBinary(OpCode op, Action<ILGenerator> apply) {
        var results = new List<string>();
        foreach (long wide in new[] { -2, Big - 2, Big }) {
            results.Add(Run<nint>(il => { il.Emit(Ldarg_0, Ldarg_1); apply(il); }, -2, wide));
            results.Add(Run<nint>(il => { il.Emit(Ldarg_1, Ldarg_0); apply(il); }, -2, wide));
        }
        Console.WriteLine($"{op}: {string.Join(' ', results)}");
    }

    static void Operators() {
        foreach (OpCode op in new[] { Add, Sub, Mul, Div, Rem, Div_Un, Rem_Un, And, Or, Xor, Add_Ovf, Add_Ovf_Un,
                                      Sub_Ovf, Sub_Ovf_Un, Mul_Ovf, Mul_Ovf_Un, Ceq, Clt, Clt_Un, Cgt, Cgt_Un }) {
            ShowBinary(op, il => il.Emit(op));
        }
        foreach (OpCode op in new[] { Beq, Bne_Un, Blt, Blt_Un, Ble, Ble_Un, Bgt, Bgt_Un, Bge, Bge_Un }) {
            ShowBinary(op, il => OneIfTaken(il, taken => il.Emit(op, taken)));
        }
        foreach (long index in new[] { 0, 1, Big, -Big }) {
            Console.WriteLine($"switch on {index}: " +
                Run<int>(il => OneIfTaken(il, taken => { il.Emit(Ldarg_1); il.Emit(Switch, [taken]); }), 0, index));
        }
    }

    static void Stores() {
        void Show(string name, Action<ILGenerator> body) => Console.WriteLine($"{name}: {Run<nuint>(body, -2)}");
        Show("ret", il => il.Emit(Ldarg_0));
        Show("stloc", il => { il.DeclareLocal(typeof(nuint)); il.Emit(Ldarg_0, Stloc_0, Ldloc_0); });
        Show("starg", il => { il.Emit(Ldarg_0); il.Emit(Starg_S, (byte)1); il.Emit(Ldarg_1); });
        Show("call", il => { il.Emit(Ldarg_0); il.Emit(Call, typeof(Program).GetMethod(nameof(Identity))!); });
        Show("stind.i", il => { il.Emit(Ldarga_S, (byte)1); il.Emit(Ldarg_0, Stind_I, Ldarg_1); });
        foreach (var field in typeof(Program).GetFields()) {
            Show("stsfld", il => { il.Emit(Ldarg_0); il.Emit(Stsfld, field); il.Emit(Ldsfld, field); });
        }
    }

    /// A value stays on the stack around a loop, which makes it wider than it was at the entry.
    static void Loops() {
        Console.WriteLine("float32, then float64: " + Run<double>(il => {
            Label again = il.DefineLabel();
            il.Emit(Ldc_R4, 1f);
            il.MarkLabel(again);
            il.Emit(Ldc_R8, 0.1);
            il.Emit(Add, Dup);
            il.Emit(Ldc_R8, 1.25);
            il.Emit(Blt, again);
        }));
        Console.WriteLine("int32, then native int: " + Run<nint>(il => {
            Label again = il.DefineLabel();
            il.Emit(Ldc_I4_M1);
            il.MarkLabel(again);
            il.Emit(Ldarg_1, Add, Ldarg_0, Ldc_I4_1, Sub, Dup);
            il.Emit(Starg_S, (byte)0);
            il.Emit(Brtrue, again);
        }, 3, Big));
        Console.WriteLine("one value that widens another: " + Run<double>(il => {
            Label again = il.DefineLabel();
            il.Emit(Ldc_R4, 1f);
            il.Emit(Ldc_R4, 2f);
            il.MarkLabel(again);
            il.Emit(Add);
            il.Emit(Ldc_R8, 0.1);
            il.Emit(Ldarg_0, Ldc_I4_1, Sub, Dup);
            il.Emit(Starg_S, (byte)0);
            il.Emit(Brtrue, again);
            il.Emit(Add);
        }, 3));
    }

    static void Main() {
        Operators();
        Stores();
        Loops();
    }
}
