// Which implementation an interface call reaches (ECMA-335 II.12.2 and its .NET augments).
using System;

// By variance, the base's interfaces come first, whatever order the class lists them in.
Console.WriteLine(((IOut<A>)new Relisting()).Name());
// Among defaults, those of the most derived class come first.
Console.WriteLine(((IDefault<A>)new DefaultHeir()).Name());
// IPlain<T> is new to Open<T>, even where T is int, so inherited methods are searched again.
Console.WriteLine(((IPlain<int>)new Open<int>()).Name());

class A;
class B : A;
class C : B;

interface IOut<out T> { string Name(); }
class Listing : IOut<B> { string IOut<B>.Name() => "base B"; }
class Relisting : Listing, IOut<C>, IOut<B> { string IOut<C>.Name() => "C"; string IOut<B>.Name() => "B"; }

interface IDefault<out T> { string Name() => "default " + typeof(T).Name; }
class DefaultBase : IDefault<B>;
class DefaultHeir : DefaultBase, IDefault<C>;

interface IPlain<T> { string Name(); }
class Explicit : IPlain<int> { string IPlain<int>.Name() => "explicit"; }
class Virtual : Explicit { public virtual string Name() => "virtual"; }
class Open<T> : Virtual, IPlain<T>;
