// Casts and calls through variant interfaces and delegates.
interface IOut<out T> { T Get(); }
interface IIn<in T> { string Put(T item); }
interface IBoth<in T, out U> : IIn<T>, IOut<U> { }
interface IFixed<T> { }
class Animal { }
class Cat : Animal { }
class Dog : Animal { }
class Cats : IBoth<Animal, Cat>, IFixed<Cat> { public Cat Get() => new(); public string Put(Animal item) => "put " + item; }
class Exact : IOut<Cat>, IOut<Animal> { Cat IOut<Cat>.Get() => new(); Animal IOut<Animal>.Get() => new(); }
class Dogs : Cats, IOut<Dog> { Dog IOut<Dog>.Get() => new(); }
struct Valued : IOut<string>, IOut<int> { public string Text; string IOut<string>.Get() => Text; int IOut<int>.Get() => 1; }
class Nested : IOut<IIn<Animal>>, IIn<IIn<Cat>> { public IIn<Animal> Get() => new Cats(); public string Put(IIn<Cat> item) => item.Put(new Cat()); }

static class Program
{
    static object Constrained<T>(T source) where T : IOut<object> => source.Get();
    static char Is<T>(object o) => o is T ? '1' : '0';

    static void Main()
    {
        foreach (object o in (object[])[new Cats(), new Dogs(), new Valued(), new Nested(), new List<int>(), new List<Cat[]>(), new Func<Animal, Cat>(a => new Cat()), new Cats[0]])
            Console.WriteLine(new string([Is<IOut<Animal>>(o), Is<IOut<object>>(o), Is<IOut<Dog>>(o), Is<IIn<Cat>>(o), Is<IIn<object>>(o), Is<IBoth<Dog, object>>(o), Is<IFixed<Animal>>(o),
                Is<IOut<uint>>(o), Is<IOut<ValueType>>(o), Is<IOut<IIn<Dog>>>(o), Is<IIn<IIn<Animal>>>(o), Is<IIn<IIn<Dog>>>(o), Is<IEnumerable<object>>(o),
                Is<IEnumerable<IEnumerable<Animal>>>(o), Is<Func<Cat, object>>(o), Is<Func<object, Cat>>(o), Is<IOut<Animal>[]>(o)]));

        Console.WriteLine($"{((IOut<object>)new Cats()).Get()} {((IIn<Dog>)new Cats()).Put(new Dog())} {((IOut<Animal>)new Exact()).Get()} {((IOut<Animal>)new Dogs()).Get()}");
        Console.WriteLine($"{((IOut<object>)new Valued { Text = "boxed" }).Get()} {Constrained(new Valued { Text = "in place" })} {Constrained(new Cats())}");
        Console.WriteLine($"{((IOut<IIn<Dog>>)new Nested()).Get().Put(new Dog())} {((IIn<IIn<Animal>>)new Nested()).Put(new Cats())}");

        Func<Cat, object> function = new Func<Animal, string>(a => "saw " + a);
        Func<object> bound = ((IOut<object>)new Cats()).Get;
        Console.WriteLine($"{function(new Cat())} {bound()}");
        foreach (object item in (IEnumerable<object>)new List<string> { "list" }) Console.WriteLine(item);
        foreach (Animal item in (IEnumerable<Animal>)new[] { new Cat() }) Console.WriteLine(item);
        try { Console.WriteLine((IOut<Dog>)(object)new Cats()); } catch (InvalidCastException e) { Console.WriteLine(e.Message); }
    }
}
