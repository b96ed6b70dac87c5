# What every channel to a Windows computer runs. It is written for Windows PowerShell 5.1.
# $given holds words in base64: C# source, the lease, and one of the functions below with its
# arguments.

$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'

# The first program or script of this name on $env:PATH. npm writes NAME, NAME.cmd and NAME.ps1
# side by side: Windows cannot start the first, and policy often forbids the last.
function Find-Program([string] $name) {
    $pattern = [Management.Automation.WildcardPattern]::Escape($name)
    $kinds = 'Application', 'ExternalScript'
    $found = @(Get-Command $pattern -All -CommandType $kinds -ErrorAction Ignore)
    foreach ($ending in '\.(exe|com|cmd|bat)$', '\.ps1$') {
        foreach ($command in $found) {
            if ($command.Path -match $ending) { return $command.Path }
        }
    }
    return ''
}

function Start-Helper {
    [Lspgate.Helper]::Serve({
            param([string] $folders, [string] $name)
            $env:PATH = $folders.Replace("`n", ';')
            Find-Program $name
        })
}

function Start-Program([string] $name, [string] $folder, [string] $plain, [string] $forBatch) {
    foreach ($variable in $args) {
        $key, $value = $variable.Split([char[]] '=', 2)
        [Environment]::SetEnvironmentVariable($key, $value)
    }
    if (-not [IO.Directory]::Exists($folder)) { throw "$folder is no folder" }
    $file = Find-Program $name
    if (-not $file) { throw "$name is not found, or is no program" }
    if ($file -match '\.(cmd|bat)$') {
        $line = "`"$file`" $forBatch"
        # No quoting keeps cmd.exe from ending the line or from expanding %NAME%.
        if ($line -match '[\r\n%]') {
            throw "$file is a batch file, which cannot take a line break or a % sign"
        }
        $file, $plain = $env:ComSpec, "/d /v:off /s /c `"$line`""
    }
    elseif ($file -match '\.ps1$') {
        $plain = "-NoProfile -NonInteractive -File `"$file`" $plain"
        $file = [Diagnostics.Process]::GetCurrentProcess().MainModule.FileName
    }
    # The program inherits the streams themselves. A pipeline of PowerShell's would recode them.
    $start = [Diagnostics.ProcessStartInfo]::new($file, $plain)
    $start.UseShellExecute = $false
    $start.WorkingDirectory = $folder
    $program = [Diagnostics.Process]::Start($start)
    $program.WaitForExit()
    [Environment]::Exit($program.ExitCode)
}

try {
    $source, $mark, $watchdog, $watchdogId, $function, $words = $given.Split(' ') | ForEach-Object {
        [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($_))
    }
    Add-Type -TypeDefinition $source
    [Lspgate.Lease]::Take($mark, $watchdog, [int] $watchdogId)
    & $function @words
}
catch {
    [Console]::Error.WriteLine($_.Exception.GetBaseException().Message)
    [Environment]::Exit(126)
}
