# Compiles a Mix project and its tests, into MIX_BUILD_ROOT. Other scripts are only parsed, since to
# compile one is to run it.
defmodule Lspgate do
  @helper "The tests do not compile without test_helper.exs, which is not run. Run `mix test`"

  def check do
    Mix.start()
    Mix.shell(Mix.Shell.Quiet)
    Mix.Local.append_archives()
    Code.compile_file("mix.exs")
    Mix.Task.run("loadconfig")
    folders = Map.values(Mix.Project.apps_paths() || %{root: "."})
    patterns = ["*.exs", "{config,priv,lib,test,scripts}/**/*.exs"]
    scripts = for f <- ["." | folders], p <- patterns, s <- Path.wildcard("#{f}/#{p}"), do: s
    {tests, others} = scripts |> Enum.uniq() |> Enum.split_with(&String.ends_with?(&1, "_test.exs"))
    Enum.each(others, &parse/1)
    sources = sources()
    flags = ["--return-errors", "--all-warnings", "--no-protocol-consolidation"]
    {status, found} = Mix.Task.run("compile", flags ++ force(sources)) |> List.wrap() |> Enum.unzip()
    found |> Enum.concat() |> Enum.each(&tell/1)
    if :error in status, do: System.halt(1)
    judged(sources)
    ExUnit.start(autorun: false)
    {status, errors, warnings} = Kernel.ParallelCompiler.require(tests, return_diagnostics: true)
    Enum.each(warnings.compile_warnings ++ warnings.runtime_warnings, &tell/1)

    cond do
      status == :ok -> judged(tests)
      needs_helper?(others, errors) -> Enum.each(tests, &IO.puts("\n#{&1}:1:1: unknown: #{@helper}"))
      true -> Enum.each(errors, &tell/1)
    end
  end

  defp needs_helper?(scripts, errors) do
    helpers = Enum.filter(scripts, &(Path.basename(&1) == "test_helper.exs"))
    Enum.any?(helpers, &(File.read!(&1) =~ ~r/require_file|defmodule|defmock/)) or
      Enum.any?(errors, &(&1.message =~ ~r/^\*\* \((?!Compile|Syntax|TokenMissing|Mismatched)/))
  end

  defp sources do
    own = fn _ -> for p <- Mix.Project.config()[:elixirc_paths], do: Path.expand(p) end
    paths =
      case Mix.Project.apps_paths() do
        nil -> own.(nil)
        apps -> Enum.flat_map(apps, fn {app, path} -> Mix.Project.in_project(app, path, own) end)
      end
    Mix.Utils.extract_files(paths, [:ex])
  end

  # Mix misses a change that keeps a file's size, within the second of its last look.
  defp force(sources) do
    record = Path.join(System.fetch_env!("MIX_BUILD_ROOT"), "sources")
    now = Map.new(sources, &{&1, {File.stat!(&1, time: :posix).mtime, :erlang.md5(File.read!(&1))}})
    last = with {:ok, data} <- File.read(record), do: :erlang.binary_to_term(data), else: (_ -> %{})
    File.mkdir_p!(Path.dirname(record))
    System.at_exit(fn _ -> File.write!(record, :erlang.term_to_binary(now)) end)
    hidden? = fn {file, {time, digest}} -> match?({t, d} when time <= t and d != digest, last[file]) end
    if Enum.any?(now, hidden?), do: ["--force"], else: []
  end

  defp parse(file) do
    case Code.string_to_quoted(File.read!(file), file: file, emit_warnings: false) do
      {:ok, _} ->
        judged([file])

      {:error, {at, words, token}} ->
        message = with {before, rest} <- words, do: before <> token <> rest, else: (_ -> words <> token)
        tell(%{file: file, position: {at[:line], at[:column]}, severity: :error, message: message})
    end
  end

  defp tell(%{file: file, position: position, severity: severity, message: message}) do
    {line, column} = with n when not is_tuple(n) <- position, do: {n || 0, 1}
    # The rest is an excerpt or a stack, whose line numbers would make it another message each time.
    words = message |> String.replace(~r/ (found )?on \S+:\d+:\d+:\s+error:/, ":") |> String.split("\n") |> hd()
    unless words =~ "(errors have been logged)", do: IO.puts("\n#{file}:#{line}:#{column}: #{severity}: #{words}")
  end

  defp judged(files), do: Enum.each(files, &IO.puts("\njudged #{&1}"))
end

Lspgate.check()
