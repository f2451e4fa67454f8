/// Simplifies a program for as long as an engine disagrees with the oracle about it. Edits are tried a batch at a time,
/// those that save most first.
sealed class Shrinker(Batch batch, Engine oracle, Engine suspect, Code program)
{
    const int BatchSize = 24;

    sealed record Edit(Code Piece, Code Simpler);

    readonly HashSet<Edit> tried = [];

    public void Run()
    {
        for (int before = int.MaxValue; program.ToString().Length < before; tried.Clear())
        {
            before = program.ToString().Length;
            while (TryEdits()) { }
        }
    }

    bool TryEdits()
    {
        Edit[] edits = [.. program.Pieces()
            .SelectMany(piece => piece.Simpler.Select(simpler => new Edit(piece, simpler)))
            .Where(edit => !tried.Contains(edit))
            .Select(edit => (edit, saving: edit.Piece.ToString().Length - edit.Simpler.ToString().Length))
            .Where(entry => entry.saving > 0)
            .OrderByDescending(entry => entry.saving)
            .Select(entry => entry.edit)
            .Take(BatchSize)];
        if (edits.Length == 0) return false;
        bool[] fails = StillFail([.. edits.Select(edit => TextWith([edit]))]);
        tried.UnionWith(edits.Where((_, i) => !fails[i]));
        Edit[] good = [.. edits.Where((_, i) => fails[i]).DistinctBy(edit => edit.Piece)];
        if (good.Length == 0) return true;

        // Edits that work alone mostly work together.
        int[] counts = [.. new[] { good.Length, good.Length / 2, good.Length / 4 }.Where(count => count > 1)];
        int best = Array.IndexOf(StillFail([.. counts.Select(count => TextWith(good[..count]))]), true);
        foreach (Edit edit in good[..(best < 0 ? 1 : counts[best])]) edit.Piece.Replacement = edit.Simpler;
        return true;
    }

    string TextWith(Edit[] edits)
    {
        foreach (Edit edit in edits) edit.Piece.Replacement = edit.Simpler;
        string text = program.ToString();
        foreach (Edit edit in edits) edit.Piece.Replacement = null;
        return text;
    }

    bool[] StillFail(string[] programs)
    {
        if (programs.Length == 0) return [];
        batch.Compile(programs);
        return [.. batch.Run(oracle).Zip(batch.Run(suspect), (right, found) =>
            Batch.IsChecksum(right) && right != found)];
    }
}
