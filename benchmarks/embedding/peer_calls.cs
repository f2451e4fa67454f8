// CoreCLR's and Mono's side of calls.hpp, in old C#. Each loop returns how many of its calls gave the right result.
using System;
using System.Runtime.InteropServices;
using System.Text;

public struct Vector { public float X, Y, Z; }
public class Item { public int Weight = 1; }

public static unsafe class Calls
{
    const string Host = "__Internal";

    [DllImport(Host)] static extern int host_two(int a, int b);
    [DllImport(Host)] static extern int host_five(int a, int b, int c, int d, int e);
    [DllImport(Host)] static extern Vector host_vector(Vector v);
    [DllImport(Host)] static extern int host_span(int* items, int length);
    [DllImport(Host)] static extern int host_object(IntPtr handle);
    [DllImport(Host)] static extern int host_text([MarshalAs(UnmanagedType.LPUTF8Str)] string text);

    public static int Two(int a, int b) { return a + b; }
    public static int Five(int a, int b, int c, int d, int e) { return a + b + c + d + e; }
    public static int Span(int* items, int length) { return items[3]; }
    public static Item NewItem() { return new Item(); }
    public static int Object(Item item) { return item.Weight; }
    public static int Text(string text) { return text.Length; }

    public static int HostTwo(int count) { int n = 0; while (count-- > 0) n = host_two(n, 1); return n; }
    public static int HostFive(int count) { int n = 0; while (count-- > 0) n = host_five(n, 1, 2, 3, -5); return n; }
    public static int HostText(string text, int count) { int n = 0; while (count-- > 0) n += host_text(text); return n; }

    public static int HostVector(int count)
    {
        int n = 0;
        while (count-- > 0) n += (int)host_vector(new Vector { Y = count, Z = 0.5f }).Z;
        return n;
    }

    public static int HostSpan(int count)
    {
        int[] items = { 0, 0, 0, 1 };
        int n = 0;
        while (count-- > 0) fixed (int* first = items) n += host_span(first, items.Length);
        return n;
    }

    public static int HostObject(int count)
    {
        var item = new Item();
        int n = 0;
        while (count-- > 0)
        {
            GCHandle handle = GCHandle.Alloc(item);
            n += host_object(GCHandle.ToIntPtr(handle));
            handle.Free();
        }
        return n;
    }
}

#if NET
// What CoreCLR needs on top: entry points that C can call.
public static unsafe class Glue
{
    static Glue() => NativeLibrary.SetDllImportResolver(typeof(Glue).Assembly, (_, _, _) => NativeLibrary.GetMainProgramHandle());

    [UnmanagedCallersOnly] public static int Two(int a, int b) => a + b;
    [UnmanagedCallersOnly] public static int Five(int a, int b, int c, int d, int e) => a + b + c + d + e;
    [UnmanagedCallersOnly] public static Vector Twice(Vector v) => new() { X = v.X + v.X, Y = v.Y + v.Y, Z = v.Z + v.Z };
    [UnmanagedCallersOnly] public static int Span(int* items, int length) => new ReadOnlySpan<int>(items, length)[3];
    [UnmanagedCallersOnly] public static nint NewItem() => GCHandle.ToIntPtr(GCHandle.Alloc(new Item()));
    [UnmanagedCallersOnly] public static int Object(nint handle) => ((Item)GCHandle.FromIntPtr(handle).Target!).Weight;
    [UnmanagedCallersOnly] public static int Text(byte* text, int size) => Encoding.UTF8.GetString(text, size).Length;

    [UnmanagedCallersOnly] public static int HostTwo(int count) => Calls.HostTwo(count);
    [UnmanagedCallersOnly] public static int HostFive(int count) => Calls.HostFive(count);
    [UnmanagedCallersOnly] public static int HostVector(int count) => Calls.HostVector(count);
    [UnmanagedCallersOnly] public static int HostSpan(int count) => Calls.HostSpan(count);
    [UnmanagedCallersOnly] public static int HostObject(int count) => Calls.HostObject(count);
    [UnmanagedCallersOnly] public static int HostText(byte* text, int size, int count) => Calls.HostText(Encoding.UTF8.GetString(text, size), count);
}
#endif
