// Custom attributes on everything that a builder defines, and the pseudo-attributes that become flags.
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static CustomAttributeBuilder Of<T>(object[] arguments, params (string Name, object Value)[] fields) =>
    new(typeof(T).GetConstructors().First(c => c.GetParameters().Select(p => p.ParameterType).SequenceEqual(arguments.Select(a => a.GetType()))),
        arguments, [.. fields.Select(f => typeof(T).GetField(f.Name)!)], [.. fields.Select(f => f.Value)]);
static CustomAttributeBuilder Note(string text) => Of<NoteAttribute>([text], ("Extra", new[] { DayOfWeek.Monday }), ("Kind", typeof(List<Uri>)));
static void Show(object what, IEnumerable<CustomAttributeData> attributes) => Console.WriteLine($"{what}\n    {string.Join("\n    ", attributes)}");

var assembly = AssemblyBuilder.DefineDynamicAssembly(new("Marked"), AssemblyBuilderAccess.Run, [Note("assembly")]);
var module = assembly.DefineDynamicModule("Marked");
module.SetCustomAttribute(Note("module"));

// An attribute class that is itself emitted.
var own = module.DefineType("OwnAttribute", TypeAttributes.Public, typeof(Attribute));
var ownConstructor = own.DefineDefaultConstructor(MethodAttributes.Public);
own.CreateType();

var type = module.DefineType("Record", TypeAttributes.Public | TypeAttributes.Sealed, typeof(ValueType));
type.SetCustomAttribute(Note("type"));
type.SetCustomAttribute(ownConstructor, [1, 0, 0, 0]);
type.SetCustomAttribute(Of<SerializableAttribute>([]));
type.SetCustomAttribute(Of<StructLayoutAttribute>([LayoutKind.Explicit], ("Pack", 4), ("Size", 40), ("CharSet", CharSet.Unicode)));
var text = type.DefineField("Text", typeof(string), FieldAttributes.Public);
text.SetCustomAttribute(Of<FieldOffsetAttribute>([8]));
text.SetCustomAttribute(Of<MarshalAsAttribute>([UnmanagedType.ByValTStr], ("SizeConst", 12)));
text.SetCustomAttribute(Of<NonSerializedAttribute>([]));
text.SetCustomAttribute(Note("field"));
type.DefineField("PerThread", typeof(int), FieldAttributes.Public | FieldAttributes.Static).SetCustomAttribute(Of<ThreadStaticAttribute>([]));

var copy = type.DefineMethod("Copy", MethodAttributes.Public | MethodAttributes.Static, typeof(nint), [typeof(byte[]), typeof(string), typeof(nint)]);
copy.SetCustomAttribute(Of<DllImportAttribute>(["libc"], ("EntryPoint", "strncpy"), ("SetLastError", true), ("CharSet", CharSet.Ansi), ("BestFitMapping", true)));
var target = copy.DefineParameter(1, 0, "target");
target.SetCustomAttribute(Of<OutAttribute>([]));
target.SetCustomAttribute(Of<MarshalAsAttribute>([UnmanagedType.LPArray], ("SizeParamIndex", (short)2), ("SizeConst", 1)));
var source = copy.DefineParameter(2, 0, "source");
source.SetCustomAttribute(Of<InAttribute>([]));
source.SetCustomAttribute(Of<OptionalAttribute>([]));
source.SetCustomAttribute(Of<MarshalAsAttribute>([(short)UnmanagedType.LPUTF8Str]));
copy.DefineParameter(0, 0, null).SetCustomAttribute(Note("result"));

var plain = type.DefineMethod("Plain", MethodAttributes.Public | MethodAttributes.Static, null, [typeof(object)]);
plain.DefineGenericParameters("T")[0].SetCustomAttribute(Note("generic parameter"));
plain.SetCustomAttribute(Of<MethodImplAttribute>([MethodImplOptions.NoInlining]));
plain.SetCustomAttribute(Of<PreserveSigAttribute>([]));
plain.SetCustomAttribute(Of<SpecialNameAttribute>([]));
plain.SetCustomAttribute(Of<System.Security.SuppressUnmanagedCodeSecurityAttribute>([]));
plain.DefineParameter(1, 0, "value").SetCustomAttribute(Of<MarshalAsAttribute>([UnmanagedType.CustomMarshaler], ("MarshalType", "Some.Name"), ("MarshalCookie", "cookie")));
plain.GetILGenerator().Emit(OpCodes.Ret);
var property = type.DefineProperty("Property", 0, typeof(object), null);
property.SetSetMethod(plain);
property.SetCustomAttribute(Note("property"));
var happened = type.DefineEvent("Happened", 0, typeof(Action));
happened.SetAddOnMethod(plain);
happened.SetCustomAttribute(Note("event"));

foreach (Action misuse in new Action[]
{
    () => text.SetCustomAttribute(Of<SerializableAttribute>([])),
    () => text.SetCustomAttribute(Of<FieldOffsetAttribute>([-1])),
    () => type.SetCustomAttribute(Of<StructLayoutAttribute>([LayoutKind.Sequential], ("Pack", 3))),
    () => source.SetCustomAttribute(Of<MarshalAsAttribute>([UnmanagedType.ByValArray])),
    () => source.SetCustomAttribute(Of<MarshalAsAttribute>([UnmanagedType.CustomMarshaler])),
    () => text.SetCustomAttribute(typeof(FieldOffsetAttribute).GetConstructors()[0], [1, 0, 4]),
    () => plain.SetCustomAttribute(Of<DllImportAttribute>([""])),
})
{
    try { misuse(); Console.WriteLine("accepted"); }
    catch (Exception error) { Console.WriteLine(error.GetType().Name); }
}

Type made = type.CreateType();
Show(made.Assembly, made.Assembly.CustomAttributes);
Show(made.Module, made.Module.CustomAttributes);
Show($"{made} {made.Attributes} {made.StructLayoutAttribute!.Pack} {Marshal.SizeOf(made)}", made.CustomAttributes);
foreach (var member in made.GetMembers(BindingFlags.Public | BindingFlags.Static | BindingFlags.Instance | BindingFlags.DeclaredOnly))
{
    Show($"{member} {(member as FieldInfo)?.Attributes}", member.CustomAttributes);
    if (member is not MethodInfo method) continue;
    Console.WriteLine($"{method.Attributes}; {method.MethodImplementationFlags}");
    foreach (var parameter in method.GetParameters().Append(method.ReturnParameter)) Show($"{parameter} {parameter.Attributes}", parameter.CustomAttributes);
    foreach (var parameter in method.GetGenericArguments()) Show(parameter, parameter.CustomAttributes);
}
Console.WriteLine($"{string.Join(" ", made.GetCustomAttributes(false))} {made.GetCustomAttribute<NoteAttribute>()!.Kind}");
var buffer = new byte[4];
made.GetMethod("Copy")!.Invoke(null, [buffer, "é", (nint)3]);
Console.WriteLine(Convert.ToHexString(buffer));
FieldInfo perThread = made.GetField("PerThread")!;
perThread.SetValue(null, 5);
var thread = new Thread(() => Console.WriteLine(perThread.GetValue(null)));
thread.Start();
thread.Join();

public class NoteAttribute(string text) : Attribute
{
    public string Text = text;
    public object? Extra;
    public Type? Kind;
}
