// Vector code as programs and the class library use it. Prints the best time of each kernel, in nanoseconds.
using System.Buffers;
using System.Diagnostics;
using System.Numerics;
using System.Text;

struct Particle { public Vector3 Position, Velocity; }

static class Program
{
    static readonly float[] floats = Enumerable.Range(0, 4096).Select(i => (float)(i % 17)).ToArray();
    static readonly int[] integers = Enumerable.Range(0, 4000).ToArray();
    static readonly Vector4[] points = Enumerable.Range(0, 1000).Select(i => new Vector4(i, 1, 2, 3)).ToArray();
    static readonly Particle[] particles = new Particle[1000];
    static readonly string text = new string('a', 3000) + "needle";
    static readonly byte[] bytes = Encoding.UTF8.GetBytes(text);
    static readonly char[] characters = new char[8000];
    static readonly SearchValues<char> wanted = SearchValues.Create("nxyz01");
    static Matrix4x4 turn = Matrix4x4.CreateRotationX(0.3f);

    static double Dot()
    {
        var sum = Vector<float>.Zero;
        for (int i = 0; i <= floats.Length - Vector<float>.Count; i += Vector<float>.Count)
            sum += new Vector<float>(floats, i) * new Vector<float>(floats, i);
        return Vector.Sum(sum);
    }

    static double Particles()
    {
        foreach (ref Particle each in particles.AsSpan())
        {
            each.Velocity += new Vector3(0, -9.8f, 0) * 0.01f;
            each.Position += each.Velocity * 0.01f;
            if (each.Position.Y < 0)
                (each.Velocity, each.Position) = (Vector3.Reflect(each.Velocity, Vector3.UnitY), Vector3.Abs(each.Position));
        }
        return particles[3].Position.Y;
    }

    static double Transform()
    {
        Matrix4x4 matrix = turn;
        Vector4 sum = default;
        foreach (Vector4 point in points) sum += Vector4.Transform(point, matrix);
        return sum.X;
    }

    static double Smooth()
    {
        for (int i = 1; i < points.Length; i++) points[i] = Vector4.Min(points[i] * 0.5f + points[i - 1], new Vector4(100));
        return points[5].X;
    }

    static double Matrices()
    {
        var product = Matrix4x4.Identity;
        for (int i = 0; i < 200; i++) product *= turn;
        return product.M11;
    }

    static double Search() =>
        text.IndexOf('n') + text.IndexOf("needle", StringComparison.Ordinal) + text.AsSpan().IndexOfAny(wanted);

    static double Transcode()
    {
        Convert.TryToBase64Chars(bytes, characters, out int written);
        return written + Encoding.UTF8.GetChars(bytes, characters.AsSpan()) + Encoding.UTF8.GetBytes(text, bytes.AsSpan());
    }

    static double Aggregate() => integers.Sum() + integers.Max() + integers.AsSpan().Count(5);

    static void Main()
    {
        const int Batch = 20;
        foreach (var kernel in new Func<double>[] { Dot, Particles, Transform, Smooth, Matrices, Search, Transcode, Aggregate })
        {
            double best = double.MaxValue;
            for (var total = Stopwatch.StartNew(); total.ElapsedMilliseconds < 500;)
            {
                long start = Stopwatch.GetTimestamp();
                for (int i = 0; i < Batch; i++) kernel();
                best = Math.Min(best, (Stopwatch.GetTimestamp() - start) * 1e9 / Stopwatch.Frequency / Batch);
            }
            Console.WriteLine($"{kernel.Method.Name} {best:F0}");
        }
    }
}
