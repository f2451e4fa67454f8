using Engine;

public static class Rules
{
    static Entity? target;

    public static int Hit(Entity entity)
    {
        target = entity;
        entity.Died += dead => Console.WriteLine($"the {dead.Name} has died");
        entity.Damage(3);
        return entity.Health;
    }

    public static string LastTarget() => target is { IsDisposed: false } ? target.Name : "gone";
}
