# Parses each file, and runs none of it. A type or module that only a running session has is no fault.
[Console]::OutputEncoding = [Text.UTF8Encoding]::new()
foreach ($file in $args) {
    $found = $null
    $null = [Management.Automation.Language.Parser]::ParseFile($file, [ref]$null, [ref]$found)
    foreach ($each in $found | Where-Object ErrorId -NotMatch '^(TypeNotFound|ModuleNotFoundDuringParse)$') {
        $at, $words = $each.Extent, ($each.Message -replace '\s+', ' ')
        "${file}:$($at.StartLineNumber):$($at.StartColumnNumber): error $($each.ErrorId): $words"
    }
    "judged $file"
}
