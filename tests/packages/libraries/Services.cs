using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;
using Microsoft.Extensions.Options;
using Serilog;
using Serilog.Context;
using static Report;

static class HostingUse
{
    class Settings
    {
        public int Rounds { get; set; }
        public TimeSpan[] Delays { get; set; } = [];
    }

    interface IQueue<T>;
    class Queue<T> : IQueue<T>;

    sealed class Unit(IQueue<Guid> queue, [FromKeyedServices("tag")] string tag, IEnumerable<Version> versions) : IDisposable
    {
        public static int Disposed;
        public override string ToString() => $"{queue.GetType().Name} {tag} {string.Join(',', versions)}";
        public void Dispose() => Disposed++;
    }

    class Worker(IServiceScopeFactory scopes, IOptions<Settings> settings, IHostApplicationLifetime lifetime) : BackgroundService
    {
        // After a few uses the container compiles each service's factory on the thread pool.
        protected override async Task ExecuteAsync(CancellationToken stopping)
        {
            var seen = new HashSet<string>();
            for (int i = 0; i < settings.Value.Rounds; i++)
            {
                await using var scope = scopes.CreateAsyncScope();
                seen.Add(scope.ServiceProvider.GetRequiredService<Unit>().ToString());
                if (i % 1000 == 0) await Task.Delay(settings.Value.Delays[0], stopping);
            }
            Show(Unit.Disposed, seen.Single());
            lifetime.StopApplication();
        }
    }

    public static async Task Run()
    {
        var builder = Host.CreateApplicationBuilder(["--Work:Rounds=5000", "--Work:Delays:0=00:00:00.010"]);
        builder.Logging.ClearProviders();
        builder.Services.Configure<Settings>(builder.Configuration.GetRequiredSection("Work"))
            .AddSingleton(typeof(IQueue<>), typeof(Queue<>)).AddKeyedSingleton("tag", "keyed").AddScoped<Unit>()
            .AddTransient(_ => new Version(1, 0)).AddSingleton(new Version(2, 0)).AddHostedService<Worker>();
        using IHost host = builder.Build();
        ShowFailure(() => host.Services.GetRequiredService<Uri>());
        host.Services.GetRequiredService<IHostApplicationLifetime>().ApplicationStopped.Register(() => Show("stopped"));
        await host.RunAsync();
    }
}

static class SerilogUse
{
    public static async Task Run()
    {
        await using var log = new LoggerConfiguration().Enrich.FromLogContext()
            .Destructure.ByTransforming<Uri>(uri => new { uri.Host })
            .WriteTo.Console(outputTemplate: "[{Level:u3}] {Message:lj} {Properties}{NewLine}").CreateLogger();
        log.Debug("hidden");
        log.Information("{@Circle} in {Milliseconds:0.0} from {@Source}", new Circle(new(1, 2), null, Genre.Drama), 3.14, new Uri("https://example.org/x"));
        using (LogContext.PushProperty("Request", 7))
        {
            await Task.Yield();
            log.ForContext<Book>().Warning("{Map} {$Text}", new Dictionary<string, int[]> { ["a"] = [1, 2] }, new Version(1, 2));
        }
        log.Error("{Missing} {1}");
    }
}
