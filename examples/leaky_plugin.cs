// A plug-in that subscribes to an event of its host, and never unsubscribes. It is a second copy of this assembly.
using System.Runtime.Loader;

var context = new AssemblyLoadContext("plug-in", isCollectible: true);
Type plugin = context.LoadFromAssemblyPath(typeof(Plugin).Assembly.Location).GetType("Plugin")!;
Host.Saved += plugin.GetMethod("OnSaved")!.CreateDelegate<Action>(Activator.CreateInstance(plugin));
Host.Save();
context.Unload();

static class Host
{
    public static event Action? Saved;
    public static void Save() => Saved?.Invoke();
}

class Plugin
{
    public void OnSaved() { }
}
