// Describes assemblies through System.Reflection.Metadata, line for line as reference_test.cpp does through kiln.
// Usage: reference opcodes | reference pdb FILE | reference assemblies FILE...
using System.Reflection;
using System.Reflection.Emit;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Text;

var opcodes = typeof(OpCodes).GetFields().Select(field => (OpCode)field.GetValue(null)!)
    .Where(op => op.OpCodeType != OpCodeType.Nternal).ToDictionary(op => (int)(ushort)op.Value);
using var output = new StreamWriter(Console.OpenStandardOutput());
ulong hash = 0;

if (args[0] == "opcodes") DescribeOpcodes();
if (args[0] == "pdb") DescribePdb(args[1]);
if (args[0] == "assemblies") foreach (string path in args[1..]) DescribeAssembly(path);

void DescribeOpcodes()
{
    static int Count(StackBehaviour stack) => stack switch
    {
        StackBehaviour.Varpop or StackBehaviour.Varpush => -1,
        StackBehaviour.Pop0 or StackBehaviour.Push0 => 0,
        _ => stack.ToString().Split('_').Length,
    };
    foreach (var (value, op) in opcodes.OrderBy(entry => entry.Key))
        output.WriteLine($"{value:X} {op.Name} {Count(op.StackBehaviourPop)} {Count(op.StackBehaviourPush)}");
}

void DescribePdb(string path)
{
    using var provider = MetadataReaderProvider.FromPortablePdbStream(File.OpenRead(path));
    var pdb = provider.GetMetadataReader();
    foreach (var method in pdb.MethodDebugInformation)
    {
        int row = MetadataTokens.GetRowNumber(method);
        foreach (var p in pdb.GetMethodDebugInformation(method).GetSequencePoints())
        {
            string range = p.IsHidden ? "0:0-0:0" : $"{p.StartLine}:{p.StartColumn}-{p.EndLine}:{p.EndColumn}";
            output.WriteLine($"{row} {p.Offset} {pdb.GetString(pdb.GetDocument(p.Document).Name)} {range}");
        }
        foreach (var scope in pdb.GetLocalScopes(method).Select(pdb.GetLocalScope))
            foreach (var local in scope.GetLocalVariables().Select(pdb.GetLocalVariable))
                output.WriteLine($"{row} {local.Index} {pdb.GetString(local.Name)} {scope.StartOffset} {scope.Length}");
    }
}

void DescribeAssembly(string path)
{
    using var pe = new PEReader(File.OpenRead(path));
    var metadata = pe.GetMetadataReader();
    var assembly = metadata.GetAssemblyDefinition();
    output.WriteLine($"{metadata.GetString(assembly.Name)} {assembly.Version}");
    foreach (var handle in metadata.TypeDefinitions)
    {
        MixType(metadata, metadata.GetTypeDefinition(handle));
        Report(handle);
    }
    foreach (var handle in metadata.MethodDefinitions)
    {
        var method = metadata.GetMethodDefinition(handle);
        MixText(metadata.GetString(method.Name));
        MixToken(method.GetDeclaringType());
        Mix(metadata.GetBlobReader(method.Signature).Length);
        MixTokens(method.GetParameters().Select(each => (EntityHandle)each));
        MixTokens(method.GetGenericParameters().Select(each => (EntityHandle)each));
        if (method.RelativeVirtualAddress != 0) MixBody(pe.GetMethodBody(method.RelativeVirtualAddress));
        Report(handle);
    }
}

void MixType(MetadataReader metadata, TypeDefinition type)
{
    MixText(metadata.GetString(type.Namespace) + metadata.GetString(type.Name));
    MixToken(type.BaseType);
    MixToken(type.GetDeclaringType());
    Mix(type.GetLayout().Size);
    MixTokens(type.GetFields().Select(each => (EntityHandle)each));
    MixTokens(type.GetMethods().Select(each => (EntityHandle)each));
    MixTokens(type.GetProperties().Select(each => (EntityHandle)each));
    MixTokens(type.GetEvents().Select(each => (EntityHandle)each));
    MixTokens(type.GetInterfaceImplementations().Select(each => (EntityHandle)each));
    MixTokens(type.GetMethodImplementations().Select(each => (EntityHandle)each));
    MixTokens(type.GetCustomAttributes().Select(each => metadata.GetCustomAttribute(each).Constructor));
}

void MixBody(MethodBodyBlock body)
{
    Mix(body.MaxStack);
    Mix(body.LocalVariablesInitialized ? 1 : 0);
    MixToken(body.LocalSignature);
    for (var il = body.GetILReader(); il.RemainingBytes > 0;)
    {
        Mix(il.Offset);
        int value = il.ReadByte();
        if (value == 0xFE) value = 0xFE00 | il.ReadByte();
        Mix(value);
        MixOperand(ref il, opcodes[value].OperandType);
    }
    foreach (var r in body.ExceptionRegions)
    {
        foreach (int part in new[] { (int)r.Kind, r.TryOffset, r.TryLength, r.HandlerOffset, r.HandlerLength }) Mix(part);
        if (r.Kind == ExceptionRegionKind.Catch) MixToken(r.CatchType);
        if (r.Kind == ExceptionRegionKind.Filter) Mix(r.FilterOffset);
    }
}

void MixOperand(ref BlobReader il, OperandType type)
{
    if (type == OperandType.InlineNone) return;
    long operand = type switch
    {
        OperandType.ShortInlineBrTarget => il.ReadSByte() + il.Offset,
        OperandType.InlineBrTarget => il.ReadInt32() + il.Offset,
        OperandType.ShortInlineI => il.ReadSByte(),
        OperandType.ShortInlineVar => il.ReadByte(),
        OperandType.InlineVar => il.ReadUInt16(),
        OperandType.InlineI => il.ReadInt32(),
        OperandType.InlineI8 or OperandType.InlineR => il.ReadInt64(),
        _ => il.ReadUInt32(),
    };
    Mix(operand);
    if (type != OperandType.InlineSwitch) return;
    for (long end = il.Offset + 4 * operand; il.Offset < end;) Mix(end + il.ReadInt32());
}

void Mix(long value) => hash = (hash ^ (ulong)value) * 0x100000001B3 + 1;
void MixToken(EntityHandle handle) => Mix(handle.IsNil ? 0 : MetadataTokens.GetToken(handle));
void MixText(string text) { foreach (byte unit in Encoding.UTF8.GetBytes(text)) Mix(unit); }
void MixTokens(IEnumerable<EntityHandle> handles) { foreach (var handle in handles) MixToken(handle); }

void Report(EntityHandle handle)
{
    output.WriteLine($"{MetadataTokens.GetToken(handle):X8} {hash:X}");
    hash = 0;
}
