// What commands_test.py lists, to see the order that compiled code keeps.
public class Ordering
{
    public struct Pair { public object First, Second; }

    volatile int flag;
    int count;
    object? shared;
    Pair pair;

    public int ReadVolatile() => flag;
    public void WriteVolatile(int value) => flag = value;
    public void Publish(object value) => shared = value;
    public static void PublishThrough(ref object place, object value) => place = value;
    public void PublishPair(Ordering other) => pair = other.pair;
    public int Increment() => Interlocked.Increment(ref count);
    public int CompareExchange(int value, int expected) => Interlocked.CompareExchange(ref count, value, expected);
    public static void Fence() => Interlocked.MemoryBarrier();
    public int Plain(int value) => count += value;
}
