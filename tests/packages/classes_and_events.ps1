# PowerShell builds its classes, enums and event handlers with Reflection.Emit.
enum Colour { Red = 1; Green = 2 }

class Shape : IComparable {
    static [int] $Made
    [ValidateRange(0, 9)] [int] $Corners
    [Colour] $Colour = 'Green'

    Shape([int] $corners) { $this.Corners = $corners; [Shape]::Made++ }
    [int] CompareTo($other) { return $this.Corners - $other.Corners }
    [string] ToString() { return "$($this.Colour) with $($this.Corners)" }
}

class Square : Shape {
    [Collections.Generic.List[Shape]] $Inside = @()

    Square() : base(4) {}
    [string] ToString() { return 'square, ' + ([Shape] $this).ToString() }
}

$shapes = [Shape]::new(6), [Square]::new(), [Shape]::new(3)
$shapes[1].Inside.Add($shapes[2])
$shapes | Sort-Object | ForEach-Object { "$_" }
$shapes[1] | ConvertTo-Json -Compress -Depth 3
try { $shapes[0].Corners = 10 } catch { $_.Exception.GetType().Name }
$total = 0
foreach ($i in 1..3000) { $total += [Shape]::new($i % 10).CompareTo($shapes[1]) }
"$total $([Shape]::Made)"

$list = [Collections.ObjectModel.ObservableCollection[string]]::new()
Register-ObjectEvent $list CollectionChanged -SourceIdentifier changed
$list.Add('first')
(Wait-Event changed).SourceEventArgs.NewItems
$list.add_CollectionChanged({ param($sender, $change) Write-Host "$($change.Action) left $($sender.Count)" })
$list.Clear()
Unregister-Event changed

Add-Type 'public static class Compiled { public static int Twice(int n) => 2 * n; }'
[Compiled]::Twice(21)
1..3 | ForEach-Object -Parallel { $_ * $_ } | Measure-Object -Sum | ForEach-Object Sum
