// An IDynamicInterfaceCastable object decides for itself which interfaces it implements, and how.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

object square = new Proxy(4), nothing = new Proxy(0);
Try("is", () => (square is IShape, nothing is IShape, square is IDisposable, square is IEquatable<int>));
Try("call", () => ((IShape)square).Corners());
Try("struct", () => ((IShape)square).Scale(new(1, 2, 3, 4, 5), 2));
Try("generic", () => ((IShape)square).Name<Guid>());
Try("default", () => ((IShape)square).Twice());
Try("constrained", () => CornersOf((IShape)square));
Try("delegate", () => new Func<int>(((IShape)square).Corners)());
Try("refused", () => (IShape)nothing);
Try("own error", () => (IDisposable)square);
Try("no implementation", () => ((IEquatable<int>)square).Equals(1));
Try("no attribute", () => ((ICloneable)square).Clone());
Try("array", () => Store(new IShape[1], square));
Try("array refused", () => Store(new IShape[1], nothing));
Try("instance", () => (typeof(IShape).IsInstanceOfType(square), typeof(IShape).IsInstanceOfType(nothing)));
Try("assignable", () => typeof(IShape).IsAssignableFrom(typeof(Proxy)));
Try("reflection", () => typeof(IShape).GetMethod("Corners")!.Invoke(square, null)!);
Try("linq", () => new[] { square, nothing, "" }.OfType<IShape>().Count());

long sum = 0;
for (int i = 0; i < 20000; i++)
    sum += (i % 3 == 0 ? new Triangle() : (object)new Proxy(i % 5)) is IShape shape ? shape.Corners() : 100;
for (int i = 0; i < 20000; i++)
    if (new Proxy(i % 2) is IShape) sum++;
Console.WriteLine(sum);

static int CornersOf<T>(T shape) where T : IShape => shape.Corners();

[MethodImpl(MethodImplOptions.NoInlining)]
static bool Store(object[] array, object value) => (array[0] = value) != null;

static void Try(string name, Func<object> action)
{
    try { Console.WriteLine($"{name}: {action()}"); }
    catch (Exception error) { Console.WriteLine($"{name}: {error.GetType().Name}"); }
}

record struct Box(long A, long B, long C, long D, long E);

interface IShape
{
    int Corners();
    Box Scale(Box box, int factor) => default;
    string Name<T>() => "";
    int Twice() => 2 * Corners();
}

class Triangle : IShape
{
    public int Corners() => 3;
}

[DynamicInterfaceCastableImplementation]
interface IProxyShape : IShape
{
    int IShape.Corners() => ((Proxy)(object)this).Count;
    Box IShape.Scale(Box box, int factor) => box with { E = box.E * factor };
    string IShape.Name<T>() => typeof(T).Name;
}

interface IUnmarked : ICloneable
{
    object ICloneable.Clone() => this;
}

sealed class Proxy(int count) : IDynamicInterfaceCastable
{
    public int Count => count;

    public bool IsInterfaceImplemented(RuntimeTypeHandle type, bool throwIfNotImplemented)
    {
        if (!type.Equals(typeof(IDisposable).TypeHandle)) return count != 0;
        return throwIfNotImplemented ? throw new NotSupportedException() : false;
    }

    public RuntimeTypeHandle GetInterfaceImplementation(RuntimeTypeHandle type) =>
        type.Equals(typeof(IShape).TypeHandle) ? typeof(IProxyShape).TypeHandle
        : type.Equals(typeof(ICloneable).TypeHandle) ? typeof(IUnmarked).TypeHandle
        : default;
}
