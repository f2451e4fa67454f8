// Dynamic methods whose faults do no harm where they stand are refused all the same.
// With eager tiers, `Try` is compiled with the second method as its guess, whose fault must not become the third's.
using System.Reflection.Emit;
using static System.Reflection.Emit.OpCodes;

Try("localloc above a value", method =>
{
    ILGenerator il = method.GetILGenerator();
    foreach (OpCode op in new[] { Ldc_I4_1, Ldc_I4_8, Localloc, Pop, Pop, Ret }) il.Emit(op);
});
Try("an array of a ref struct", method =>
{
    const byte locals = 0x07, vector = 0x1D, typedReference = 0x16;
    DynamicILInfo info = method.GetDynamicILInfo();
    info.SetLocalSignature([locals, 1, vector, typedReference]);
    info.SetCode(Code(Ret), 1);
});
Try("falling into a handler", method =>
{
    DynamicILInfo info = method.GetDynamicILInfo();
    info.SetLocalSignature([0x07, 0]);
    info.SetCode([.. Code(Ldc_I4_0, Conv_U, Pop, Leave_S), 0, .. Code(Ret)], 1);
    byte[] caught = BitConverter.GetBytes(info.GetTokenFor(typeof(Exception).TypeHandle));
    info.SetExceptions([1, 16, 0, 0, /* catch */ 0, 0, /* try */ 0, 0, 2, /* handler */ 2, 0, 3, .. caught]);
});

Try("localloc in a handler", method =>
{
    ILGenerator il = method.GetILGenerator();
    il.BeginExceptionBlock();
    il.BeginFinallyBlock();
    foreach (OpCode op in new[] { Ldc_I4_8, Localloc, Pop }) il.Emit(op);
    il.EndExceptionBlock();
    il.Emit(Ret);
});

foreach (OpCode prefix in new[] { OpCodes.Volatile, Readonly, Tailcall })
{
    Try($"{prefix} before nop", method =>
    {
        foreach (OpCode op in new[] { prefix, Nop, Ret }) method.GetILGenerator().Emit(op);
    });
}
Try("a number passed as an object", method =>
{
    ILGenerator il = method.GetILGenerator();
    foreach (OpCode op in new[] { Ldc_I4_0, Conv_U }) il.Emit(op);
    il.Emit(Call, typeof(Console).GetMethod("Write", [typeof(object)])!);
    il.Emit(Ret);
});

static byte[] Code(params OpCode[] ops) => [.. ops.Select(op => (byte)op.Value)];

static void Try(string fault, Action<DynamicMethod> write)
{
    var method = new DynamicMethod("Run", null, null);
    write(method);
    try
    {
        method.CreateDelegate<Action>()();
        Console.WriteLine($"{fault}: accepted");
    }
    catch (Exception error) { Console.WriteLine($"{fault}: {error.GetType().Name}"); }
}
