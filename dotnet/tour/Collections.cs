using System;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Collections.Immutable;
using System.Collections.ObjectModel;
using System.Linq;

static class Collections
{
    public static void Run()
    {
        int[] numbers = [.. Enumerable.Range(0, 40).Select(i => i * 17 % 40)];
        string[] words = Array.ConvertAll(numbers, number => number.ToString());
        object[] objects = [.. words];
        Type[] types = [typeof(int), typeof(string), typeof(object), typeof(long), typeof(Uri)];

        Sequences(numbers);
        Sequences(words);
        Sequences(objects);
        Sequences(types);
        Sorting(numbers);
        Sorting(words);
        Queries(numbers, words[0]);
        Queries(words, 1);
        Maps(words, numbers);
        Maps(words, words);
        Maps(words, objects);
        Maps(numbers, numbers);
        Maps(numbers, words);
        Maps(types, objects);
        Maps(objects, objects);

        Use(numbers.Sum(), numbers.Average(), numbers.Max(), numbers.Min(), words.Sum(word => word.Length), words.Max(word => word.Length));
        Use(new List<double> { 1, 2 }.Average(), new List<long> { 1, 2 }.Sum(), new List<byte> { 1 }.ToArray(), new List<char> { 'a' }.Count);
        Use(words.ToDictionary(word => word, StringComparer.OrdinalIgnoreCase)["1"], words.ToHashSet(StringComparer.Ordinal).Contains("1"));
        Untyped(words);
    }

    static void Sequences<T>(T[] items)
    {
        var list = new List<T>(items) { items[0] };
        list.AddRange(items.Where(item => true));
        list.Insert(1, items[1]);
        list.RemoveAt(0);
        foreach (T item in list) Use(item);
        foreach (T item in (IEnumerable<T>)list.AsReadOnly()) Use(item);
        foreach (T item in (IEnumerable<T>)items) Use(item);
        Use(list.Remove(items[2]), list.Contains(items[3]), list.IndexOf(items[1]), list.Find(item => true), list.ToArray());
        Use(Array.IndexOf(items, items[2]), items.Clone(), items.AsSpan(1).ToArray(), new Collection<T> { items[0] }.Count);
        list.Clear();

        var set = new HashSet<T> { items[0] };
        set.UnionWith(items);
        foreach (T item in set) Use(set.Contains(item));
        var queue = new Queue<T>();
        var stack = new Stack<T>();
        var shared = new ConcurrentQueue<T>();
        foreach (T item in items)
        {
            queue.Enqueue(item);
            stack.Push(item);
            shared.Enqueue(item);
        }
        Use(set.Remove(items[0]), queue.Dequeue(), stack.Peek(), stack.Pop(), shared.TryDequeue(out _), new Lazy<T>(() => items[0]).Value);
    }

    static void Sorting<T>(T[] items)
    {
        T[] sorted = [.. items];
        Array.Sort(sorted);
        items.ToList().Sort((a, b) => Comparer<T>.Default.Compare(b, a));
        Use(Array.BinarySearch(sorted, items[0]), new SortedSet<T>(items).Min, items.ToImmutableArray().Add(items[0]).Length);
        Array.Reverse(sorted);
    }

    static void Queries<T, TOther>(T[] items, TOther other) where T : notnull where TOther : notnull
    {
        foreach (IEnumerable<T> source in new[] { items, items.ToList(), items.Distinct() })
        {
            Use(source.Where(item => true).ToList(), source.Select(item => item).ToArray(), source.Select(item => other).ToList());
            Use(source.Where(item => true).Select(item => item).ToArray(), source.SelectMany(item => items).Count());
            Use(source.Any(), source.Any(item => false), source.All(item => true), source.Contains(items[1]), source.Count(item => true));
            Use(source.First(), source.FirstOrDefault(item => false), source.Last(), source.Skip(1).Take(2).ToList(), source.SequenceEqual(items));
            Use(source.OrderBy(item => item).ToList(), source.OrderByDescending(item => other).ThenBy(item => item).ToArray());
            Use(source.GroupBy(item => other).Select(group => group.Key).ToList(), source.ToDictionary(item => item, item => other));
            Use(source.Concat(items).ToArray(), source.Except(items).Count(), source.Cast<object>().OfType<T>().ToList());
        }
    }

    static void Maps<TKey, TValue>(TKey[] keys, TValue[] values) where TKey : notnull
    {
        var map = new Dictionary<TKey, TValue> { { keys[0], values[0] } };
        var shared = new ConcurrentDictionary<TKey, TValue>();
        foreach (TKey key in keys) shared[key] = map[key] = values[0];
        foreach ((TKey key, TValue value) in map) Use(map[key], map.ContainsKey(key), map.TryAdd(key, value));
        foreach (TKey key in map.Keys) Use(map.TryGetValue(key, out _), shared.TryGetValue(key, out _));
        foreach (TValue value in map.Values) Use(value);
        Use(map.Remove(keys[0]), new Dictionary<TKey, TValue>(map), shared.TryRemove(keys[0], out _), shared.GetOrAdd(keys[0], key => values[0]));
        map.Clear();
    }

    static void Untyped(string[] words)
    {
        var table = new Hashtable(StringComparer.OrdinalIgnoreCase);
        var list = new ArrayList(words) { "more" };
        list.Sort();
        foreach (object word in list) table[word] = word;
        foreach (DictionaryEntry entry in table) Use(table.ContainsKey(entry.Key));
        Array made = Array.CreateInstance(typeof(object), words.Length);
        words.CopyTo(made, 0);
        made.SetValue(made.GetValue(1), 0);
        foreach (object item in made) Use(item);
    }
}
