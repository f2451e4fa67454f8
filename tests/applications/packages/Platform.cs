// A package's assembly, of which there is a copy for each of several platforms.
using System.Globalization;
using System.Runtime.InteropServices;

public static class Platform
{
    [DllImport("answer")] static extern int answer();

    public static string Describe()
    {
        var own = typeof(Platform).Assembly;
        return $"{Place(own.Location)} {Place(own.GetSatelliteAssembly(new CultureInfo("de")).Location)} {answer()}";
    }

    static string Place(string path) => Path.GetRelativePath(AppContext.BaseDirectory, path);
}
