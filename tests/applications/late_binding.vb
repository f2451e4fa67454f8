' Late binding, On Error and filters, which C# does not produce.
Imports System
Imports Microsoft.VisualBasic

Module LateBinding
    Function Resumes(divisor As Integer) As String
        On Error Resume Next
        Dim quotient = 10 \ divisor
        Return Err.Number & " " & quotient
    End Function

    Sub Main()
        Dim builder As Object = New Text.StringBuilder()
        builder.Append("late").Append(42)
        Dim grid(1, 2) As Integer
        ReDim Preserve grid(1, 4)
        Console.WriteLine(builder.ToString() & " " & (builder.Length + "1") & " " & grid.Length & " " & Resumes(0))
        Try
            Console.WriteLine(CByte(grid.Length * 100))
        Catch e As OverflowException When grid.Rank = 2
            Console.WriteLine("overflow")
        End Try
    End Sub
End Module
