// Adds a task that compiles each project, and tells of the sources of each compilation that passes.
InputKey[Unit]("lspgateCheck") := {
  val _ = Def.task {
    val compiled = compile.value.readStamps.getAllSourceStamps.keySet
    compiled.forEach(source => println("lspgate passed " + source.id))
  }.all(ScopeFilter(inAnyProject, inConfigurations(Compile, Test))).value
}
