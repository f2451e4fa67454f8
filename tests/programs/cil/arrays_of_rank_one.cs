// libraries: rank_one.il
// Such an array is a vector if its lower bound is 0, and the same code must work on both.

foreach (int lowest in new[] { 0, 5, -5 }) {
    object numbers = RankOne<long>.Make(lowest, 3);
    RankOne<long>.Set(numbers, lowest, 10);
    RankOne<long>.Address(numbers, lowest + 2) = 30;
    Console.WriteLine($"{numbers.GetType()}: {string.Join(' ', ((Array)numbers).Cast<long>())}");
    for (int i = -1; i <= 3; i++) Show(() => RankOne<long>.Get(numbers, lowest + i));

    object texts = RankOne<string>.Make(lowest, 1);
    Show(() => RankOne<string>.Address(texts, lowest) = "text");
    Show(() => RankOne<object>.Get(texts, lowest));
    Show(() => RankOne<object>.Address(texts, lowest));
    Show(() => { RankOne<object>.Set(texts, lowest, 1); return "stored"; });
}
Console.WriteLine(RankOne<int>.Make(2).GetType());

static void Show(Func<object> get) {
    try {
        Console.WriteLine(get());
    } catch (SystemException e) {
        Console.WriteLine(e.GetType().Name);
    }
}
