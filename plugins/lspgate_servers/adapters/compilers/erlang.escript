#!/usr/bin/env escript
%% Compiles each file in memory, with the options and the dependencies of rebar3 or erlang.mk.
main(Files) ->
    io:setopts([{encoding, unicode}]),
    Libraries = ["apps", "lib", "deps", "_checkouts" | filelib:wildcard("_build/*/lib")],
    code:add_pathsz(lists:append([filelib:wildcard(L ++ "/*/ebin") || L <- Libraries])),
    [tell(File, compiled(Module, Libraries)) || File <- Files, Module <- module_for(File)].

%% A header is judged as part of the first module that names it.
module_for(File) ->
    Name = unicode:characters_to_binary([filename:basename(File), $"]),
    Names = fun(Module) -> {ok, Text} = file:read_file(Module), binary:match(Text, Name) =/= nomatch end,
    case filename:extension(File) of
        ".hrl" ->
            Modules = lists:append([filelib:wildcard(At ++ "{src,test}/**/*.erl") || At <- ["", "{apps,lib}/*/"]]),
            [filename:absname(Module) || {value, Module} <- [lists:search(Names, Modules)]];
        _ -> [File]
    end.

compiled(File, Libraries) ->
    {ok, Root} = file:get_cwd(),
    App = application_of(filename:dirname(File), Root),
    Below = [D || D <- filelib:wildcard("{src,include}/**", App), filelib:is_dir(filename:join(App, D))],
    Own = [filename:join(App, D) || D <- ["include", "src", "." | Below]],
    %% The project's applications go before their copies in _build.
    Includes = [{i, D} || D <- Own ++ [filename:dirname(App), "include" | Libraries]],
    Test = [{d, 'TEST'} || lists:prefix(filename:join(App, "test"), File)],
    Options = lists:append([options(Folder, Test) || Folder <- lists:usort([Root, App])]),
    {Errors, Warnings} =
        case compile:file(File, [strong_validation, return | Includes ++ lists:usort(Test ++ Options)]) of
            {ok, _, Found} -> {[], Found};
            {error, [], Fatal} -> {Fatal, []};
            {error, Failed, Found} -> {Failed, Found}
        end,
    rows(error, Errors) ++ rows(warning, Warnings).

tell(File, Rows) ->
    Elsewhere = fun(In) -> filename:basename(In) =/= filename:basename(File) end,
    Hides = fun(In) -> Elsewhere(In) andalso {filename:extension(File), filename:extension(In)} =/= {".hrl", ".erl"} end,
    case [Row || {error, In, _, Why, _} = Row <- Rows, Hides(In) orelse is_unready(Why)] of
        [{_, In, {Line, _}, _, Text} | _] ->
            io:format("~n~ts:1:1: unknown: ~ts:~b: ~ts~n", [File, filename:basename(In), Line, Text]);
        [] ->
            [io:format("~n~ts:~b:~b: ~s: ~ts~n", [File, Line, Column, Severity, Text])
             || {Severity, In, {Line, Column}, Why, Text} <- Rows, not Elsewhere(In), not is_unready(Why)],
            io:format("~njudged ~ts~n", [File])
    end.

is_unready({include, lib, _}) -> true;
is_unready({undef_parse_transform, _}) -> true;
is_unready({undefined_behaviour, _}) -> true;
is_unready(_) -> false.

application_of(Root, Root) -> Root;
application_of(Folder, Root) ->
    case filelib:is_dir(filename:join(Folder, "src")) orelse filename:dirname(Folder) =:= Folder of
        true -> Folder;
        false -> application_of(filename:dirname(Folder), Root)
    end.

options(Folder, Test) ->
    Config = case file:consult(filename:join(Folder, "rebar.config")) of
        {error, enoent} -> [];
        {ok, Terms} -> Terms
    end,
    Profiles = proplists:get_value(profiles, Config, []),
    Tables = [Config | [proplists:get_value(test, Profiles, []) || _ <- Test]],
    lists:append([option(O, Folder) || T <- Tables, O <- proplists:get_value(erl_opts, T, [])]).

option({i, Include}, Folder) -> [{i, filename:join(Folder, Include)}];
option({platform_define, Pattern, Name}, Folder) -> option({platform_define, Pattern, Name, true}, Folder);
option({platform_define, Pattern, Name, Value}, _) ->
    Platform = [erlang:system_info(otp_release), "-", erlang:system_info(system_architecture), "-64"],
    [{d, Name, Value} || re:run(Platform, Pattern) =/= nomatch];
option(Other, _) -> [Other].

rows(Severity, ByFile) ->
    [{Severity, File, position(At), Why, words(Module:format_error(Why))}
     || {File, Found} <- ByFile, {At, Module, Why} <- Found].

%% A message that names a line would be another one after each edit above it.
words(Text) -> re:replace(Text, " \\(line [^)]*\\)|\n", " ", [global, unicode, {return, list}]).

position({Line, Column}) -> {Line, Column};
position(none) -> {1, 1};
position(Line) -> {Line, 1}.
