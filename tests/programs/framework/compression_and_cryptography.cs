// The framework's native shims for zlib, Brotli and OpenSSL.
using System.IO.Compression;
using System.Security.Cryptography;
using System.Text;

byte[] text = Encoding.UTF8.GetBytes(string.Concat(Enumerable.Range(0, 500).Select(i => $"line {i % 17}\n")));
Func<Stream, CompressionMode, Stream>[] formats = [(s, m) => new GZipStream(s, m), (s, m) => new ZLibStream(s, m), (s, m) => new BrotliStream(s, m)];
foreach (var open in formats)
{
    var packed = new MemoryStream();
    using (Stream writer = open(packed, CompressionMode.Compress)) writer.Write(text);
    var unpacked = new MemoryStream();
    open(new MemoryStream(packed.ToArray()), CompressionMode.Decompress).CopyTo(unpacked);
    Console.WriteLine($"{packed.ToArray().Length < text.Length / 10} {unpacked.ToArray().SequenceEqual(text)}");
}

var archive = new MemoryStream();
using (var zip = new ZipArchive(archive, ZipArchiveMode.Create, leaveOpen: true))
using (Stream entry = zip.CreateEntry("dir/é.txt").Open()) entry.Write(text);
Console.WriteLine(string.Join(' ', new ZipArchive(archive).Entries.Select(entry => $"{entry.FullName} {entry.Length} {entry.Crc32:x}")));

Console.WriteLine(Convert.ToHexString(SHA256.HashData(text)));
Console.WriteLine(Convert.ToBase64String(HMACSHA512.HashData("key"u8, text)));
if (OperatingSystem.IsWindows()) return;  // wine lacks the rest
byte[] secret = Rfc2898DeriveBytes.Pbkdf2("password", "salt"u8, 100, HashAlgorithmName.SHA1, 32);
using var aes = Aes.Create();
aes.Key = secret;
Console.WriteLine(Convert.ToHexString(aes.EncryptCbc("sixteen byte msg"u8, new byte[16])));
using var rsa = RSA.Create(2048);
byte[] signature = rsa.SignData(text, HashAlgorithmName.SHA256, RSASignaturePadding.Pss);
Console.WriteLine($"{rsa.VerifyData(text, signature, HashAlgorithmName.SHA256, RSASignaturePadding.Pss)} {rsa.VerifyData(secret, signature, HashAlgorithmName.SHA256, RSASignaturePadding.Pss)}");
