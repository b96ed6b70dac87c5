"""Windows computers, through the PowerShell and the C# compiler that every Windows has."""
