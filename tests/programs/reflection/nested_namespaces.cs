// A nested type can have a namespace of its own, which is part of its name.
using System;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;

var metadata = new MetadataBuilder();
metadata.AddModule(0, metadata.GetOrAddString("Odd"), metadata.GetOrAddGuid(Guid.Empty), default, default);
metadata.AddAssembly(metadata.GetOrAddString("Odd"), new Version(1, 0), default, default, 0, 0);
TypeDefinitionHandle Define(TypeAttributes visibility, string space, string name) => metadata.AddTypeDefinition(
    visibility | (name == "<Module>" ? 0 : TypeAttributes.Interface | TypeAttributes.Abstract), metadata.GetOrAddString(space),
    metadata.GetOrAddString(name), default, MetadataTokens.FieldDefinitionHandle(1), MetadataTokens.MethodDefinitionHandle(1));
Define(0, "", "<Module>");
TypeDefinitionHandle outer = Define(TypeAttributes.Public, "", "Outer");
foreach (var (space, name) in new[] { ("Some", "Inner"), ("Other.More", "Inner"), ("", "Inner"), ("Some", "Alone") })
    metadata.AddNestedType(Define(TypeAttributes.NestedPublic, space, name), outer);
var image = new BlobBuilder();
new ManagedPEBuilder(PEHeaderBuilder.CreateLibraryHeader(), new MetadataRootBuilder(metadata), new BlobBuilder()).Serialize(image);

Assembly assembly = Assembly.Load(image.ToArray());
foreach (Type type in assembly.GetTypes())
{
    Console.WriteLine($"{type.FullName} ({type.Namespace}, {type.Name}): {assembly.GetType(type.FullName) == type} " +
                      $"{assembly.GetType(type.FullName.ToUpperInvariant(), false, true) == type}");
}
foreach (string name in new[] { "Outer+Alone", "Outer+More.Inner" }) Console.WriteLine($"{name}: {assembly.GetType(name)}");
foreach (string name in new[] { "Some.Alone", "Alone" }) Console.WriteLine($"{name}: {assembly.GetType("Outer").GetNestedType(name)}");
