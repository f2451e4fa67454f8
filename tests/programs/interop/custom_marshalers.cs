// Which methods of an ICustomMarshaler are called, and in which order, in calls to and from C.
// system: linux: it frees what strdup returns
using System.Runtime.InteropServices;
using static System.Runtime.InteropServices.UnmanagedType;

Try("in", () => Libc.Length("four"));
Try("null", () => Libc.Number("12", null, 10));
Try("result", () => Libc.Copy("copied"));
Try("in and out", () => Libc.LengthInOut("three"));
Try("by reference", () => { string text = "a,b"; return Libc.Peek(ref text, "") + " " + text; });
Try("out", () => Libc.Format(out string text, "made") + " " + text);
Try("array", () => string.Join('+', Libc.Words("a b")));
Try("throws", () => Libc.Compare("first", "throw"));
Try("clean-up throws", () => Libc.Length("messy"));
Try("missing class", () => Libc.Missing(null));
Try("no GetInstance", () => Libc.Unmade("x"));
Try("null instance", () => Libc.Refused("x"));
Try("value type", () => Libc.OfInteger(1));
Try("field", () => Marshal.SizeOf<Holder>());

unsafe
{
    Edit edit = (string given, ref string changed, out string made) =>
    {
        Text.Log.Add($"callback({given},{changed})");
        (changed, made) = ("changed", "made");
        return "returned";
    };
    var function = (delegate* unmanaged<nint, nint*, nint*, nint>)Marshal.GetFunctionPointerForDelegate(edit);
    Try("callback", () =>
    {
        nint changed = Marshal.StringToCoTaskMemUTF8("old"), made = 0, given = Marshal.StringToCoTaskMemUTF8("given");
        nint[] all = [function(given, &changed, &made), changed, made, given];
        string text = string.Join(' ', all.Select(each => Marshal.PtrToStringUTF8(each)));
        Array.ForEach(all, Marshal.FreeCoTaskMem);
        return text;
    });
    GC.KeepAlive(edit);
}

static void Try(string name, Func<object> action)
{
    string result;
    try { result = $"{action()}"; } catch (Exception error) { result = error.GetType().Name; }
    Console.WriteLine($"{name}: {result}; {string.Join(' ', Text.Log)}");
    Text.Log.Clear();
}

[return: MarshalAs(CustomMarshaler, MarshalType = "Text")]
delegate string Edit([MarshalAs(CustomMarshaler, MarshalType = "Text")] string given,
                     [MarshalAs(CustomMarshaler, MarshalType = "Text")] ref string changed,
                     [MarshalAs(CustomMarshaler, MarshalType = "Text")] out string made);

struct Holder
{
    [MarshalAs(CustomMarshaler, MarshalType = "Text")] public string Field = "";
    public Holder() { }
}

static class Libc
{
    [DllImport("libc", EntryPoint = "strlen")]
    public static extern nint Length([MarshalAs(CustomMarshaler, MarshalTypeRef = typeof(Text))] string text);

    [DllImport("libc", EntryPoint = "strlen")]
    public static extern nint LengthInOut([In, Out, MarshalAs(CustomMarshaler, MarshalType = "Text")] string text);

    [DllImport("libc", EntryPoint = "strtol")]
    public static extern nint Number(string text, [MarshalAs(CustomMarshaler, MarshalType = "Text", MarshalCookie = "end")] object? end, int radix);

    [DllImport("libc", EntryPoint = "strdup")]
    [return: MarshalAs(CustomMarshaler, MarshalType = "Text")]
    public static extern string Copy([MarshalAs(CustomMarshaler, MarshalType = "Text")] string text);

    [DllImport("libc", EntryPoint = "strdup")]
    [return: MarshalAs(CustomMarshaler, MarshalType = "Text", MarshalCookie = "words")]
    public static extern string[] Words(string text);

    [DllImport("libc", EntryPoint = "strspn")]
    public static extern nint Peek([MarshalAs(CustomMarshaler, MarshalType = "Text")] ref string text, string accepted);

    [DllImport("libc", EntryPoint = "asprintf")]
    public static extern int Format([MarshalAs(CustomMarshaler, MarshalType = "Text")] out string text, string format);

    [DllImport("libc", EntryPoint = "strcmp")]
    public static extern int Compare([MarshalAs(CustomMarshaler, MarshalType = "Text")] string a,
                                     [MarshalAs(CustomMarshaler, MarshalType = "Text")] string b);

    [DllImport("libc", EntryPoint = "labs")]
    public static extern nint Missing([MarshalAs(CustomMarshaler, MarshalType = "Nowhere")] string? text);

    [DllImport("libc", EntryPoint = "labs")]
    public static extern nint Unmade([MarshalAs(CustomMarshaler, MarshalType = "Libc")] string text);

    [DllImport("libc", EntryPoint = "labs")]
    public static extern nint Refused([MarshalAs(CustomMarshaler, MarshalType = "Text", MarshalCookie = "null")] string text);

    [DllImport("libc", EntryPoint = "labs")]
    public static extern nint OfInteger([MarshalAs(CustomMarshaler, MarshalType = "Text")] int number);
}

class Text(string cookie) : ICustomMarshaler
{
    public static readonly List<string> Log = [];

    static ICustomMarshaler? GetInstance(string cookie)
    {
        Log.Add($"instance({cookie})");
        return cookie == "null" ? null : new Text(cookie);
    }

    public nint MarshalManagedToNative(object value)
    {
        Log.Add($"to_native({value})");
        return value is "throw" ? throw new FormatException() : Marshal.StringToCoTaskMemUTF8((string)value);
    }

    public object MarshalNativeToManaged(nint pointer)
    {
        string text = Marshal.PtrToStringUTF8(pointer)!;
        Log.Add($"to_managed({text})");
        return cookie == "words" ? text.Split(' ') : text;
    }

    public void CleanUpNativeData(nint pointer)
    {
        string text = Marshal.PtrToStringUTF8(pointer)!;
        Log.Add($"free({text})");
        Marshal.FreeCoTaskMem(pointer);
        if (text == "messy") throw new FormatException();
    }

    public void CleanUpManagedData(object value) => Log.Add($"drop({value})");

    public int GetNativeDataSize() => -1;
}
