// A gRPC service and a JSON endpoint on loopback, and their clients.
using System.Net;
using Grpc.Core;
using Grpc.Net.Client;
using Microsoft.AspNetCore.Server.Kestrel.Core;

var builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
builder.WebHost.ConfigureKestrel(kestrel => kestrel.Listen(IPAddress.Loopback, 0, port => port.Protocols = HttpProtocols.Http2));
builder.Services.AddGrpc();
await using var app = builder.Build();
app.MapGrpcService<CounterService>();
app.MapPost("/scale/{factor:int}", (int factor, Pair pair) => new Pair(pair.Name.ToUpperInvariant(), pair.Count * factor));
await app.StartAsync();

var handler = new SocketsHttpHandler { UseProxy = false };
using var channel = GrpcChannel.ForAddress(app.Urls.Single(), new() { HttpHandler = handler });
var client = new Counter.CounterClient(channel);
Number[] inverted = await Task.WhenAll(Enumerable.Range(1, 500).Select(i => client.InvertAsync(new() { Value = i, Note = "é" }).ResponseAsync));
Console.WriteLine($"{inverted.Sum(number => number.Value)} {inverted[0]}");
try { client.Invert(new()); } catch (RpcException error) { Console.WriteLine(error.Status); }

using var totals = client.RunningTotal();
for (int i = 1; i <= 4; i++)
{
    await totals.RequestStream.WriteAsync(new() { Value = i });
    await totals.ResponseStream.MoveNext();
    Console.WriteLine(totals.ResponseStream.Current);
}
await totals.RequestStream.CompleteAsync();

using var http = new HttpClient(handler) { DefaultRequestVersion = HttpVersion.Version20, DefaultVersionPolicy = HttpVersionPolicy.RequestVersionExact };
using var response = await http.PostAsJsonAsync($"{app.Urls.Single()}/scale/3", new Pair("box", 5));
Console.WriteLine($"{response.StatusCode} {await response.Content.ReadAsStringAsync()}");
await app.StopAsync();

record Pair(string Name, int Count);

class CounterService : Counter.CounterBase
{
    public override Task<Number> Invert(Number number, ServerCallContext context) => number.Value != 0
        ? Task.FromResult(new Number { Value = -number.Value, Note = number.Note })
        : throw new RpcException(new(StatusCode.InvalidArgument, "zero"));

    public override async Task RunningTotal(IAsyncStreamReader<Number> numbers, IServerStreamWriter<Number> totals, ServerCallContext context)
    {
        long total = 0;
        await foreach (Number number in numbers.ReadAllAsync()) await totals.WriteAsync(new() { Value = total += number.Value });
    }
}
