using Dapper;
using Microsoft.Data.Sqlite;
using Microsoft.EntityFrameworkCore;
using static Report;

public enum Genre { Poetry, Drama, Science }

public class Shelf
{
    public int Id { get; set; }
    public string Label { get; set; } = "";
    public List<Book> Books { get; } = [];
}

public class Book
{
    public int Id { get; set; }
    public string Title { get; set; } = "";
    public Genre Genre { get; set; }
    public double? Weight { get; set; }
    public DateTime Printed { get; set; }
    public int ShelfId { get; set; }
    public Shelf? Shelf { get; set; }
}

static class DapperUse
{
    record Total(long Genre, long Count);

    public static async Task Run()
    {
        using var database = new SqliteConnection("Data Source=:memory:");
        database.Open();
        database.Execute("create table Shelf(Id integer, Label text); insert into Shelf values (1, 'top'), (2, 'böttom');" +
                         "create table Book(Id integer, Title text, Genre integer, Weight real, Printed text, ShelfId integer)");
        Show(database.Execute("insert into Book values (@Id, @Title, @Genre, @Weight, @Printed, @ShelfId)",
            Enumerable.Range(1, 2000).Select(i => new Book
            {
                Id = i, Title = $"t'{i}", Genre = (Genre)(i % 3), Weight = i % 4 == 0 ? null : i / 8.0,
                Printed = new DateTime(2000, 1, 1).AddDays(i), ShelfId = 1 + i % 2
            })));
        List<Book> books = [.. database.Query<Book>("select * from Book")];
        Show(books.Count, books.Sum(book => book.Weight), books[^1].Printed.Ticks, books[4].Genre, books[4].Title);
        Show([.. await database.QueryAsync<Total>("select Genre, count(*) Count from Book group by Genre")]);
        Show([.. database.Query<Book, Shelf, string>("select * from Book b join Shelf s on s.Id = ShelfId where b.Id in @ids",
            (book, shelf) => $"{book.Title} on {shelf.Label}", new { ids = new[] { 3, 4 } })]);
        dynamic row = database.QuerySingle("select Title, Weight from Book where Id = @id", new { id = 7 });
        Show(row.Title, row.Weight, database.QueryFirst<(int, string)>("select Id, Label from Shelf"));
        ShowFailure(() => database.QueryFirst<Book>("select 'heavy' Weight"));
    }
}

static class EntityFrameworkUse
{
    class Library(SqliteConnection connection) : DbContext
    {
        public DbSet<Shelf> Shelves => Set<Shelf>();
        public DbSet<Book> Books => Set<Book>();

        protected override void OnConfiguring(DbContextOptionsBuilder options) => options.UseSqlite(connection);

        protected override void OnModelCreating(ModelBuilder model)
        {
            model.Entity<Book>().Property(book => book.Genre).HasConversion<string>();
            model.Entity<Shelf>().HasIndex(shelf => shelf.Label).IsUnique();
        }
    }

    public static async Task Run()
    {
        using var connection = new SqliteConnection("Data Source=:memory:");
        connection.Open();
        using (var library = new Library(connection))
        {
            library.Database.EnsureCreated();
            for (int i = 0; i < 5; i++)
            {
                var shelf = library.Shelves.Add(new() { Label = $"shelf {i}" }).Entity;
                shelf.Books.AddRange(Enumerable.Range(0, 40).Select(n => new Book
                {
                    Title = $"{i}/{n}", Genre = (Genre)(n % 3), Weight = n % 5 == 0 ? null : n, Printed = new(1990 + n, 1, 1)
                }));
            }
            Show(await library.SaveChangesAsync());
        }
        using (var library = new Library(connection))
        {
            var totals = library.Books.Where(book => book.Printed.Year > 2000).GroupBy(book => book.Genre)
                .Select(group => new { group.Key, Weight = group.Sum(book => book.Weight) }).OrderBy(total => total.Weight);
            Show(totals.ToQueryString());
            Show([.. await totals.ToListAsync()]);
            Shelf shelf = library.Shelves.Include(each => each.Books.Where(book => book.Weight > 35)).Single(each => each.Label.EndsWith("3"));
            shelf.Books[0].Title = "renamed";
            library.Remove(shelf.Books[1]);
            Show(shelf.Books.Count, library.SaveChanges(), library.Books.Where(book => book.Weight == null).ExecuteDelete());
            var byTitle = EF.CompileQuery((Library each, string title) => each.Books.Count(book => book.Title == title));
            Show(byTitle(library, "renamed"), Enumerable.Range(0, 500).Sum(n => byTitle(library, $"1/{n}")));
            library.Add(new Shelf { Label = "shelf 1" });
            ShowFailure(() => library.SaveChanges());
        }
    }
}
