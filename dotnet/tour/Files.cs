using System;
using System.IO;
using System.IO.Compression;
using System.Linq;
using System.Text;

static class Files
{
    public static void Run()
    {
        DirectoryInfo folder = Directory.CreateTempSubdirectory();
        try
        {
            string path = Path.Combine(Directory.CreateDirectory(Path.Combine(folder.FullName, "a", "b")).FullName, "notes.txt");
            Contents(path);
            Names(folder, path);
        }
        finally
        {
            folder.Delete(recursive: true);
        }
        Streams();
    }

    static void Contents(string path)
    {
        File.WriteAllText(path, "first\n");
        File.AppendAllText(path, "second\n");
        File.WriteAllLines(path, File.ReadAllLines(path));
        File.WriteAllBytes(path, File.ReadAllBytes(path));
        Use(File.ReadAllText(path), File.ReadLines(path).ToList(), File.ReadAllTextAsync(path).Result);
        using (var writer = new StreamWriter(path, append: true, Encoding.UTF8)) writer.WriteLine("third {0}", 3);
        using var stream = new FileStream(path, FileMode.Open, FileAccess.Read, FileShare.Read);
        Use(stream.ReadByte(), stream.Read(new byte[4]), stream.Seek(0, SeekOrigin.Begin), stream.Length, new StreamReader(stream).ReadToEnd());
    }

    static void Names(DirectoryInfo folder, string path)
    {
        string copy = Path.ChangeExtension(path, ".old");
        File.Copy(path, copy, overwrite: true);
        File.Move(copy, path, overwrite: true);
        Use(File.Exists(copy), Directory.Exists(folder.FullName), new FileInfo(path).Length, File.GetLastWriteTimeUtc(path), File.GetAttributes(path));
        Use(Directory.GetFiles(folder.FullName, "*.txt", SearchOption.AllDirectories), Directory.GetDirectories(folder.FullName));
        Use(folder.GetFiles(), folder.GetDirectories(), Directory.GetCurrentDirectory(), Path.GetFullPath("../a"), Path.GetTempPath());
        Use(Path.GetFileName(path), Path.GetFileNameWithoutExtension(path), Path.GetExtension(path), Path.GetDirectoryName(path));
        Use(Path.GetRelativePath(folder.FullName, path), Path.IsPathRooted(path), Path.GetRandomFileName());
        File.Delete(path);
    }

    static void Streams()
    {
        var memory = new MemoryStream();
        using (var writer = new BinaryWriter(new GZipStream(memory, CompressionMode.Compress)))
        {
            writer.Write(1);
            writer.Write(2.5);
            writer.Write("text");
        }
        var unpacked = new MemoryStream();
        new GZipStream(new MemoryStream(memory.ToArray()), CompressionMode.Decompress).CopyTo(unpacked);
        unpacked.Position = 0;
        using var reader = new BinaryReader(unpacked);
        var text = new StringWriter();
        text.WriteLine("{0} {1} {2}", reader.ReadInt32(), reader.ReadDouble(), reader.ReadString());
        Use(new StringReader(text.ToString()).ReadLine());
    }
}
