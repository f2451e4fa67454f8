using MessagePack;
using MessagePack.Resolvers;
using static Report;

[Union(0, typeof(Circle)), Union(1, typeof(Group))]
public interface IFigure;

[MessagePackObject]
public record Circle([property: Key(0)] Point Centre, [property: Key(1)] float? Radius, [property: Key(3)] Genre Genre) : IFigure;

[MessagePackObject(keyAsPropertyName: true)]
public class Group : IFigure
{
    public Dictionary<string, IFigure> Parts { get; set; } = [];
    public Tagged<DateTime>[] Dates { get; set; } = [];
}

[MessagePackObject]
public readonly record struct Point([property: Key(0)] long X, [property: Key(1)] long Y);

[MessagePackObject]
public record Tagged<T>([property: Key(0)] string Tag, [property: Key(1)] T Value);

static class MessagePackUse
{
    class Secret
    {
        int code = 1;
        public int Next() => ++code;
    }

    public static Task Run()
    {
        var group = new Group { Dates = [new("epoch", DateTime.UnixEpoch)] };
        for (int i = 0; i < 3; i++) group.Parts[$"c{i}"] = new Circle(new(i, -1L << 40), i == 1 ? null : 0.5f, (Genre)i);
        byte[] bytes = MessagePackSerializer.Serialize<IFigure>(group);
        Show(Convert.ToHexString(bytes), MessagePackSerializer.ConvertToJson(bytes));
        var compressed = MessagePackSerializerOptions.Standard.WithCompression(MessagePackCompression.Lz4BlockArray);
        IFigure copy = group;
        for (int i = 0; i < 3000; i++)
            copy = MessagePackSerializer.Deserialize<IFigure>(MessagePackSerializer.Serialize(copy, compressed), compressed);
        Show(MessagePackSerializer.Serialize(copy).SequenceEqual(bytes), ((Group)copy).Parts["c2"]);
        Show(MessagePackSerializer.SerializeToJson(new { Name = "anonymous", Pair = (1, 2.5) }, ContractlessStandardResolver.Options));
        var secret = new Secret();
        secret.Next();
        var options = ContractlessStandardResolverAllowPrivate.Options;
        Show(MessagePackSerializer.Deserialize<Secret>(MessagePackSerializer.Serialize(secret, options), options).Next());
        ShowFailure(() => MessagePackSerializer.Deserialize<IFigure>(bytes.AsMemory(0, 20)));
        return Task.CompletedTask;
    }
}
