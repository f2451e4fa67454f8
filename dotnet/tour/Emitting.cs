using System;
using System.Linq;
using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;

static class Emitting
{
    public static void Run()
    {
        var method = new DynamicMethod("Title", typeof(object), [typeof(object)], typeof(Book), skipVisibility: true);
        ReadTitle(method.GetILGenerator(), OpCodes.Ldarg_0);
        Use(method.CreateDelegate<Func<object, object>>()(new Book()));
        DefineType();
        Expressions();
        dynamic book = new Book();
        book.Pages = book.Pages + 1;
        Use((string)book.Cite(1));
    }

    static void ReadTitle(ILGenerator code, OpCode loadBook)
    {
        LocalBuilder result = code.DeclareLocal(typeof(object));
        Label done = code.DefineLabel();
        code.BeginExceptionBlock();
        code.Emit(loadBook);
        code.Emit(OpCodes.Castclass, typeof(Book));
        code.Emit(OpCodes.Callvirt, typeof(Book).GetProperty(nameof(Book.Title))!.GetMethod!);
        code.Emit(OpCodes.Stloc, result);
        code.BeginCatchBlock(typeof(InvalidCastException));
        code.Emit(OpCodes.Pop);
        code.EndExceptionBlock();
        code.Emit(OpCodes.Ldloc, result);
        code.Emit(OpCodes.Brtrue, done);
        code.Emit(OpCodes.Ldstr, "none");
        code.Emit(OpCodes.Stloc, result);
        code.MarkLabel(done);
        code.Emit(OpCodes.Ldloc, result);
        code.Emit(OpCodes.Ret);
    }

    static void DefineType()
    {
        ModuleBuilder module = AssemblyBuilder.DefineDynamicAssembly(new("Emitted"), AssemblyBuilderAccess.Run).DefineDynamicModule("Emitted");
        TypeBuilder type = module.DefineType("Reader", TypeAttributes.Public, typeof(object), [typeof(ICloneable)]);
        type.SetCustomAttribute(new(typeof(ObsoleteAttribute).GetConstructor([typeof(string)])!, ["a message"]));
        type.DefineField("count", typeof(int), FieldAttributes.Private);
        type.DefineDefaultConstructor(MethodAttributes.Public);
        MethodBuilder read = type.DefineMethod("Read", MethodAttributes.Public | MethodAttributes.Virtual, typeof(object), Type.EmptyTypes);
        ReadTitle(read.GetILGenerator(), OpCodes.Ldarg_0);
        type.DefineMethodOverride(read, typeof(ICloneable).GetMethod(nameof(ICloneable.Clone))!);
        type.DefineProperty("Title", PropertyAttributes.None, typeof(object), null).SetGetMethod(read);
        Use(((ICloneable)Activator.CreateInstance(type.CreateType())!).Clone());
    }

    static void Expressions()
    {
        int least = 10;
        Expression<Func<Book, object>> query = book => book.Pages > least && book.Editor != null
            ? new Person { Name = book.Cite(book.Pages * 2, "p.") } : new object[] { book.Title + "!" };
        Use(query.Compile()(new Book()), query.ToString(), new[] { 1, 2 }.AsQueryable().Where(n => n > least).Count());

        ParameterExpression boxed = Expression.Parameter(typeof(object)), typed = Expression.Variable(typeof(Book));
        Expression body = Expression.Block([typed],
            Expression.Assign(typed, Expression.Convert(boxed, typeof(Book))),
            Expression.IfThen(Expression.Equal(typed, Expression.Constant(null)), Expression.Throw(Expression.New(typeof(ArgumentException)))),
            Expression.Convert(Expression.Property(typed, nameof(Book.Pages)), typeof(object)));
        Use(Expression.Lambda<Func<object, object>>(body, boxed).Compile()(new Book()));
    }
}
