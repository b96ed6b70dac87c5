# Parses each file, and runs none of it. Only the first error counts, since it brings on others.
function wanted_version()
    text = isfile("Project.toml") ? read("Project.toml", String) : ""
    found = match(r"(?m)^julia\s*=\s*\"[\s^~=>≥]*(\d+\.\d+)", text)
    found === nothing ? v"0" : VersionNumber(found[1])
end

for file in ARGS
    try
        Base.JuliaSyntax.parseall(Expr, read(file, String); ignore_warnings = true)
    catch fault
        fault isa Base.JuliaSyntax.ParseError || rethrow()
        found = first(filter(each -> each.level == :error, fault.diagnostics))
        line, column = Base.JuliaSyntax.source_location(fault.source, found.first_byte)
        said = "error: " * replace(found.message, '\n' => ' ')
        if wanted_version() > VERSION  # It would take newer syntax for errors.
            said = "unknown: The project wants Julia $(wanted_version()). Put that one on PATH"
        end
        println("$file:$line:$column: $said")
    end
    println("judged $file")
end
